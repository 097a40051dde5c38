# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The sizes and the order of a roll's batches, and the dependencies that no order can satisfy."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from .._common.errors import HandoffError, listing
from .._state.addresses import natural_order, parse_address
from .changes import Change, ChangeKind
from .ownership import Ownership

_ONLY_READ_AT_CREATION = re.compile(
    r"^(random|time|tls|local|null|cloudinit)_|key_?pair|ssh_?key|_ami(_|$)|_image$|launch_(template|configuration)"
)


def is_needed_while_running(change: Change) -> bool:
    """Tell whether a machine that holds this resource's id would notice if it were destroyed."""
    return not _ONLY_READ_AT_CREATION.search(change.type)


def split(names: list[str], serial: Sequence[int | str]) -> list[list[str]]:
    ends = accumulate(batch_sizes(serial, len(names)), initial=0)
    return [names[start:end] for start, end in pairwise(ends)]


def batch_sizes(serial: Sequence[int | str], count: int, total: int | None = None) -> list[int]:
    """Split `count` hosts as Ansible's `serial` does. A percentage is one of `total`, which defaults to `count`."""
    wanted = [_batch_size(entry, total or count) for entry in serial] or [0]
    sizes: list[int] = []
    while left := count - sum(sizes):
        size = wanted[min(len(sizes), len(wanted) - 1)]
        sizes.append(min(size, left) if size > 0 else left)
    return sizes


def largest_batch(serial: Sequence[int | str], count: int) -> int:
    """Return how many hosts `serial` allows at a time in a play of `count`, or 0 if it sets no bound."""
    sizes = [_batch_size(entry, count) for entry in serial]
    return max(sizes) if sizes and min(sizes) > 0 else 0


def _batch_size(entry: int | str, total: int) -> int:
    if not (match := re.fullmatch(r"(-?[0-9]+)(%?)", str(entry).strip())):
        raise HandoffError(f"serial cannot be {entry!r}. Give a number, a percentage, or a list such as [1, 25%].")
    return (int(int(match[1]) / 100.0 * total) or 1) if match[2] else int(match[1])


def roll_order(ownership: Ownership) -> list[str]:
    """Return the machines in the order of their addresses, except that each comes after those that it depends on."""
    resources = {ownership.changes[address].resource for address in ownership.machines}

    def place(address: str) -> tuple[int, object]:
        return len(resources & (ownership.changes[address].depends_on or set())), natural_order(address)

    return sorted(ownership.machines, key=place)


class Needs:
    """Which of the machines that are still to be changed must come before which. `pending` are such addresses."""

    def __init__(self, ownership: Ownership, pending: Collection[str]) -> None:
        self._ownership = ownership
        self._by_resource: dict[str, list[Change]] = defaultdict(list)
        for address in ownership.machines.intersection(pending):
            if (change := ownership.changes[address]).kind not in (ChangeKind.DESTROY, ChangeKind.FORGET):
                self._by_resource[change.resource].append(change)

    def of(self, machine: str, kind: ChangeKind) -> list[str]:
        """Return the machines with this kind of change that one depends on in any way."""
        names = self._ownership.changes[machine].depends_on or frozenset()
        return [
            one.address
            for name in names & self._by_resource.keys()
            for one in self._by_resource[name]
            if one.kind is kind
        ]

    def replacements(self, machine: str) -> list[str]:
        """Return the machines whose replacement would outdate this one's change, if it came later."""
        change = self._ownership.changes[machine]
        earlier = self.of(machine, ChangeKind.REPLACE) if change.changes else []
        if held := [other for other in earlier if other in self._ownership.holds[machine]]:
            return held
        # User data is stored as a hash, so the address in it does not show. That it is unknown does.
        awaits = change.kind is ChangeKind.CREATE or (change.kind is ChangeKind.REPLACE and change.awaits_values)
        if not awaits and not change.is_triggered:
            return []
        # In a module with `for_each`, it needs the machines of its own instance.
        return [other for other in earlier if _modules(other) == _modules(machine)] or earlier

    def triggers(self, machine: str) -> list[str]:
        """Return the machines whose change in place may be why it is replaced. Terraform plans it only with those."""
        is_triggered = self._ownership.changes[machine].is_triggered
        return self.of(machine, ChangeKind.UPDATE) if is_triggered else []

    def depths(self, *, strict: bool) -> dict[str, int]:
        """Return, for each machine, how many others must come before it one after another.

        Unless `strict`, any dependency counts, as it does in Terraform's own order.
        """
        depths: dict[str, int] = {}
        # Whatever a resource depends on has fewer dependencies than the resource itself.
        for name, changes in sorted(self._by_resource.items(), key=lambda item: len(item[1][0].depends_on or ())):
            earlier = set(changes[0].depends_on or ())
            if strict:
                needed = (
                    other for one in changes for other in self.replacements(one.address) + self.triggers(one.address)
                )
                earlier = {self._ownership.changes[other].resource for other in needed}
            depths[name] = max((depths[other] + 1 for other in earlier & depths.keys()), default=0)
        return {one.address: depths[name] for name, changes in self._by_resource.items() for one in changes}


def obstacles(ownership: Ownership, turn: Mapping[str, int], pending: Collection[str]) -> Iterator[str]:
    """Describe each dependency that keeps the machines from being changed in their batches, whose numbers `turn` has.

    `pending` are the changes that have not been applied. Machines in no batch change last, all at once.
    """
    last, needs = max(turn.values()) + 1, Needs(ownership, pending)
    for machine, number in turn.items():
        # A new machine or an update that no batch has is applied along with the first machine that needs it.
        optional = [other for other in needs.of(machine, ChangeKind.CREATE) + needs.triggers(machine) if other in turn]
        if later := [other for other in needs.replacements(machine) + optional if turn.get(other, last) > number]:
            yield (
                f"{machine} depends on {listing(sorted(later, key=natural_order))}, which would be changed after it. "
                "Roll that first"
            )
    for address, owners in ownership.serves.items():
        change = ownership.changes[address]
        if address not in pending or change.kind is not ChangeKind.REPLACE or not is_needed_while_running(change):
            continue
        first = min(turn.get(owner, last) for owner in owners)
        users = [user for user in ownership.holders[address] if ownership.uses_id(user, address)]
        machines = {
            machine
            for user in users
            for machine in ({user} if user in ownership.machines else ownership.owners(user))
            if turn.get(machine, last) > first
        }
        if machines:
            yield (
                f"{address} would be replaced while {listing(sorted(machines, key=natural_order))} still depend on it. "
                "Add the new one under another name, roll the machines onto it, and then remove the old one"
            )


def _modules(address: str) -> list[object]:
    return list(parse_address(address)[:-2])
