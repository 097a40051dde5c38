# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `local-exec` provisioner."""

from __future__ import annotations

import shlex
import shutil
from pathlib import Path
from typing import Any, ClassVar

from ansible import constants

from ..plugin_utils._ansible.folders import base_folder
from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._steps.command_step import CommandStep
from ..plugin_utils._steps.commands import Command
from ..plugin_utils._steps.shell import Shell, move_to_controller
from ..plugin_utils._steps.step import COMMAND, ONCE, spell


def _below(folder: str, path: str) -> str:
    """The shell expands a home folder."""
    return path if path.startswith(("~", "$HOME", "${HOME}")) else str(Path(folder, path))


class ActionModule(CommandStep):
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
        self._program = [*(arguments["interpreter"] or ["/bin/sh", "-c"]), spell(arguments["command"])]

    def scope(self, variables: dict[str, Any]) -> object:
        # All projects share the controller's markers, and a name such as localhost does not tell them apart.
        return None if "tf_id" in variables else str(base_folder(variables))

    def connect(self, arguments: dict[str, Any], variables: dict[str, Any]) -> Shell:
        folder = arguments["working_dir"] = _below(str(base_folder(variables)), arguments["working_dir"] or "")
        arguments |= {guard: _below(folder, arguments[guard]) for guard in ("creates", "removes") if arguments[guard]}
        becomes = move_to_controller(self)
        own = {str(name): spell(value) for name, value in (arguments["environment"] or {}).items() if value is not None}
        shell = Shell(self, self.task_environment() | own)
        if not becomes:
            shell.preamble.append(("keep_markers_in", f"{constants.config.get_config_value('ANSIBLE_HOME')}/handoff"))
        return shell

    def commands(self, shell: Shell, arguments: dict[str, Any]) -> list[Command]:
        name, *rest = self._program
        # As in Terraform, a PATH in the environment is for the command, not for finding its interpreter.
        program = name if "/" in name else shutil.which(name)
        if not program and not self._task.check_mode:
            raise HandoffError(f"The interpreter {name!r} is not on PATH. Give each of its words as an item of a list.")
        return [Command("the command", [program or name, *rest], [("change_folder", arguments["working_dir"])])]

    def provision(self, shell: Shell, arguments: dict[str, Any], record: tuple[str, str] | None) -> dict[str, Any]:
        if arguments["quiet"]:
            return super().provision(shell, arguments, record)
        if self.streams(arguments) and not self._task.check_mode:
            self.show(f"Executing: {shlex.join(self._program)}")
        return {**super().provision(shell, arguments, record), "cmd": self._program}
