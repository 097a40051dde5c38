# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `local-exec` provisioner."""

from __future__ import annotations

import os
import shlex
import shutil
from pathlib import Path
from typing import Any, ClassVar

from ..plugin_utils._ansible import compat
from ..plugin_utils._ansible.command_action import COMMAND, CommandAction
from ..plugin_utils._ansible.folders import base_folder
from ..plugin_utils._ansible.machine_notes import find_origin
from ..plugin_utils._ansible.step_action import ONCE
from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._record.lease import new_lease
from ..plugin_utils._record.once import SharedOnce
from ..plugin_utils._steps.commands import Command
from ..plugin_utils._steps.gate import AlreadyRun, Gate, Once
from ..plugin_utils._steps.shell import Shell
from ..plugin_utils._steps.values import argument_text


def _below(folder: str, path: str) -> str:
    """Return the path as seen from the folder. A home folder is left for the shell to expand."""
    return path if path.startswith(("~", "$HOME", "${HOME}")) else str(Path(folder, path))


class ActionModule(CommandAction):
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

    def scope(self, variables: dict[str, Any]) -> object:
        # All projects share the controller's markers, and a name such as localhost does not tell them apart.
        return None if "tf_id" in variables else str(base_folder(variables))

    def carry_out(self, once: Once | None, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        """Put the record's marker and lock, which every runner sees, around those of this controller."""
        if not (once and (shared := self._shared(once, variables))):
            return super().carry_out(once, arguments, variables)
        if shared.is_done:
            raise AlreadyRun(once)
        if self._task.check_mode:
            return super().carry_out(once._replace(is_overruled=shared.has_run_before), arguments, variables)

        def announce_wait(who: str) -> None:
            self.notify(f"{once.label!r} is already running for {self.host}: {who}. Waiting for it to end.")

        with shared.locked(new_lease(self.task_environment(), base_folder(variables)), announce_wait):
            if shared.is_done:
                raise AlreadyRun(once)
            try:
                result = super().carry_out(once._replace(is_overruled=shared.has_run_before), arguments, variables)
            except AlreadyRun:
                shared.finish()
                raise
            if not result.get("failed"):
                shared.finish()
            return result

    def _shared(self, once: Once, variables: dict[str, Any]) -> SharedOnce | None:
        if not (origin := find_origin(self.host, variables, self._templar)):
            return None
        machine_id, address = (self._variable(variables, name) for name in ("tf_id", "tf_address"))
        scope = None if machine_id else os.path.relpath(base_folder(variables), origin.source.options.base)
        # A machine that is made anew under its old id keeps its note, and counts as a change of the triggers.
        triggers = [once.triggers, once.machine, origin.creation_stamp(str(address))]
        return SharedOnce(origin.notes(str(machine_id or self.host)), [once.label, once.item, scope], triggers)

    def connect(self, arguments: dict[str, Any], variables: dict[str, Any]) -> Shell:
        folder = arguments["working_dir"] = _below(str(base_folder(variables)), arguments["working_dir"] or "")
        arguments |= {guard: _below(folder, arguments[guard]) for guard in ("creates", "removes") if arguments[guard]}
        compat.move_to_controller(self)
        connection = compat.TaskConnection(self)
        given = arguments["environment"] or {}
        environment = {str(name): argument_text(value) for name, value in given.items() if value is not None}
        shell = Shell(connection, self.task_environment() | environment)
        if not connection.become_method:
            shell.preamble.append(("keep_markers_in", str(compat.ansible_home() / "handoff")))
        return shell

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
