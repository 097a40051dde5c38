# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every action plugin shares: checked arguments, and one translation of errors."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ansible.plugins.action import ActionBase

from .._common.errors import HandoffError
from .._common.options import check_options
from . import compat


class Action(ActionBase):
    """A subclass declares `ARGUMENTS` and implements `perform`, which must honour check mode."""

    ARGUMENTS: ClassVar[Mapping[str, Mapping[str, Any]]]
    """An argument spec, as a module has it."""
    EXACTLY_ONE_OF: ClassVar[Sequence[str]] = ()

    host: str
    """The name of the inventory host that the task is for."""

    @abstractmethod
    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        """Return the task's result. An argument that was not given is None. A `HandoffError` fails the task."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        self.host = str(variables.get("inventory_hostname"))
        try:
            return {"changed": False, **self.perform(self.checked(self._task.args, self.ARGUMENTS), variables)}
        except HandoffError as error:
            return {"changed": False, "failed": True, "msg": str(error)}

    def task_environment(self) -> dict[str, str]:
        """Return the `environment` keyword of the task, its blocks and its play."""
        return compat.task_environment(self)

    def checked(self, given: Mapping[str, Any], spec: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """Return every argument of the spec, converted to its type. As in Terraform, null means not given."""
        return check_options(given, spec, exactly_one_of=self.EXACTLY_ONE_OF)
