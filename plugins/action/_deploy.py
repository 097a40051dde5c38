# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The tasks of the roles that deploy."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any, ClassVar

from ..plugin_utils._ansible import compat
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.added_inventory import check_added_inventory
from ..plugin_utils._ansible.batch_tasks import BATCH_STEPS, BatchStep, arrival, changes_machine, turned
from ..plugin_utils._ansible.deployment_inventory import is_readable
from ..plugin_utils._ansible.deployment_plays import PlaybookInventory, later_roles, outline
from ..plugin_utils._ansible.deployment_run import SEEN, current_run, failed_steps, mark_failure, unmark_failure
from ..plugin_utils._ansible.destination import destination, refuse_old_destination
from ..plugin_utils._ansible.folders import base_folder, deployment_folder
from ..plugin_utils._ansible.templating import resolve
from ..plugin_utils._ansible.variables import check_variables
from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._deploy import steps
from ..plugin_utils._deploy.deployment import Deployment, continued, discard, is_stored, locked, read_roster
from ..plugin_utils._deploy.opening import make_plan, new_deployment
from ..plugin_utils._deploy.results import applied_result, plan_result
from ..plugin_utils._deploy.run import Workplace
from ..plugin_utils._deploy.settings import read_settings
from ..plugin_utils._deploy.variable_names import check_same_settings, settings_digests
from ..plugin_utils._deploy.world import RealWorld
from ..plugin_utils._inventory.records import find_host, inventory_records
from ..plugin_utils._ssh.known_hosts import forget_host_key
from ..plugin_utils._terraform.project import ApplyError

STEPS = ["inventory", "plan", "show", "arrive", *BATCH_STEPS, "return", "apply", "read", "finish"]


class ActionModule(Action):
    ARGUMENTS: ClassVar = {"step": {"type": "str", "required": True, "choices": STEPS}, "role": {"type": "str"}}
    _requires_connection = False

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        step, self._role = arguments["step"], arguments["role"]
        if step == "inventory":
            check_added_inventory()
            return {}
        if self._task.check_mode and step not in ("plan", "show"):
            return {"skipped": True, "msg": "Check mode only plans."}
        self._variables, self._playbook = variables, compat.RunningPlaybook()
        try:
            if SEEN.stop or failed_steps(that_stop=True):
                raise HandoffError(SEEN.stop or "An earlier role of handoff.terraform has failed. See above.")
            result: dict[str, Any] = getattr(self, "_batch" if step in BATCH_STEPS else f"_{step}")()
        except HandoffError as error:
            mark_failure(step, stops=isinstance(error, steps.UnforeseenError))
            raise
        (mark_failure if result.get("failed") else unmark_failure)(step)
        return result

    def _plan(self) -> dict[str, Any]:
        folder = deployment_folder()
        if not SEEN.is_watching:
            raise HandoffError(
                "This run does not let the role plan watch the plays, so no drain could be relied on. Nothing was "
                "changed. Use ansible-playbook of a supported ansible-core, with one of its own strategies."
            )
        if is_stored(folder):
            with locked(folder), continued(folder) as earlier:
                steps.end(earlier, succeeded=earlier.is_applied)
            discard(folder)
        variables, playbook = self._variables, self._playbook
        check_variables(variables)
        settings = read_settings(lambda name: resolve(self._templar, name, variables.get(name)))
        later, given = later_roles(playbook, self._task), settings_digests(variables)
        for position, role, task in later:
            check_same_settings(given, playbook.task_variables(playbook.plays[position], self.host, task), role)
        workplace = Workplace(
            base_folder(variables), self.task_environment(), compat.ansible_home(), folder, os.getppid()
        )
        run = current_run(playbook, None, no_log=bool(self._task.no_log))
        # With `check_mode: false` on this task, --check still skips the later roles.
        check = self._task.check_mode or variables["ansible_check_mode"]
        deployment = new_deployment(settings, workplace, outline(playbook, later), run, check=check)
        deployment.given = given
        try:
            run = make_plan(deployment, PlaybookInventory(playbook), run)
            result = plan_result(RealWorld(deployment, run), diff=bool(self._task.diff))
        except HandoffError:
            discard(folder)
            with suppress(HandoffError):
                steps.end(deployment, succeeded=False)
            raise
        if not deployment.acts:  # No play could reach a machine that this run will not make.
            deployment.schedule.planned = {}
        deployment.store(folder)
        return result

    def _show(self) -> dict[str, Any]:
        if "handoff_plan" not in self._variables:
            raise HandoffError("The task that makes the plan was left out. Run all tasks of the role plan.")
        lines = resolve(self._templar, "handoff_plan", self._variables["handoff_plan"].get("summary", []))
        if not self._task.no_log:
            self._display.display("\n".join(lines), stderr=not compat.prints_text())
        return {"msg": lines}

    def _arrive(self) -> dict[str, Any]:
        connection = compat.TaskConnection(self)
        if changes_machine(self._playbook, self._role, self.host):
            connection.reset()
        return arrival(self._playbook, self._role, self._variables) | {"destination": destination(connection)}

    def _batch(self) -> dict[str, Any]:
        return BatchStep(self._playbook, self._task, self._variables).take()

    def _return(self) -> dict[str, Any]:
        """Turn to the machine that the host has become, once the inventory has been read again."""
        self._read()
        roster, connection = read_roster(deployment_folder()), compat.TaskConnection(self)
        host = find_host(inventory_records(), self.host)
        if roster and host:
            refuse_old_destination(self._playbook, roster, self.host, connection)
        if roster and host and connection.transport == "ssh" and roster.is_new(host):
            connection.reset()
            forget_host_key(connection.ssh_command())
        return turned(self.host)

    def _apply(self) -> dict[str, Any]:
        with locked(deployment_folder()), continued(deployment_folder()) as deployment:
            try:
                steps.apply_rest(self._world(deployment, "apply"))
            except ApplyError as error:
                return applied_result(deployment) | error.result()
            return applied_result(deployment)

    def _read(self) -> dict[str, Any]:
        roster = read_roster(deployment_folder())
        if roster and not roster.may_be_unread and not is_readable(self._playbook):
            raise HandoffError(
                "The apply is done, but the inventory could not be read after it. See the warning above."
            )
        return {}

    def _finish(self) -> dict[str, Any]:
        with locked(deployment_folder()), continued(deployment_folder()) as deployment:
            steps.finish(self._world(deployment, "finish"))
        return {}

    def _world(self, deployment: Deployment, role: str) -> RealWorld:
        check_same_settings(deployment.given, self._variables, role)
        return steps.look(deployment, current_run(self._playbook, deployment.roster(), no_log=bool(self._task.no_log)))
