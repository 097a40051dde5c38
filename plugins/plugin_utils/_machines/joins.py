# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Following a table's joins through a state."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .._common.text import to_text
from .._state.model import Resource
from .facts import read_addresses, read_tags
from .table import Join, Paths, Table, values


class Report(NamedTuple):
    """What one resource says about a machine."""

    resource: Resource
    addresses: dict[str, list[str]]
    tags: dict[str, str | None]
    tag_list: list[str]
    rank: int
    """Negative for a join that wins, lowest for the table's first. 0 for the machine itself, 1 for an addition."""


class Findings(NamedTuple):
    reports: list[Report]
    """Best first."""
    newer: dict[str, Any]
    """The attributes that joins replace."""
    released: bool


class Joiner:
    def __init__(self, resources: list[Resource], readable: Callable[[Resource], dict[str, Any]]) -> None:
        """Resources match on all their attributes, and report only the `readable` ones."""
        self._readable = readable
        self._by_type: dict[str, list[Resource]] = {}
        self._indexes: dict[tuple[str, str], dict[str, list[Resource]]] = {}
        for resource in resources:
            self._by_type.setdefault(resource.type, []).append(resource)

    def follow(self, resource: Resource, table: Table, rank: int = 0) -> Findings:
        reports: list[Report] = []
        newer: dict[str, Any] = {}
        released = False
        for position, join in enumerate(table.joins):
            if join.type not in self._by_type:
                continue
            for other in self._matches(resource, join):
                further = self.follow(other, join.gives, position - len(table.joins) if join.wins else 1)
                reports += further.reports
                theirs = self._readable(other) | further.newer
                newer |= {name: [*newer.get(name, ()), *values(theirs, path)] for name, path in join.lists.items()}
                newer |= {name: value for name, path in join.attributes.items() for value in values(theirs, path)}
                released = released or bool(values(theirs, join.releases))
        attributes = self._readable(resource) | newer if newer else self._readable(resource)
        own = Report(resource, read_addresses(attributes, table), *read_tags(attributes, table), rank)
        if rank:
            return Findings([own, *(report._replace(rank=rank) for report in reports)], newer, released)
        return Findings(sorted([own, *reports], key=lambda report: report.rank), newer, released)

    def _matches(self, resource: Resource, join: Join) -> Iterator[Resource]:
        for their_path, our_paths in join.on.items():
            index = self._index(join, their_path)
            for key in _keys(resource, our_paths):
                for other in index.get(key, ()):
                    if len({*_keys(resource, join.same), *_keys(other, join.same)}) < 2:
                        yield other

    def _index(self, join: Join, path: str) -> dict[str, list[Resource]]:
        if (join.type, path) not in self._indexes:
            index = self._indexes[join.type, path] = {}
            for resource in self._by_type[join.type]:
                for record in values(resource.attributes, join.within):
                    other = resource._replace(attributes=record if isinstance(record, dict) else {})
                    for key in _keys(other, path):
                        index.setdefault(key, []).append(other)
        return self._indexes[join.type, path]


def _keys(resource: Resource, paths: Paths) -> list[str]:
    """As text, since a reference may be a number. Azure's ids, which start with a slash, vary in case."""
    keys = map(to_text, values(resource.attributes, paths))
    return [key.lower() if key.startswith("/") else key for key in keys if key]
