# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the machines of a state, and puts together what the state says about each."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from .._common.secrets import is_secret, is_secret_entry
from .._common.text import to_text
from .._state.model import Resource, State
from .._state.sensitive import unmarked_attributes
from .addresses import Address, Choice, choose_addresses
from .candidates import Candidate, find_candidates
from .clouds import TABLES
from .facts import forwarded_ports
from .joins import Findings, Joiner
from .table import Paths, Table, first_text, values


class Machine(NamedTuple):
    """One machine, with what joins add to it and without secret tags."""

    resource: Resource
    """For a member of a group, this has the group's address and the member's attributes."""
    table: Table
    member: str
    """What tells apart the machines that one resource holds. It is empty for an ordinary machine."""
    id: str
    name: str
    """The `Name` tag, or else the provider's name."""
    provider_name: str
    addresses: dict[str, Address]
    """The best address of each kind."""
    every_address: set[str]
    stale_addresses: set[str]
    """The addresses that the state still records and the machine no longer has."""
    shared_addresses: dict[str, list[str]]
    """For each best address that may lead to another machine, the resource addresses of those other machines."""
    ports: dict[str, int]
    """The port for SSH at each of its addresses that is a forwarder's."""
    awaited_public_ip: str
    """The resource that gives it a public address which the state does not hold, or empty text."""
    tags: dict[str, str]
    tag_list: list[str]
    category_tags: list[str]
    """vSphere's tags as `category:name`. A category may hold several of a machine's tags, so they fit no map."""
    hidden_tags: list[str]
    """The keys of the tags that were left out because they look like secrets."""
    zone: str
    user: str
    corrections: dict[str, Any]
    """The attributes whose value a join changes."""

    def address(self, kind: str) -> Address | None:
        """Return what a connection is given for one of `CONNECT_KINDS`, or None if the machine has no such thing."""
        if kind not in ("name", "id"):
            return self.addresses.get(kind)
        value = self.id if kind == "id" else self.provider_name or self.name
        return Address(value, self.resource) if value else None


def find_machines(
    state: State,
    tables: Mapping[str, Table] = TABLES,
    *,
    include_sensitive: bool = False,
    named_tags: Collection[str] = (),
    skipped: Callable[[Resource], None] = lambda resource: None,
) -> list[Machine]:
    """Return the machines in the order of the state.

    `named_tags` are keys that the user asked for, which are kept although they look like secrets. `skipped` is called
    with each resource that a table's `skip_if` rules out.
    """

    def readable(resource: Resource) -> dict[str, Any]:
        return unmarked_attributes(resource) if resource.sensitive and not include_sensitive else resource.attributes

    candidates = []
    for candidate in find_candidates(state, tables, readable):
        if values(candidate.resource.attributes, candidate.table.skip_if):
            skipped(candidate.resource)
        else:
            candidates.append(candidate)
    joiner = Joiner(state.resources, readable)
    every_finding = [joiner.follow(candidate.resource, candidate.table) for candidate in candidates]
    choices = choose_addresses(candidates, every_finding)
    machines = [
        _machine(candidate, readable(candidate.resource), findings, choice)
        for candidate, findings, choice in zip(candidates, every_finding, choices, strict=True)
    ]
    return machines if include_sensitive else [_without_secret_tags(machine, named_tags) for machine in machines]


def _machine(candidate: Candidate, attributes: dict[str, Any], findings: Findings, choice: Choice) -> Machine:
    resource, table = candidate.resource, candidate.table
    joined_tags = {key: value for report in findings.reports if report.rank for key, value in report.tags.items()}
    own_tags = next(report.tags for report in findings.reports if not report.rank)
    tags = {key: value for key, value in (own_tags | joined_tags).items() if value is not None}

    corrections = dict(findings.newer)
    if choice.stale or len(findings.reports) > 1:
        corrections |= _corrected_addresses(attributes, table, choice)
        corrections |= _corrected_tags(resource, table, joined_tags)
    expecting = [report.resource.address for report in findings.reports if report.expects_public_ip]
    return Machine(
        resource=resource,
        table=table,
        member=candidate.member,
        id=candidate.id,
        name=tags.get("Name") or candidate.name,
        provider_name=candidate.name,
        addresses=choice.best,
        every_address=choice.current,
        stale_addresses=choice.stale,
        shared_addresses=choice.shared,
        ports=forwarded_ports(attributes, table),
        awaited_public_ip=expecting[-1] if expecting and "public_ip" not in choice.best else "",
        tags=tags,
        tag_list=sorted({tag for report in findings.reports for tag in report.tag_list if tag}),
        category_tags=sorted(findings.newer.get("category_tags", ())),
        hidden_tags=[],
        zone=first_text(attributes, table.zone),
        user=first_text(attributes | findings.newer if findings.newer else attributes, table.user),
        corrections=corrections,
    )


def _without_secret_tags(machine: Machine, named: Collection[str]) -> Machine:
    hidden = [key for key, value in machine.tags.items() if is_secret(key, value) and key not in named]
    entries = [
        tag
        for tag in (*machine.tag_list, *machine.category_tags)
        if is_secret_entry(tag) and tag.partition(":")[0] not in named
    ]
    if not hidden and not entries:
        return machine
    # A vSphere tag is in both lists, and only the one with its category shows that it is a secret.
    entries += [tag.partition(":")[2] for tag in entries if tag in machine.category_tags]
    return machine._replace(
        name=machine.provider_name if "Name" in hidden else machine.name,
        tags={key: value for key, value in machine.tags.items() if key not in hidden},
        tag_list=[tag for tag in machine.tag_list if tag not in entries],
        category_tags=[tag for tag in machine.category_tags if tag not in entries],
        hidden_tags=hidden,
    )


def _corrected_addresses(attributes: dict[str, Any], table: Table, choice: Choice) -> dict[str, str]:
    corrections = {}
    for kind in ("public_ip", "public_dns", "private_ip"):
        name = next(iter(_whole_attributes(getattr(table, kind))), "")
        if kind in choice.best and name and attributes.get(name) != choice.best[kind].value:
            corrections[name] = choice.best[kind].value
        elif to_text(attributes.get(name)) in choice.stale:
            corrections[name] = ""
    return corrections


def _corrected_tags(resource: Resource, table: Table, joined: dict[str, str | None]) -> dict[str, dict[str, Any]]:
    """Add the joined tags to the tag maps. A marked one is removed, because a refresh copies it there unmarked."""
    maps = {name: resource.attributes.get(name) or {} for name in _whole_attributes(table.tags) if joined}
    return {
        name: {key: value for key, value in (tags | joined).items() if value is not None}
        for name, tags in maps.items()
        if isinstance(tags, dict)
    }


def _whole_attributes(paths: Paths) -> list[str]:
    """Return those of the paths that are just the name of an attribute."""
    every = paths if isinstance(paths, list) else [paths]
    return [path for path in every if isinstance(path, str) and path.isidentifier()]
