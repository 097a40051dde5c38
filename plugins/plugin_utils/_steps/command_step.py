# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What remote_exec and local_exec share."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

from .commands import Command, Outcome, run_commands
from .shell import Shell
from .step import Step


class CommandStep(Step):
    IDLE_RESULT = Outcome().result

    @abstractmethod
    def commands(self, shell: Shell, arguments: dict[str, Any]) -> list[Command]: ...

    def provision(self, shell: Shell, arguments: dict[str, Any], record: tuple[str, str] | None) -> dict[str, Any]:
        commands = self.commands(shell, arguments)
        if self._task.check_mode:
            return {**self.IDLE_RESULT, "changed": bool(commands), "msg": "Not run, since this is check mode."}
        return run_commands(shell, commands, record, self.show if self.streams(arguments) else None)

    def streams(self, arguments: dict[str, Any]) -> bool:
        # Lines that are shown go around the callbacks, which are what honours no_log.
        return arguments["stream"] and not self._task.no_log

    def show(self, line: str) -> None:
        self._display.display(f"{self.host}: {line}")
