# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `remote-exec` provisioner."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._ansible.command_action import COMMAND, CommandAction
from ..plugin_utils._ansible.step_action import ONCE, TIMEOUT
from ..plugin_utils._steps.commands import Command
from ..plugin_utils._steps.scripts import Script, inline_script, script_command
from ..plugin_utils._steps.tree import read_file


class ActionModule(CommandAction):
    ARGUMENTS: ClassVar = {
        "inline": {"type": "list", "elements": "raw"},
        "script": {"type": "str"},
        "scripts": {"type": "list", "elements": "str"},
        "script_path": {"type": "str"},
        **COMMAND,
        **ONCE,
        **TIMEOUT,
    }
    EXACTLY_ONE_OF = ("inline", "script", "scripts")

    def prepare(self, arguments: dict[str, Any]) -> None:
        if arguments["inline"] is not None:
            self._scripts = [inline_script(arguments["inline"])]
        else:
            names = arguments["scripts"] if arguments["script"] is None else [arguments["script"]]
            self._scripts = [self._read_script(name) for name in names]

    def commands(self, arguments: dict[str, Any], *, windows: bool) -> list[Command]:
        return [script_command(script, arguments["script_path"], windows=windows) for script in self._scripts]

    def _read_script(self, name: str) -> Script:
        path = self.find_local("script", name)
        return Script(b"".join(read_file(str(path), path.stat(), self.decrypt).blocks()), name)
