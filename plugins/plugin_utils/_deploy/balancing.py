# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Waiting for the AWS load balancers of a stack's machines. Terraform waits neither for health nor for draining."""

from __future__ import annotations

from collections.abc import Iterable

from .._aws.session import settings_from
from .._aws.targets import Target, instance_id, private_addresses, targets_of
from .._state.aside import OLD, aside_address
from .run import Run
from .stack import Stack


class Balancing:
    """The targets are found in the state as it is when they are asked for."""

    def __init__(self, stack: Stack, run: Run) -> None:
        self._stack, self._run = stack, run

    def targets(self, machines: Iterable[str]) -> list[Target]:
        stack = self._stack
        whole = stack.state._replace(resources=list(stack.resources.values()))
        found = (targets_of(whole, stack.resources[one]) for one in machines if one in stack.resources)
        return [target for targets in found for target in targets]

    def old_targets(self, machines: Iterable[str]) -> list[Target]:
        """Return the places of the old machines. Where the state no longer has one, it is that of the successor."""
        stack, found = self._stack, []
        for machine in machines:
            if not (old := stack.resources.get(aside_address(machine, OLD))) or not instance_id(old):
                continue
            own, addresses = self.targets([old.address]), private_addresses(stack.state, old)
            for target in self.targets([machine]):
                member = instance_id(old) if target.id.startswith("i-") else next(iter(addresses), target.id)
                if member != target.id and all(target.balancer != other.balancer for other in own):
                    found.append(target._replace(id=member))
            found += own
        return found

    def wait_until_healthy(self, targets: list[Target]) -> None:
        if targets:
            from .._aws.balancers import wait_until_healthy

            with settings_from(self._stack.workplace.environment):
                wait_until_healthy(targets, self._stack.state, self._run.log, self._run.progress)

    def wait_until_unused(self, targets: list[Target]) -> None:
        if targets:
            from .._aws.balancers import wait_until_unused

            with settings_from(self._stack.workplace.environment):
                wait_until_unused(targets, self._stack.state, self._run.log, self._run.progress)
