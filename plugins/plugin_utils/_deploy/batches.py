# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The order of a roll, what each batch may change, and what cannot be rolled."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from .._common.errors import HandoffError, listing
from .._state.addresses import natural_order, parse_address
from .changes import Change, ChangeKind
from .ownership import Ownership

# A running machine does not notice when one of these is destroyed, although it holds its id.
_ONLY_READ_AT_CREATION = re.compile(
    r"^(random|time|tls|local|null|cloudinit)_|key_?pair|ssh_?key|_ami(_|$)|_image$|launch_(template|configuration)"
)
_NO_INSTANCE = '["handoff: no instance"]'


class Scope(NamedTuple):
    """What to plan for one batch."""

    own: list[str]
    """The machines, and the instances that belong to them."""
    targets: list[str]
    forbidden: set[str]
    """The instances that belong to other machines, and must not change."""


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


def must_wait_for(ownership: Ownership, machine: str, pending: Collection[str]) -> list[str]:
    """Return the machines whose replacement would outdate this one's, if it came later."""
    change = ownership.changes[machine]
    if not change.changes:
        return []
    earlier = [
        other
        for other in pending
        if other in ownership.machines
        and ownership.changes[other].kind is ChangeKind.REPLACE
        and ownership.depends(machine, other)
    ]
    if held := [other for other in earlier if other in ownership.holds[machine]]:
        return held
    # User data is stored as a hash, so the address in it does not show. That it is unknown does.
    if not (change.kind is ChangeKind.REPLACE and change.awaits_values) and change.reason != "replace_by_triggers":
        return []
    # In a module with `for_each`, it needs the machines of its own instance.
    return [other for other in earlier if _modules(other) == _modules(machine)] or earlier


def obstacles(ownership: Ownership, batches: Sequence[Collection[str]], pending: Collection[str]) -> Iterator[str]:
    """Describe each dependency that keeps the machines from being changed in these batches.

    `pending` are the changes that have not been applied. Machines in no batch change last, all at once.
    """
    turn = {address: number for number, batch in enumerate(batches) for address in batch}
    last = len(batches)
    for machine, number in turn.items():
        if later := [other for other in must_wait_for(ownership, machine, pending) if turn.get(other, last) > number]:
            yield (
                f"{machine} depends on {listing(sorted(later, key=natural_order))}, which would be replaced after it. "
                "Roll that first"
            )
    for address, owners in ownership.serves.items():
        change = ownership.changes[address]
        if (
            address not in pending
            or change.kind is not ChangeKind.REPLACE
            or _ONLY_READ_AT_CREATION.search(change.type)
        ):
            continue
        first = min(turn.get(owner, last) for owner in owners)
        users = [user for user, held in ownership.holds.items() if address in held and ownership.uses_id(user, address)]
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


def batch_scope(ownership: Ownership, batch: Collection[str], pending: Collection[str]) -> Scope:
    """Return the targets that change these machines, with what belongs to them, and no other machine."""
    own = [*batch]
    forbidden = set()
    for address, change in ownership.changes.items():
        if address in batch:
            continue
        owners = ownership.owners(address)
        if address in ownership.machines:
            is_needed = change.kind is ChangeKind.CREATE and any(_needs(ownership, one, change) for one in batch)
            if not is_needed:
                forbidden.add(address)
        elif not owners.isdisjoint(batch) and change.kind not in (ChangeKind.DESTROY, ChangeKind.FORGET):
            own.append(address)
        elif owners and address in pending and owners.isdisjoint(batch):
            forbidden.add(address)
    needed = {name for address in own for name in ownership.changes[address].depends_on or ()}
    dragged = [address for address in forbidden if address in pending and ownership.changes[address].resource in needed]
    return confine(Scope(own, own, forbidden), ownership, dragged)


def confine(scope: Scope, ownership: Ownership, dragged: Collection[str]) -> Scope:
    """Add targets that keep the `dragged` instances out of the plan.

    Terraform plans every instance of a resource that a target depends on, unless a target names an instance of that
    resource. Then it plans only those named, and the name need not exist.
    """
    named = {ownership.changes[target].resource for target in scope.targets if target in ownership.changes}
    resources = {ownership.changes[address].resource: address for address in sorted(dragged)}
    targets = [*scope.targets]
    for resource, address in resources.items():
        if resource not in named:
            targets.append(_without_last_key(address) + _NO_INSTANCE)
    # Naming one instance leaves the others out, so name those that may be needed too.
    targets += [
        address
        for address, change in ownership.changes.items()
        if change.resource in resources
        and change.kind in (ChangeKind.CREATE, ChangeKind.UPDATE, ChangeKind.REPLACE)
        and address not in scope.forbidden
        and address not in ownership.follows
    ]
    return scope._replace(targets=list(dict.fromkeys(targets)))


def _needs(ownership: Ownership, machine: str, new: Change) -> bool:
    depends_on = ownership.changes[machine].depends_on
    return new.resource != ownership.changes[machine].resource and (depends_on is None or new.resource in depends_on)


def _modules(address: str) -> list[object]:
    return list(parse_address(address)[:-2])


def _without_last_key(address: str) -> str:
    return re.sub(r'\[(?:[0-9]+|"(?:[^"\\]|\\.)*")\]$', "", address)
