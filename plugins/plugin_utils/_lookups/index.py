# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the lookups work out about a whole state, kept for as long as that state is current."""

from __future__ import annotations

import fnmatch
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from .._inventory.records import inventory_records
from .._machines.clouds import TABLES
from .._machines.find import find_machines
from .._machines.table import Table, table_key
from .._sources.cache import kept_state
from .._sources.source import Source
from .._state.model import Resource, State
from .._state.patterns import parse_pattern

if TYPE_CHECKING:
    from .._machines.related import Relations


class StateIndex:
    """Answers questions about one state. Each costly part is made when it is first needed."""

    def __init__(self, state: State, tables: Mapping[str, Table]) -> None:
        self.state = state
        self._tables = tables
        self._corrections: dict[bool, dict[str, Resource]] = {}
        self._by_address = {resource.address: resource for resource in state.resources}
        self._by_type: dict[str, list[Resource]] = defaultdict(list)
        for resource in state.resources:
            self._by_type[resource.type].append(resource)

    @property
    def addresses(self) -> Iterable[str]:
        return self._by_address.keys()

    def matches(self, address: str) -> Iterator[Resource]:
        """Yield the instances at an address, which may hold `*`, in no set order."""
        if address in self._by_address:
            yield self._by_address[address]
            return
        pattern = parse_pattern(address)
        for kind in fnmatch.filter(self._by_type, pattern.type):
            yield from filter(pattern.matches, self._by_type[kind])

    def corrected(self, resource: Resource, *, include_sensitive: bool) -> Resource:
        """Return a machine with the addresses and tags that the inventory finds for it, and all else as it is."""
        if table_key(resource) not in self._tables:
            return resource
        return self.corrected_machines(include_sensitive=include_sensitive).get(resource.address, resource)

    def corrected_machines(self, *, include_sensitive: bool) -> dict[str, Resource]:
        """Return, by address, the machines of which other resources know better."""
        if include_sensitive not in self._corrections:
            self._corrections[include_sensitive] = {
                machine.resource.address: machine.resource._replace(
                    attributes=machine.resource.attributes | machine.corrections
                )
                for machine in find_machines(self.state, self._tables, include_sensitive=include_sensitive)
                if machine.corrections and not machine.member
            }
        return self._corrections[include_sensitive]

    @cached_property
    def relations(self) -> Relations:
        from .._machines.related import Relations

        machines = find_machines(self.state, self._tables, include_sensitive=True)
        relations = Relations(self.state, machines)
        for machine in machines[:1]:
            # The first answer compiles patterns and fills caches, which forked workers then inherit.
            relations.related_to(machine.resource.address, machine.member)
        return relations


_indexes: dict[Source, StateIndex] = {}


def index_of(source: Source, state: State) -> StateIndex:
    """Return the index of a state. It replaces that of the source's earlier state."""
    if source not in _indexes or _indexes[source].state is not state:
        tables = dict(TABLES)
        for record in inventory_records():
            tables |= record.tables
        _indexes[source] = StateIndex(state, tables)
    return _indexes[source]


def indexes_of_inventory() -> list[StateIndex]:
    """Return the index of each state of the inventory, as it was last read."""
    readings = (reading for record in inventory_records() for reading in record.states.items())
    return [index_of(source, kept_state(source) or state) for source, state in readings]
