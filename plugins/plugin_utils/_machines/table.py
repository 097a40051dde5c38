# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The shape of a table: where one resource type keeps the facts about a machine."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._state.paths import parse_path, select


class Derived(NamedTuple):
    """A fact that has to be cut out of the values at `path`."""

    path: str
    convert: Callable[[Any], Any]


Paths = str | Derived | list[str | Derived] | None
"""Attribute paths, best first."""


class Table(NamedTuple):
    name: Paths = "name"
    id: Paths = "id"
    public_ip: Paths = None
    private_ip: Paths = None
    """Also the address of a type that does not tell public from private. Either list may hold IPv6 addresses too."""
    ipv6: Paths = None
    public_dns: Paths = None
    private_dns: Paths = None
    tags: Paths = None
    """Maps, lists of key and value objects, lists of bare tags, or bare tags in one string, split at `,` and `;`."""
    zone: Paths = None
    user: Paths = None
    skip_if: Paths = None
    """Leads somewhere on an instance that is no machine, such as a template."""
    secrets: tuple[str, ...] = ()
    """Attributes and members, at any depth, that hold secrets although their names do not say so."""
    joins: tuple[Join, ...] = ()


class Join(NamedTuple):
    """Resources and data sources, anywhere in the state, that know more about a machine than it does itself."""

    type: str
    on: Mapping[str, Paths]
    """Their path to our paths. Any one match joins."""
    gives: Table = Table()
    """Their addresses and tags, and the joins that lead on from them."""
    wins: bool = False
    """Whether their addresses replace the machine's own, which were recorded earlier."""
    attributes: Mapping[str, str] = {}
    """Our attribute to the path of its newer value."""
    lists: Mapping[str, Paths] = {}
    """A new attribute of ours to the path of what each match adds to it."""
    same: str | None = None
    """An attribute that must agree too, where both have it."""
    within: str = ""
    """The path of the records, in a data source that lists several."""
    releases: Paths = None
    """Leads somewhere when the machine has given up its own public address."""


def values(attributes: Mapping[str, Any], paths: Paths) -> list[Any]:
    """What the paths lead to, without nulls and empty strings."""
    if paths is None:
        return []
    if isinstance(paths, list):
        return [value for path in paths for value in values(attributes, path)]
    if isinstance(paths, Derived):
        return [result for value in values(attributes, paths.path) if (result := paths.convert(value))]
    found = [attributes.get(paths)] if paths.isidentifier() else select(attributes, parse_path(paths))
    return [value for value in found if value is not None and value != ""]


def qualified_name(path: str, *, host: str, domain: str) -> Derived:
    """A DNS name that the object at `path` keeps in two halves."""

    def join(record: Any) -> str | None:
        halves = values(record, [host, domain]) if isinstance(record, dict) else []
        return ".".join(map(str, halves)) if len(halves) == 2 else None

    return Derived(path, join)
