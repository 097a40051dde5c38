# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The work of the install_command playbook."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._commands._installed import COLLECTIONS_FOLDER
from ..plugin_utils._common.errors import MissingLibraries, lacking
from ..plugin_utils._playbooks.launcher import NAME, Launcher
from ..plugin_utils._sources.libraries import PARSER, SDKS


class ActionModule(Action):
    ARGUMENTS: ClassVar = {"bin_path": {"type": "path", "required": True}}
    _requires_connection = False

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        launcher = Launcher(Path(arguments["bin_path"]).absolute(), sys.executable, COLLECTIONS_FOLDER)
        changed = not launcher.is_current()
        if self._task.check_mode:
            return {"changed": changed, "path": str(launcher.path)}
        if changed:
            launcher.write()
        return {"changed": changed, "path": str(launcher.path), "advice": _advice(launcher.path)}


def _advice(command: Path) -> list[str]:
    """Return a line for each thing that is still to do before the command is ready for use."""
    lines = []
    found = shutil.which(NAME)
    if not (found and command.samefile(found)):
        lines.append(f"Put {command.parent} on your PATH" + (f", before {Path(found).parent}." if found else "."))
    if packages := lacking(PARSER | SDKS["s3"]):
        lines.append(str(MissingLibraries("The command", packages)))
    return lines
