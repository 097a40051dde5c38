# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of the roles plan, replace, apply and finish."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._ansible import compat
from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.added_inventory import check_added_inventory
from ..plugin_utils._ansible.deployment_plays import LaterPlays
from ..plugin_utils._ansible.folders import base_folder, deployment_folder
from ..plugin_utils._ansible.progress import displayed_events
from ..plugin_utils._ansible.secret_folder import make_secret_folder
from ..plugin_utils._ansible.templating import resolve
from ..plugin_utils._ansible.variables import check_variables
from ..plugin_utils._deploy import ending, rolling
from ..plugin_utils._deploy.beginning import begin
from ..plugin_utils._deploy.deployment import Deployment, continued
from ..plugin_utils._deploy.results import applied_result, plan_result
from ..plugin_utils._deploy.run import Run, Workplace
from ..plugin_utils._deploy.settings import read_settings
from ..plugin_utils._inventory.records import inventory_records
from ..plugin_utils._ssh.known_hosts import forget_host_key
from ..plugin_utils._terraform.project import ApplyError

_ROLL_STEPS = ["repair", "open", "arrive", "replace", "return", "close"]
STEPS = ["inventory", "plan", *_ROLL_STEPS, "apply", "find_created", "finish"]


class ActionModule(Action):
    ARGUMENTS: ClassVar = {"step": {"type": "str", "required": True, "choices": STEPS}}
    _requires_connection = False

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        if arguments["step"] == "inventory":
            check_added_inventory()
            return {}
        self._variables = variables
        self._playbook = playbook = compat.RunningPlaybook()
        chosen = {host.name for host in playbook.inventory.get_hosts(ignore_restrictions=True)}
        self._run = Run(
            log=self._display,
            events=displayed_events(no_log=bool(self._task.no_log)),
            records=inventory_records(),
            failed=playbook.failed_hosts(),
            excluded=playbook.inventory.hosts.keys() - chosen,
        )
        if arguments["step"] == "plan":
            return self._plan()
        if self._task.check_mode:
            return {"skipped": True, "msg": "Check mode only plans."}
        with continued(deployment_folder()) as deployment:
            result: dict[str, Any] | None = getattr(self, f"_{arguments['step']}")(deployment)
        return result or {}

    def _plan(self) -> dict[str, Any]:
        check_variables(self._variables)
        settings = read_settings(self._setting)
        folder = make_secret_folder(deployment_folder())
        workplace = Workplace(base_folder(self._variables), self.task_environment(), compat.ansible_home(), folder)
        plays = LaterPlays(self._playbook, self._task)
        # With `check_mode: false` on this task, --check still skips the later roles.
        check = self._task.check_mode or self._variables["ansible_check_mode"]
        deployment = begin(settings, workplace, plays, self._run, host=self.host, check=check)
        deployment.store(folder)
        return plan_result(deployment, self._run, diff=bool(self._task.diff))

    def _repair(self, deployment: Deployment) -> dict[str, Any]:
        answered = self._hosts_with("_handoff_answers", deployment.roll.doubtful)
        made = rolling.repair(deployment, set(deployment.roll.doubtful) - answered, self._run)
        return {"changed": bool(made), "made": made}

    def _open(self, deployment: Deployment) -> dict[str, Any]:
        self._close(deployment)
        play = self._playbook.plays[self._playbook.position]
        names = self._variables["ansible_play_batch"]
        rolling.open_batch(deployment, names, play.max_fail_percentage, self._run)
        hosts = rolling.current_batch(deployment).hosts
        return {"doomed": [name for name, host in hosts.items() if host and host.is_doomed]}

    def _arrive(self, deployment: Deployment) -> dict[str, Any]:
        rolling.current_batch(deployment).arrived.append(self.host)
        compat.TaskConnection(self).reset()
        return {"has_facts": "module_setup" in self._variables["ansible_facts"]}

    def _replace(self, deployment: Deployment) -> dict[str, Any]:
        """Replace the whole batch for the first host, and give the others the same result."""
        batch = rolling.current_batch(deployment)
        if self.host not in batch.results:
            rolling.replace_batch(deployment, self._run)
        return batch.results[self.host]

    def _return(self, deployment: Deployment) -> None:
        batch, connection = rolling.current_batch(deployment), compat.TaskConnection(self)
        batch.returned.add(self.host)
        host = batch.hosts[self.host]
        if host and host.is_in(host.stack.progress.addresses) and connection.transport == "ssh":
            connection.reset()
            forget_host_key(connection.ssh_command())

    def _close(self, deployment: Deployment) -> None:
        names = deployment.roll.batch.hosts if deployment.roll.batch else ()
        rolling.close_batch(deployment, self._run, self._hosts_with("handoff_configured", names))

    def _apply(self, deployment: Deployment) -> dict[str, Any]:
        try:
            ending.apply_rest(deployment, self._run)
        except ApplyError as error:
            return applied_result(deployment) | error.result()
        return applied_result(deployment)

    def _find_created(self, deployment: Deployment) -> dict[str, Any]:
        return {"hosts": ending.created_hosts(deployment, self._run)}

    def _finish(self, deployment: Deployment) -> None:
        ending.finish(deployment, self._run)

    def _setting(self, name: str) -> Any:
        return resolve(self._templar, name, self._variables.get(name))

    def _hosts_with(self, fact: str, names: Any) -> set[str]:
        hosts = self._variables["hostvars"]
        return {name for name in names if name in hosts and hosts[name].get(fact)}
