# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The work of the convert playbook."""

from __future__ import annotations

from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._convert.conversion import convert


class ActionModule(Action):
    ARGUMENTS: ClassVar = {
        "folder": {"type": "path", "required": True},
        "output": {"type": "path"},
        "var_files": {"type": "list", "elements": "path", "default": []},
        "exclude": {"type": "list", "elements": "str", "default": []},
        "force": {"type": "bool", "default": False},
    }
    _requires_connection = False

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        folder, output = arguments["folder"], arguments["output"] or arguments["folder"]
        var_files = list(map(Path, arguments["var_files"]))
        conversion = convert(Path(folder), Path(output), var_files, arguments["exclude"])
        changed = bool(conversion.changes(force=arguments["force"]))
        if not self._task.check_mode:
            conversion.write(force=arguments["force"])
        return {"changed": changed, "summary": conversion.summary.split("\n"), "problems": conversion.problems}
