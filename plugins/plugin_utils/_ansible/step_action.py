# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the actions file, remote_exec and local_exec share: their machine, their marker and their local files."""

from __future__ import annotations

import os
from abc import abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean

from .._common.errors import HandoffError
from .._steps.connection import Unreachable
from .._steps.gate import Gate, NotDue, Once
from .._steps.shell import Shell
from .._steps.waiting import Wait
from . import compat
from .action import Action
from .templating import resolve

ONCE: dict[str, dict[str, Any]] = {"once": {"type": "str"}, "triggers": {"type": "raw"}}
TIMEOUT: dict[str, dict[str, Any]] = {"timeout": {"type": "str", "default": "5m"}}


class MachineAction(Action):
    """An action that talks to a machine's shell."""

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        try:
            return super().run(tmp, task_vars)
        except Unreachable as error:
            raise AnsibleConnectionFailure(str(error)) from None

    def open_shell(self, timeout: object) -> tuple[Shell, Wait]:
        """Return the machine's shell, whose first request waits for a login, and the time that it has for that."""
        connection = compat.TaskConnection(self)
        wait = Wait(connection, timeout, self.host, self.notify)
        return Shell(connection, self.task_environment(), wait.for_login), wait

    def notify(self, message: str) -> None:
        """Say at once why the task is waiting. From ansible-core 2.19 a warning is held back until the task ends."""
        if not self._task.no_log:
            self._display.display(message, stderr=True)


class StepAction(MachineAction):
    """An action that takes the place of a provisioner."""

    IDLE_RESULT: ClassVar[Mapping[str, Any]] = {}
    """What a step that is not due returns, so that tasks which read its result still work."""

    @abstractmethod
    def prepare(self, arguments: dict[str, Any]) -> None:
        """Check all that can be checked without the machine."""

    @abstractmethod
    def provision(self, gate: Gate, arguments: dict[str, Any]) -> dict[str, Any]:
        """Do the step, with its first request going through the gate, and return the task's result."""

    def connect(self, arguments: dict[str, Any], variables: dict[str, Any]) -> Shell:
        """Return the shell in which the step runs."""
        return self.open_shell(arguments["timeout"])[0]

    def scope(self, variables: dict[str, Any]) -> object:
        """Return what sets this step apart from others for the same machine whose markers are in the same folder."""
        delegate = variables.get("ansible_delegated_vars", {}).get(self._task.delegate_to, {})
        machine = self._variable(delegate, "tf_id")
        return None if machine == self._variable(variables, "tf_id") else machine

    def carry_out(self, once: Once | None, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        """Do or adopt the step and return the task's result, or raise `NotDue`."""
        if once and self._adopting(variables):
            return {**self.IDLE_RESULT, "msg": self._adopt(once, arguments, variables)}
        self.prepare(arguments)
        shell = self.connect(arguments, variables)
        gate = Gate(shell, self.notify, once, arguments.get("creates"), arguments.get("removes"))
        try:
            return self.provision(gate, arguments)
        except HandoffError:
            # What is wrong with a step, such as a missing interpreter, does not matter unless it is due.
            if not gate.asked:
                gate.check()
            raise

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        once = self._once(arguments, variables)
        try:
            return self.carry_out(once, arguments, variables)
        except NotDue as reason:
            return {**self.IDLE_RESULT, "msg": str(reason)}
        except OSError as error:
            raise HandoffError(f"{error.filename} cannot be read on the controller: {error.strerror}.") from error
        finally:
            self._loader.cleanup_all_tmp_files()

    def find_local(self, option: str, name: str) -> Path:
        """Find a file or folder on the controller, where `copy` would look for it."""
        if not name:
            raise HandoffError(f"{option} is empty. Give a path on the controller.")
        try:
            return compat.find_file(self, name.rstrip("/") or name)
        except AnsibleError as error:
            raise HandoffError(
                f"{option} {name} is not on the controller. A relative path starts at the playbook, the role or their "
                "files folder, and patterns are not expanded."
            ) from error

    def decrypt(self, path: str) -> str:
        """Return the path of a private plain copy of a file that Ansible Vault encrypted."""
        return os.fsdecode(self._loader.get_real_file(path))

    def _variable(self, variables: Mapping[str, Any], name: str, default: object = None) -> Any:
        return resolve(self._templar, name, variables.get(name, default))

    def _once(self, arguments: dict[str, Any], variables: dict[str, Any]) -> Once | None:
        if arguments["once"] is None:
            if arguments.get("triggers") is not None:
                raise HandoffError("triggers needs once, the label under which their last value is remembered.")
            return None
        looping = self._task.loop is not None or self._task.loop_with
        machine = str(self._variable(variables, "tf_id") or self.host)
        if generation := _converted_instance(variables).get("generation"):
            machine += f" generation {generation}"
        return Once.of(
            arguments["once"],
            arguments.get("triggers"),
            machine=machine,
            item=variables.get(variables.get("ansible_loop_var", "")) if looping else None,
            scope=self.scope(variables),
        )

    def _adopting(self, variables: dict[str, Any]) -> bool:
        try:
            return bool(boolean(self._variable(variables, "handoff_adopt", False)))
        except TypeError as error:
            raise HandoffError("The variable handoff_adopt must be true or false.") from error

    def _adopt(self, once: Once, arguments: dict[str, Any], variables: dict[str, Any]) -> str:
        """Record the step as done without running it, and return the task's message."""
        if self._variable(variables, "tf_tainted") is True:
            self._display.warning(f"{self.host} is not adopted: it is tainted, so its steps may never have run.")
            raise NotDue(f"{once.label!r} is not adopted.")
        # A converted playbook records the whole instance on the controller, since its last step may remove the login.
        recorded = _converted_instance(variables).get("adopted") is True
        message = f"{once.label!r} is adopted: taken as done without running."
        try:
            shell = self.connect(arguments | {"timeout": 0} if recorded else arguments, variables)
            gate = Gate(shell, self.notify, once)
            if self._task.check_mode:
                gate.check()
            else:
                gate.change(gate.record())
        except Unreachable as error:
            if not recorded:
                raise
            self._display.warning(
                f"{self.host} cannot be reached, so only the controller records its adoption: {error}"
            )
        return message


def _converted_instance(variables: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return what a converted playbook has registered about the host's instance. In any other, that is nothing."""
    instance = variables.get("tf_instance")
    return instance if isinstance(instance, Mapping) else {}
