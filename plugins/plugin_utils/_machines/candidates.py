# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds which resources of a state are machines, and takes apart those that hold several."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from .._state.model import Resource, State
from .table import Table, first_text, table_key, values


class Candidate(NamedTuple):
    """A machine before its joins are followed."""

    resource: Resource
    table: Table
    id: str
    name: str
    member: str = ""


def find_candidates(
    state: State, tables: Mapping[str, Table], readable: Callable[[Resource], dict[str, Any]]
) -> list[Candidate]:
    """Return a candidate for each resource that has a table, or for each of its members."""
    found: list[Candidate] = []
    for resource in state.resources:
        if not (table := tables.get(table_key(resource))):
            continue
        if table.members:
            found += _members(resource, table, readable(resource))
        else:
            name = first_text(readable(resource), table.name)
            found.append(Candidate(resource, table, first_text(resource.attributes, table.id), name))
    return _without_repeats(found)


def _members(group: Resource, table: Table, readable: dict[str, Any]) -> Iterator[Candidate]:
    found = values(readable, table.members)
    records = [record for value in found for record in (value if isinstance(value, list) else [value])]
    # No member inherits the list of all members, or the inventory would grow with the square of their number.
    inherited = {name: value for name, value in group.attributes.items() if readable.get(name) not in (*found, found)}
    for position, record in enumerate(records):
        if isinstance(record, dict):
            # The record has already lost its marked values, and the group's marks are not about its attributes.
            marks = tuple(location for location in group.sensitive if location[0] not in record)
            resource = group._replace(attributes=inherited | record, sensitive=marks)
            identity, name = first_text(record, table.id), first_text(record, table.name)
            yield Candidate(resource, table, identity, name, identity or name or str(position))


def _without_repeats(candidates: list[Candidate]) -> list[Candidate]:
    """Drop what a data source lists if the state manages it too, or if another data source has listed it."""
    if all(candidate.resource.managed for candidate in candidates):
        return candidates
    # An Azure machine has two ids, and a scale set lists it by the second.
    known = {
        identity
        for candidate in candidates
        if candidate.resource.managed
        for identity in (candidate.id, first_text(candidate.resource.attributes, "virtual_machine_id"))
    }
    kept = []
    for candidate in candidates:
        if candidate.resource.managed or not candidate.id or candidate.id not in known:
            kept.append(candidate)
            known.add(candidate.id)
    return kept
