# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the actions local_exec and include_playbook share."""

from __future__ import annotations

import os
from typing import Any, ClassVar

from .._record.lease import new_lease
from .._record.once import SharedOnce
from .._steps.gate import AlreadyRun, Once
from .._steps.shell import Shell
from .._steps.values import argument_text
from . import compat
from .folders import base_folder
from .machine_notes import find_origin
from .step_action import StepAction


class ControllerAction(StepAction):
    """A step that runs on the controller, with an argument `environment`."""

    ENDS_LATER: ClassVar = False
    """Whether the work goes on after the task, so that a later task must write the markers."""

    def scope(self, variables: dict[str, Any]) -> object:
        # All projects share the controller's markers, and a name such as localhost does not tell them apart.
        return None if "tf_id" in variables else str(base_folder(variables))

    def carry_out(self, once: Once | None, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        """Put the record's marker and lock, which every runner sees, around those of this controller."""
        if not (once and (shared := self._shared(once, variables))):
            return super().carry_out(once, arguments, variables)
        if shared.is_done:
            raise AlreadyRun(once)
        if self._task.check_mode or (self.ENDS_LATER and not self._adopting(variables)):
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

    def environment(self, arguments: dict[str, Any]) -> dict[str, str]:
        given = arguments["environment"] or {}
        own = {str(name): argument_text(value) for name, value in given.items() if value is not None}
        return self.task_environment() | own

    def connect(self, arguments: dict[str, Any], variables: dict[str, Any]) -> Shell:
        compat.move_to_controller(self)
        connection = compat.TaskConnection(self)
        shell = Shell(connection, self.environment(arguments))
        if not connection.become_method:
            shell.preamble.append(("keep_markers_in", str(compat.ansible_home() / "handoff")))
        return shell
