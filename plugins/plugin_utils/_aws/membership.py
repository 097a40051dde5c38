# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Taking one machine out of its load balancers, and putting it back."""

from __future__ import annotations

from collections.abc import Collection

from .._common.errors import HandoffError
from .._common.log import Log
from .._state.model import Resource, State
from .balancer_apis import Health, Phase
from .balancers import Balancers, Progress
from .targets import Target, instance_id, targets_of


def find_machine(state: State, addresses: Collection[str], known_id: str) -> Resource | None:
    """Return a host's EC2 instance, from the resource addresses and the id that the inventory has for the host."""
    machines = [resource for resource in state.resources if instance_id(resource)]
    # The id comes first, since it still leads to a machine that has been moved to another address.
    for machine in machines:
        if known_id in (instance_id(machine), machine.attributes.get("id")):
            return machine
    at_address = next((one for one in machines if one.address in addresses), None)
    if at_address and known_id:
        raise HandoffError(
            f"The inventory has the host as {known_id}, but {at_address.address} is now {instance_id(at_address)}. "
            "Put `meta: refresh_inventory` before this task."
        )
    return at_address


class Membership:
    """One machine's place in its balancers.

    Only what the state has is registered or deregistered, since no later apply would undo any other change.
    """

    def __init__(self, state: State, machine: Resource, log: Log) -> None:
        self._machine = machine
        self._targets = targets_of(state, machine)
        self._balancers = Balancers(state, log)
        self.changed = False
        self.health: dict[Target, Health] = {}
        """What AWS last said of each target, not counting a wait that failed."""

    def drain(self, progress: Progress, timeout: float | None, *, check: bool) -> None:
        targets = self._targets or self._still_draining()
        self.health = self._balancers.health(targets)
        registered = [target for target in targets if self.health[target].registered]
        if check:
            self.changed = bool(registered)
            return
        for target in registered:
            self._balancers.deregister(target)
            self.changed = True
        self.health = self._balancers.wait_until_unused(targets, progress, timeout)

    def serve(self, progress: Progress, timeout: float | None, *, check: bool) -> None:
        if not (targets := self._targets):
            raise HandoffError(
                f"The state puts {self._machine.address} in no load balancer, so it cannot serve. A deployment holds a "
                "new machine's attachments back: put the role handoff.terraform.switch before this task. "
                "Otherwise apply its aws_lb_target_group_attachment or aws_elb_attachment first."
            )
        self.health = self._balancers.health(targets)
        if check:
            self.changed = not all(health.registered for health in self.health.values())
            return
        # Only a healthy target is surely registered. To register another again does no harm.
        for target, health in self.health.items():
            if health.phase is not Phase.HEALTHY:
                self._balancers.register(target)
                self.changed |= not health.registered
        self.health = self._balancers.wait_until_healthy(targets, progress, timeout)

    def _still_draining(self) -> list[Target]:
        """Return the targets of a machine that has no attachment, which a refresh drops as soon as it drains."""
        found = self._balancers.search(self._machine)
        if registered := [str(target) for target, health in self._balancers.health(found).items() if health.registered]:
            raise HandoffError(
                f"The state has no attachment for {self._machine.address}, but AWS has {', '.join(registered)}. "
                "Move the attachment into the machine's state, or deregister it where it was registered."
            )
        return found
