# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Drains a host from its AWS load balancers, or has it serve in them."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.progress import displayed_progress
from ..plugin_utils._aws.membership import Membership, find_machine
from ..plugin_utils._aws.session import settings_from
from ..plugin_utils._aws.targets import INSTANCE_TYPES
from ..plugin_utils._common.duration import parse_duration
from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._inventory.model import SCALING_GROUP, Host
from ..plugin_utils._inventory.records import find_host, inventory_records
from ..plugin_utils._sources.cache import reread


class ActionModule(Action):
    ARGUMENTS: ClassVar = {
        "state": {"type": "str", "required": True, "choices": ["drained", "serving"]},
        "timeout": {"type": "str"},
    }
    _requires_connection = False

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        timeout = None if arguments["timeout"] is None else parse_duration(arguments["timeout"], "timeout")
        drains = arguments["state"] == "drained"
        host = self._inventory_host()
        ((_, state),) = reread(host.source, host.source.pinned_options, self._display)
        addresses = (host.resource.address, *host.resource_addresses)
        machine = find_machine(state, addresses, str(variables.get("tf_id") or ""))
        if machine is None:
            if host.resource.type not in INSTANCE_TYPES:
                raise HandoffError(f"{self.host} is {host}, which is no EC2 instance. This module is for AWS only.")
            if not drains:
                raise HandoffError(f"{self.host} cannot serve, since the state has no machine at {addresses[0]}.")
            return {"targets": []}

        membership = Membership(state, machine, self._display)
        change = membership.drain if drains else membership.serve
        progress = displayed_progress(self.host, no_log=bool(self._task.no_log))
        try:
            with settings_from(self.task_environment()):
                change(progress, timeout, check=bool(self._task.check_mode))
        except HandoffError as error:
            return {"changed": membership.changed, "failed": True, "msg": str(error)}
        targets = [
            {"balancer": target.balancer.id, "id": target.id, "port": target.port, "health": health.text}
            for target, health in membership.health.items()
        ]
        return {"changed": membership.changed, "targets": targets}

    def _inventory_host(self) -> Host:
        if not (host := find_host(inventory_records(), self.host)):
            raise HandoffError(
                f"{self.host} is no host of the inventory handoff.terraform.inventory. Run this task in a play on the "
                "machines themselves. It does not connect to them."
            )
        if host.resource.type == SCALING_GROUP:
            raise HandoffError(
                f"{self.host} is a member of {host.resource.address}, which registers its members itself, and may "
                "terminate one that is drained. Put the instance in standby instead, or use an instance refresh."
            )
        return host
