# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The machines of a state."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._common.text import to_text
from .._state.model import Resource, State
from .._state.sensitive import unmarked_attributes
from .clouds import TABLES
from .joins import Findings, Joiner, Report
from .table import Paths, Table, values


class Address(NamedTuple):
    value: str
    given_by: Resource


class Machine(NamedTuple):
    resource: Resource
    table: Table
    id: str
    name: str
    addresses: dict[str, Address]
    """The best of each kind."""
    every_address: set[str]
    stale_addresses: set[str]
    """What the state still records, and the machine no longer has."""
    tags: dict[str, str]
    tag_list: list[str]
    zone: str
    user: str
    corrections: dict[str, Any]
    """The attributes whose value a join changes."""


def find_machines(
    state: State,
    tables: Mapping[str, Table] = TABLES,
    *,
    include_sensitive: bool = False,
    skipped: Callable[[Resource], None] = lambda resource: None,
) -> list[Machine]:
    def readable(resource: Resource) -> dict[str, Any]:
        return unmarked_attributes(resource) if resource.sensitive and not include_sensitive else resource.attributes

    joiner = Joiner(state.resources, readable)
    found = []
    for resource in state.resources:
        if not resource.managed or not (table := tables.get(resource.type)):
            continue
        if values(resource.attributes, table.skip_if):
            skipped(resource)
        else:
            found.append((resource, table, joiner.follow(resource, table)))
    claims: dict[str, int] = {}
    for _, _, findings in found:
        for report in findings.reports:
            if report.rank < 0 and (address := _public_ip(report)):
                claims[address] = min(report.rank, claims.get(address, 0))
    return [_machine(resource, readable(resource), table, findings, claims) for resource, table, findings in found]


def _machine(
    resource: Resource, attributes: dict[str, Any], table: Table, findings: Findings, claims: dict[str, int]
) -> Machine:
    addresses, every, stale = _addresses(findings, claims)
    joined_tags = {key: value for report in findings.reports if report.rank for key, value in report.tags.items()}
    own_tags = next(report.tags for report in findings.reports if not report.rank)
    tags = {key: value for key, value in (own_tags | joined_tags).items() if value is not None}

    corrections = dict(findings.newer)
    if stale or len(findings.reports) > 1:
        corrections |= _corrected_addresses(attributes, table, addresses, stale)
        corrections |= _corrected_tags(resource, table, joined_tags)
    return Machine(
        resource=resource,
        table=table,
        id=_first(resource.attributes, table.id),
        name=tags.get("Name") or _first(attributes, table.name),
        addresses=addresses,
        every_address=every,
        stale_addresses=stale,
        tags=tags,
        tag_list=sorted({tag for report in findings.reports for tag in report.tag_list if tag}),
        zone=_first(attributes, table.zone),
        user=_first(attributes, table.user),
        corrections=corrections,
    )


def _addresses(findings: Findings, claims: dict[str, int]) -> tuple[dict[str, Address], set[str], set[str]]:
    """The best address of each kind, all current ones, and the stale ones.

    `claims` holds the best rank at which any machine has a public address: at a worse rank it has moved on.
    """
    best: dict[str, Address] = {}
    current: set[str] = set()
    stale: set[str] = set()
    for report in findings.reports:
        public = _public_ip(report)
        moved = claims.get(public, report.rank) < report.rank and public not in current
        replaced = "public_ip" in best and public not in ("", best["public_ip"].value)
        is_stale = moved or (report.rank == 0 and (replaced or findings.released))
        for kind, addresses in report.addresses.items():
            # A public DNS name is as old as the address beside it.
            if is_stale and kind.startswith("public"):
                stale.update(addresses)
                continue
            current.update(addresses)
            if kind not in best and not (replaced and kind == "public_dns"):
                best[kind] = Address(addresses[0], report.resource)
    return best, current, stale - current


def _corrected_addresses(
    attributes: dict[str, Any], table: Table, addresses: dict[str, Address], stale: set[str]
) -> dict[str, str]:
    corrections = {}
    for kind in ("public_ip", "public_dns", "private_ip"):
        name = next(iter(_names(getattr(table, kind))), "")
        if kind in addresses and name and attributes.get(name) != addresses[kind].value:
            corrections[name] = addresses[kind].value
        elif to_text(attributes.get(name)) in stale:
            corrections[name] = ""
    return corrections


def _corrected_tags(resource: Resource, table: Table, joined: dict[str, str | None]) -> dict[str, dict[str, Any]]:
    """A refresh copies a joined tag onto the machine, unmarked: a hidden one is taken off again."""
    maps = {name: resource.attributes.get(name) or {} for name in _names(table.tags) if joined}
    return {
        name: {key: value for key, value in (tags | joined).items() if value is not None}
        for name, tags in maps.items()
        if isinstance(tags, dict)
    }


def _names(paths: Paths) -> list[str]:
    """The paths that are a whole attribute."""
    every = paths if isinstance(paths, list) else [paths]
    return [path for path in every if isinstance(path, str) and path.isidentifier()]


def _public_ip(report: Report) -> str:
    return report.addresses["public_ip"][0] if "public_ip" in report.addresses else ""


def _first(attributes: dict[str, Any], paths: Paths) -> str:
    found = values(attributes, paths)
    return to_text(found[0]) if found else ""
