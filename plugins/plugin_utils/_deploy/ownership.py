# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which machines each resource of a plan belongs to.

Terraform records dependencies between whole resources only. Which instance goes with which is found from the values:
an attachment holds its machine's id. Where no value shows it, equal keys do.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from .._common.secrets import strings_in
from .._machines.traffic import TRAFFIC, Traffic
from .changes import Change, ChangeKind

_SHORTEST_TELLING_VALUE = 4
# These only make Terraform replace the resource. The resource does not use what they name.
_TRIGGERS = ("triggers", "triggers_replace", "keepers")


class Ownership:
    """The links between the instances of one plan. `machines` are the addresses of those that are machines."""

    def __init__(self, changes: Mapping[str, Change], machines: Collection[str]) -> None:
        self.changes = {label: change for label, change in changes.items() if not change.deposed}
        self.machines = {address for address in machines if address in self.changes}
        # What does not change needs no owner, but a machine that has been replaced already may still own something.
        # And a drain may remove a membership that the plan leaves alone.
        self._linked = [
            change
            for change in self.changes.values()
            if change.changes or change.address in self.machines or is_membership(change)
        ]
        self.holds: dict[str, set[str]] = self._find_links()
        """For each instance, those among its dependencies whose id, address or name it holds."""
        self.holders: dict[str, set[str]] = defaultdict(set)
        """The reverse of `holds`."""
        for holder, held_ones in self.holds.items():
            for held in held_ones:
                self.holders[held].add(holder)
        self.follows: dict[str, set[str]] = {}
        """For each change that comes after machines, such as an attachment or a DNS record, those machines."""
        self.serves: dict[str, set[str]] = {}
        """For each change that comes before machines, such as an interface or a subnet, those machines."""
        self._find_owners()
        self.owned: dict[str, list[str]] = {machine: [] for machine in self.machines}
        """For each machine, all that follows or serves it."""
        for address, owners in (self.serves | self.follows).items():
            for owner in owners:
                self.owned[owner].append(address)

    def owners(self, address: str) -> set[str]:
        return self.follows.get(address) or self.serves.get(address, set())

    def uses_id(self, user: str, used: str) -> bool:
        """Tell whether one instance is now attached to the other, or is inside it."""
        return self.changes[used].before.get("id") in used_words(self.changes[user].before)

    def _find_links(self) -> dict[str, set[str]]:
        sources = self._telling_values()
        holds = {}
        for change in self._linked:
            found = set()
            for word in words([change.before, change.after]) & sources.keys():
                for other in sources[word]:
                    if change.depends_on is None:
                        if other.address in self.machines:
                            found.add(other.address)
                    elif other.resource in change.depends_on:
                        found.add(other.address)
            holds[change.address] = found - {change.address}
        return holds

    def _telling_values(self) -> dict[str, list[Change]]:
        """Index the instances by each value that no other of their type has in the same attribute."""
        values = {change.address: set(_named_values(change)) for change in self._linked}
        counts = Counter((change.type, pair) for change in self._linked for pair in values[change.address])
        sources = defaultdict(list)
        for change in self._linked:
            for name, value in values[change.address]:
                if counts[change.type, (name, value)] == 1:
                    sources[value].append(change)
        return sources

    def _find_owners(self) -> None:
        # Whatever a resource depends on has fewer dependencies than the resource itself, so this is an order of needs.
        others = sorted(
            (change for change in self._linked if change.address not in self.machines), key=self._dependency_count
        )
        by_resource: dict[str, list[Change]] = defaultdict(list)
        for address in self.machines:
            by_resource[self.changes[address].resource].append(self.changes[address])

        for change in others:
            owners = set()
            for held in self.holds[change.address]:
                owners |= {held} if held in self.machines else self.follows.get(held, set())
            # It may list the machines in a form that we cannot read, such as a hash, or list some that are not made.
            may_list = not change.keys and (change.awaits_values or change.kind is ChangeKind.CREATE)
            if may_list or (not owners and change.changes):
                needed = [machine for name in change.depends_on or () for machine in by_resource.get(name, ())]
                if owners:
                    owners |= {machine.address for machine in needed if machine.kind is ChangeKind.CREATE}
                else:
                    owners = {machine.address for machine in needed} if may_list else _with_same_keys(change, needed)
            if owners:
                self.follows[change.address] = owners

        for change in reversed(others):
            if change.address in self.follows or change.kind in (ChangeKind.CREATE, ChangeKind.NONE):
                continue
            owners = set()
            for holder in self.holders[change.address]:
                owners |= {holder} if holder in self.machines else self.owners(holder)
            if not owners and change.keys:
                needing = [
                    machine
                    for machines in by_resource.values()
                    if change.resource in (machines[0].depends_on or ())
                    for machine in machines
                ]
                owners = _with_same_keys(change, needing)
            if owners:
                self.serves[change.address] = owners

    def _dependency_count(self, change: Change) -> float:
        return float("inf") if change.depends_on is None else len(change.depends_on)


def is_membership(change: Change) -> bool:
    return TRAFFIC.get(change.type) is Traffic.BALANCER


def used_words(values: Mapping[str, object]) -> set[str]:
    """Return the ids and addresses in an instance's values, except those that are only triggers."""
    return words({name: value for name, value in values.items() if name not in _TRIGGERS})


def _with_same_keys(change: Change, machines: list[Change]) -> set[str]:
    """Return the machines with the instance's keys, or those of the module instance that it is in."""
    keys = change.keys
    if len(machines) == 1:
        return {machines[0].address}
    return {
        machine.address
        for machine in machines
        if (length := min(len(keys), len(machine.keys))) and keys[:length] == machine.keys[:length]
    }


def _named_values(change: Change) -> Iterator[tuple[str, str]]:
    for name, value in change.before.items():
        if name not in _TRIGGERS:
            for text in strings_in(value):
                if name == "id" or len(text) >= _SHORTEST_TELLING_VALUE:
                    yield name, text


def words(value: object) -> set[str]:
    """Return each string in a value, and the ids and addresses inside longer ones, such as a file's content."""
    texts = set(strings_in(value))
    return texts | {word for text in texts for word in re.findall(r"[\w.-]+", text)}
