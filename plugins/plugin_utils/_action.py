# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every action plugin shares: checked arguments, and one translation of errors."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ansible.plugins.action import ActionBase

from ._errors import HandoffError, suggest


class Action(ActionBase):
    """A subclass declares `ARGUMENTS` and implements `perform`, which must honour check mode."""

    ARGUMENTS: ClassVar[Mapping[str, Mapping[str, Any]]]
    """An argument spec, as a module has it."""
    EXACTLY_ONE_OF: ClassVar[Sequence[str]] = ()

    host: str
    """The name of the inventory host that the task is for."""

    @abstractmethod
    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        """The task's result. An argument that was not given is None. A `HandoffError` fails the task."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        self.host = str(variables.get("inventory_hostname"))
        try:
            return {"changed": False, **self.perform(self._checked_arguments(), variables)}
        except HandoffError as error:
            return {"changed": False, "failed": True, "msg": str(error)}

    def task_environment(self) -> dict[str, str]:
        """The `environment` keyword of the task, its blocks and its play."""
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        return {str(name): str(value) for name, value in environment.items()}

    def _checked_arguments(self) -> dict[str, Any]:
        for name in self._task.args:
            if name not in self.ARGUMENTS:
                raise HandoffError(f"{self._task.action} has no argument {name!r}. {suggest(name, self.ARGUMENTS)}")
        # As in Terraform, null means that the argument is not given.
        self._task.args = {name: value for name, value in self._task.args.items() if value is not None}
        for name, value in self._task.args.items():
            # Ansible would split it at its commas, which commands and paths may hold.
            if isinstance(value, str) and self.ARGUMENTS[name].get("type") == "list":
                self._task.args[name] = [value]
        if self.EXACTLY_ONE_OF and len(self._task.args.keys() & self.EXACTLY_ONE_OF) != 1:
            raise HandoffError(f"Give exactly one of: {', '.join(self.EXACTLY_ONE_OF)}.")
        return dict(self.validate_argument_spec(self.ARGUMENTS)[1])
