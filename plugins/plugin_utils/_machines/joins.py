# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Follows a table's joins through a state."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .._common.text import to_text
from .._state.model import Resource
from .facts import read_addresses, read_tags
from .table import Elsewhere, Join, Paths, Table, values


class Report(NamedTuple):
    """The addresses and tags that one resource gives a machine."""

    resource: Resource
    addresses: dict[str, list[str]]
    tags: dict[str, str | None]
    tag_list: list[str]
    rank: int
    """Lower is better: negative for a join that wins, 0 for the machine itself, positive for a join that adds."""
    expects_public_ip: bool


class Findings(NamedTuple):
    """All that a state says about one machine."""

    reports: list[Report]
    """The best comes first."""
    newer: dict[str, Any]
    """The attributes that joins replace."""
    released: bool
    """Whether the machine has given up its own public address, as a stopped one does."""


class Joiner:
    """Finds the far ends of joins in one state. It indexes a type when a join first asks for it."""

    def __init__(self, resources: list[Resource], readable: Callable[[Resource], dict[str, Any]]) -> None:
        """Resources match on all their attributes, and report only the `readable` ones."""
        self._readable = readable
        self._by_type: dict[str, list[Resource]] = {}
        self._indexes: dict[tuple[str, str], dict[str, list[Resource]]] = {}
        for resource in resources:
            self._by_type.setdefault(resource.type, []).append(resource)

    def follow(self, resource: Resource, table: Table, rank: int = 0) -> Findings:
        """Collect the reports of a resource and of all that it joins. `rank` is that of the join that led to it."""
        reports: list[Report] = []
        newer: dict[str, Any] = {}
        released = False
        for position, join in enumerate(table.joins):
            if join.type not in self._by_type:
                continue
            for other in self.matches(resource, join):
                further = self.follow(other, join.gives, position - len(table.joins) if join.wins else position + 1)
                reports += further.reports
                theirs = self._readable(other) | further.newer
                newer |= {name: [*newer.get(name, ()), *values(theirs, path)] for name, path in join.lists.items()}
                newer |= {name: value for name, path in join.attributes.items() for value in values(theirs, path)}
                released = released or bool(values(theirs, join.releases))
        attributes = self._readable(resource) | newer if newer else self._readable(resource)
        expects = bool(values(attributes, table.expects_public_ip))
        own = Report(resource, read_addresses(attributes, table), *read_tags(attributes, table), rank, expects)
        if rank:
            return Findings([own, *(report._replace(rank=rank) for report in reports)], newer, released)
        return Findings(sorted([own, *reports], key=lambda report: report.rank), newer, released)

    def matches(self, resource: Resource, join: Join | Elsewhere) -> Iterator[Resource]:
        """Yield the resources at the far end of a join."""
        if join.type not in self._by_type:
            return
        for their_path, our_paths in join.on.items():
            index = self._index(join, their_path)
            for key in _keys(resource, our_paths):
                for other in index.get(key, ()):
                    if all(_agree(_keys(other, path), _keys(resource, ours)) for path, ours in join.same.items()):
                        yield other

    def _index(self, join: Join | Elsewhere, path: str) -> dict[str, list[Resource]]:
        if (join.type, path) not in self._indexes:
            index = self._indexes[join.type, path] = {}
            for resource in self._by_type[join.type]:
                for record in values(resource.attributes, join.within):
                    other = resource._replace(attributes=record if isinstance(record, dict) else {})
                    for key in _keys(other, path):
                        index.setdefault(key, []).append(other)
        return self._indexes[join.type, path]


def _agree(theirs: list[str], ours: list[str]) -> bool:
    return not theirs or not ours or theirs == ours


def _keys(resource: Resource, paths: Paths) -> list[str]:
    return [key for key in map(comparable, values(resource.attributes, paths)) if key]


def comparable(reference: object) -> str:
    """Return an id as text, since one end may store it as a number. Azure's ids start with a slash and vary in case."""
    text = to_text(reference)
    return text.lower() if text.startswith("/") else text
