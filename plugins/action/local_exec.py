# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `local-exec` provisioner."""

from __future__ import annotations

import shlex
import shutil
from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils._ansible.command_action import COMMAND, CommandAction
from ..plugin_utils._ansible.controller_action import ControllerAction
from ..plugin_utils._ansible.folders import base_folder
from ..plugin_utils._ansible.step_action import ONCE
from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._steps.commands import Command
from ..plugin_utils._steps.gate import Gate
from ..plugin_utils._steps.shell import Shell
from ..plugin_utils._steps.values import argument_text


def _below(folder: str, path: str) -> str:
    """Return the path as seen from the folder. A home folder is left for the shell to expand."""
    return path if path.startswith(("~", "$HOME", "${HOME}")) else str(Path(folder, path))


class ActionModule(ControllerAction, CommandAction):
    ARGUMENTS: ClassVar = {
        "command": {"type": "raw", "required": True},
        "working_dir": {"type": "str"},
        "interpreter": {"type": "list", "elements": "str"},
        "environment": {"type": "dict"},
        "quiet": {"type": "bool", "default": False},
        **COMMAND,
        **ONCE,
    }

    def prepare(self, arguments: dict[str, Any]) -> None:
        if arguments["command"] == "" or isinstance(arguments["command"], dict | list):
            raise HandoffError("command must be text, and not empty. Put a command that holds ': ' in quotes.")
        self._program = [*(arguments["interpreter"] or ["/bin/sh", "-c"]), argument_text(arguments["command"])]

    def connect(self, arguments: dict[str, Any], variables: dict[str, Any]) -> Shell:
        folder = arguments["working_dir"] = _below(str(base_folder(variables)), arguments["working_dir"] or "")
        arguments |= {guard: _below(folder, arguments[guard]) for guard in ("creates", "removes") if arguments[guard]}
        return super().connect(arguments, variables)

    def commands(self, arguments: dict[str, Any], *, windows: bool) -> list[Command]:
        name, *rest = self._program
        # As in Terraform, a PATH in the environment is for the command, not for finding its interpreter.
        program = name if "/" in name else shutil.which(name)
        if not program and not self._task.check_mode:
            raise HandoffError(f"The interpreter {name!r} is not on PATH. Give each of its words as an item of a list.")
        announcement = "" if arguments["quiet"] else f"Executing: {shlex.join(self._program)}"
        setup = [("change_folder", arguments["working_dir"])]
        return [Command("the command", [program or name, *rest], setup, announcement)]

    def provision(self, gate: Gate, arguments: dict[str, Any]) -> dict[str, Any]:
        result = super().provision(gate, arguments)
        return result if arguments["quiet"] else {**result, "cmd": self._program}
