# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every action plugin shares: checked arguments, and one translation of errors."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.plugins.action import ActionBase

from .._common.errors import HandoffError, suggest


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
            return {"changed": False, **self.perform(self.checked(self._task.args, self.ARGUMENTS), variables)}
        except HandoffError as error:
            return {"changed": False, "failed": True, "msg": str(error)}

    def task_environment(self) -> dict[str, str]:
        """The `environment` keyword of the task, its blocks and its play."""
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        return {str(name): str(value) for name, value in environment.items()}

    def checked(self, given: Mapping[str, Any], spec: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        for name in given:
            if name not in spec:
                raise HandoffError(f"{self._task.action} has no argument {name!r}. {suggest(name, spec)}")
        # As in Terraform, null means that the argument is not given.
        arguments = {name: value for name, value in given.items() if value is not None}
        for name, value in arguments.items():
            # Ansible would split it at its commas, which commands and paths may hold.
            if isinstance(value, str) and spec[name].get("type") == "list":
                arguments[name] = [value]
            # Ansible's message would quote the value, and maps are where secrets go.
            if spec[name].get("type") == "dict" and not isinstance(value, Mapping):
                raise HandoffError(f"{name} must be a map.")
        if self.EXACTLY_ONE_OF and len(arguments.keys() & self.EXACTLY_ONE_OF) != 1:
            raise HandoffError(f"Give exactly one of: {', '.join(self.EXACTLY_ONE_OF)}.")
        result = ArgumentSpecValidator(spec).validate(arguments)
        if result.error_messages:
            raise HandoffError(" ".join(result.error_messages))
        return dict(result.validated_parameters)
