# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the actions remote_exec and local_exec share."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

from .._steps.commands import Command, command_result, run_commands
from .._steps.gate import Gate
from .step_action import StepAction

COMMAND: dict[str, dict[str, Any]] = {
    "creates": {"type": "str"},
    "removes": {"type": "str"},
    "stream": {"type": "bool", "default": False},
}


class CommandAction(StepAction):
    """A step that runs programs."""

    IDLE_RESULT = command_result()

    @abstractmethod
    def commands(self, arguments: dict[str, Any], *, windows: bool) -> list[Command]:
        """Return the programs to run, in order."""

    def provision(self, gate: Gate, arguments: dict[str, Any]) -> dict[str, Any]:
        commands = self.commands(arguments, windows=gate.shell.windows)
        if self._task.check_mode:
            gate.check()
            return {**self.IDLE_RESULT, "changed": bool(commands), "msg": "Not run, since this is check mode."}
        # Lines that are shown go around the callbacks, which are what honours no_log.
        streams = arguments["stream"] and not self._task.no_log
        return run_commands(gate, commands, self._show if streams else None)

    def _show(self, line: str) -> None:
        self._display.display(f"{self.host}: {line}")
