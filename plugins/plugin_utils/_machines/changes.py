# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Compares the machines of two versions of one state."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._common.errors import listing
from .._state.addresses import Key
from .._state.identity import is_same_object, without_blanks
from .._state.model import State
from .find import Machine
from .references import References, is_link
from .related import COPIED_FROM_ATTACHMENTS
from .table import values

# Some providers have no resource for the attachment of these, and let them name their machine themselves.
_ATTACHABLE = r".*_(volume|disk|block_storage|network_interface|floating_ip|reserved_ip)(_v\d)?"

Forcing = Mapping[str, Sequence[Sequence[Key]]]
"""By resource address, the paths of the attributes for whose change a plan replaces it."""


class MachineChange(NamedTuple):
    """What happened to a machine."""

    is_created: bool
    """True if it is new or was replaced, and false if it changed in place."""
    reason: str
    """Words for `explain`. They name attributes, and never show a value."""


class Snapshot:
    """A state at one time, with its machines."""

    def __init__(self, state: State, machines: list[Machine]) -> None:
        self.machines = machines
        self.attachables = [resource for resource in state.resources if resource.managed and _attaches(resource.type)]

    def attachments(self, position: int) -> set[tuple[str, str]]:
        """Return the type and id of the attachments of the machine at this position, and of what they attach."""
        count, references = len(self.machines), self._references
        found = {other for other in references.referrers(position) if other >= count}
        found |= {end for other in found for end in references.targets(other) if end >= count}
        resources = (self.attachables[other - count] for other in found)
        return {(resource.type, str(resource.attributes.get("id"))) for resource in resources}

    @functools.cached_property
    def _references(self) -> References:
        # Attachments name a machine by a plain attribute. Indexing its blocks too would take most of the time.
        machines = [
            machine.resource._replace(
                attributes={
                    name: item for name, item in machine.resource.attributes.items() if type(item) in (str, int)
                }
            )
            for machine in self.machines
        ]
        return References([*machines, *self.attachables], range(len(machines)))


def compare_machines(before: Snapshot, after: Snapshot, forcing: Forcing) -> Iterator[tuple[Machine, MachineChange]]:
    """Yield each machine of `after` that was created or changed. One that was only `moved` is neither."""
    earlier_positions = _pair(before.machines, after.machines, forcing)
    earlier_places = set(map(_place, before.machines))
    reattached = [one.attributes for one in before.attachables] != [one.attributes for one in after.attachables]
    for position, machine in enumerate(after.machines):
        if (earlier := earlier_positions.get(position)) is None:
            yield machine, MachineChange(True, "it was replaced" if _place(machine) in earlier_places else "it is new")
            continue
        changed = _differences(before.machines[earlier], machine)
        if changed & set(COPIED_FROM_ATTACHMENTS) and after.attachables and after.attachments(position):
            changed -= set(COPIED_FROM_ATTACHMENTS)  # A refresh fills these in, one apply late.
        if reattached and before.attachments(earlier) != after.attachments(position):
            changed.add("attachments")
        if changed:
            yield machine, MachineChange(False, f"these changed: {listing(sorted(changed))}")


def _pair(before: list[Machine], after: list[Machine], forcing: Forcing) -> dict[int, int]:
    """Map the position of each machine that existed before to the position that it had then.

    Those that stayed in their place are paired first, since an id that is a name or a small number may repeat.
    """
    unpaired: dict[tuple[str, str], list[int]] = defaultdict(list)
    for position, machine in enumerate(before):
        unpaired[_identity(machine)].append(position)
    pairs: dict[int, int] = {}
    for may_move in (False, True):
        for position, machine in enumerate(after):
            candidates = [] if position in pairs else unpaired[_identity(machine)]
            for earlier in candidates:
                old, paths = before[earlier], forcing.get(machine.resource.address, ())
                if (may_move or _place(old) == _place(machine)) and _is_same_machine(old, machine, paths):
                    pairs[position] = earlier
                    candidates.remove(earlier)
                    break
    return pairs


def _is_same_machine(before: Machine, after: Machine, forcing: Sequence[Sequence[Key]]) -> bool:
    if paths := after.table.set_at_creation:
        old, new = ({str(value).lower() for value in values(one.resource.attributes, paths)} for one in (before, after))
        if old and new and old.isdisjoint(new):
            return False
    return is_same_object(before.resource, after.resource, forcing)


def _place(machine: Machine) -> tuple[str, str]:
    return machine.resource.address, machine.member


def _identity(machine: Machine) -> tuple[str, str]:
    """Return what a machine keeps when it moves, even to another type of the same provider."""
    return machine.resource.type.partition("_")[0], machine.id or machine.provider_name or machine.resource.address


def _differences(before: Machine, after: Machine) -> set[str]:
    """Return the names of what differs. An attribute that only one has came or went with a version of the provider."""
    old, new = _facts(before), _facts(after)
    if old == new:
        return set()
    unequal = (name for name in old.keys() & new.keys() if old[name] != new[name])
    return {name for name in unequal if (without_blanks(old[name]) or None) != (without_blanks(new[name]) or None)}


def _facts(machine: Machine) -> dict[str, Any]:
    addresses = {kind: address.value for kind, address in machine.addresses.items()}
    joined = {"its addresses": addresses, "its tags": [machine.tags, machine.tag_list]}
    return machine.resource.attributes | machine.corrections | joined


@functools.cache
def _attaches(kind: str) -> bool:
    return is_link(kind) or bool(re.fullmatch(_ATTACHABLE, kind))
