# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `remote-exec` provisioner."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._steps.command_step import CommandStep
from ..plugin_utils._steps.commands import Command
from ..plugin_utils._steps.scripts import Script, inline_script, script_command
from ..plugin_utils._steps.shell import Shell
from ..plugin_utils._steps.step import COMMAND, ONCE, TIMEOUT


class ActionModule(CommandStep):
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
            self._scripts = [
                Script(self.decrypted(self.find_local("script", name)).read_bytes(), name) for name in names
            ]

    def commands(self, shell: Shell, arguments: dict[str, Any]) -> list[Command]:
        return [script_command(script, arguments["script_path"], windows=shell.windows) for script in self._scripts]
