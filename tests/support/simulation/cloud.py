"""The machines that exist, the state that lists them, and what Terraform would plan."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.changes import ChangeKind
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.identity import Identity

CREATE, UPDATE, REPLACE = ChangeKind.CREATE, ChangeKind.UPDATE, ChangeKind.REPLACE
DESTROY, NONE = ChangeKind.DESTROY, ChangeKind.NONE

OLD, FAILED, ROUTE = "~old", "~failed", ".route"
"""The ends of addresses. A machine's route is the resource that sends it requests."""
MEMBERSHIP, RECORD = "membership", "record"
"""The kinds of route. A membership is replaced with its machine, and a record is pointed at the new one."""
BAD, DEAD = "bad", "dead"
"""A machine with the first image or size fails its check. One with the second image cannot be reached."""


class Values(NamedTuple):
    image: str
    size: str


@dataclass(eq=False)
class Machine:
    id: int
    values: Values
    tainted: bool = False
    has_vanished: bool = False
    is_reachable: bool = True
    is_configured: bool = False
    is_drained: bool = False
    """Whether a drain has begun on it since it was last configured."""
    is_prepared: bool = False
    """Whether that drain has passed."""
    in_batch: bool = False
    """Whether a batch made it, and it has not been configured since."""
    is_on_trial: bool = False
    """Whether a batch made it, and it has been neither switched nor passed. Terraform would call it tainted."""
    passed_for: object = None
    """The command whose batch made it, once it has passed that."""

    @property
    def attributes(self):
        return {"id": self.id}

    @property
    def identity(self):
        return _identity(self.id, self.tainted)

    def was(self, identity):
        return identity in (self.identity, _identity(self.id, False))

    @property
    def works(self):
        return self.is_reachable and self.is_configured


class Change(NamedTuple):
    kind: ChangeKind
    before: Values | None = None
    identity: Identity | None = None
    tainted: bool = False
    is_forced: bool = False


class Cloud:
    def __init__(self, wanted, route):
        self.route = route
        self.state = {}
        """Each address has a `Machine`. That of a route has the one to which it sends requests."""
        self.serial = self._made = 0
        for address, values in wanted.items():
            self.make(address, values).is_configured = True
            if route:
                self.point(address + ROUTE)

    def make(self, address, values):
        self._made += 1
        self.serial += 1
        self.state[address] = Machine(self._made, values, is_reachable=values.image != DEAD)
        return self.state[address]

    def point(self, route):
        self.serial += 1
        self.state[route] = self.state[home(route)]

    def remove(self, address):
        self.serial += 1
        machine = self.state.pop(address)
        machine.is_reachable &= ROUTE in address

    def move(self, address, to):
        self.serial += 1
        self.state[to] = self.state.pop(address)

    def has_traffic(self, machine):
        return not self.route or any(ROUTE in address for address, one in self.state.items() if one is machine)

    def serves(self, machine):
        return bool(machine and machine.works and not machine.is_drained and self.has_traffic(machine))

    def serving(self, name):
        """Return the machines that answer for a host."""
        ends = ("", OLD, FAILED) if self.route else ("", OLD)
        return [one for end in ends if self.serves(one := self.state.get(name + end))]

    def plan(self, wanted, replace=()):
        """Return the changes by address, in the order in which Terraform would apply them."""
        changes = {address: Change(DESTROY) for address in self.state if "~" in address or home(address) not in wanted}
        # Terraform shows no change for a surplus machine that has vanished, and drops it from the state.
        changes |= {one: Change(NONE) for one in changes if one == home(one) and self.state[one].has_vanished}
        for name, values in wanted.items():
            now, kind = self.state.get(name), NONE
            if not now or now.has_vanished:
                kind, changes[name] = CREATE, Change(CREATE)
            elif now.tainted or now.values != values or name in replace:
                is_due = now.tainted or now.values.image != values.image
                kind = REPLACE if is_due or name in replace else UPDATE
                changes[name] = Change(kind, now.values, now.identity, now.tainted, name in replace and not is_due)
            if self.route and name + ROUTE not in self.state:
                changes[name + ROUTE] = Change(CREATE)
            elif self.route and (kind in (CREATE, REPLACE) or self.state[name + ROUTE] is not now):
                changes[name + ROUTE] = Change(REPLACE if self.route == MEMBERSHIP else UPDATE)
        return changes


@functools.cache
def home(address):
    """Return the name of the host that an address belongs to."""
    return address.partition("~")[0].removesuffix(ROUTE)


@functools.cache
def _identity(number, tainted):
    return Identity.of({"id": number}, (), tainted)
