# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds and shapes the results of the `resource` lookup."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .._common.errors import HandoffError, listing, suggest
from .._inventory.model import Host
from .._sources.source import Source
from .._state.model import Resource
from .._state.patterns import parse_pattern
from .attribute import NoAttribute, read_attribute
from .index import StateIndex
from .related import related_resources

NO_DEFAULT = object()
"""Stands for a `default` option that is not given, since null is a value like any other."""


class ResourceQuery(NamedTuple):
    """The options of one call of the lookup."""

    attribute: str = ""
    default: Any = NO_DEFAULT
    by: str | None = None
    details: bool = False
    include_sensitive: bool = False
    related_to: Host | str | None = None
    """A host of the inventory, or a resource's address."""


def find_resources(terms: Sequence[str], query: ResourceQuery, indexes: Mapping[Source, StateIndex]) -> list[Any]:
    """Return one item for each instance that a term matches, or with `by` one map of them."""
    if not terms:
        raise HandoffError("No resource is named. Give an address, such as aws_instance.web, as a term.")
    matches = _matches(terms, query, indexes)
    if query.by and (any(matches) or query.default is NO_DEFAULT):
        return [_by_label([resource for found in matches for resource in found], query.by, query)]
    items = []
    for found in matches:
        items += [_item(resource, query) for resource in found]
        if not found and query.default is not NO_DEFAULT and query.default != []:
            items.append(query.default)
    return items


def _matches(terms: Sequence[str], query: ResourceQuery, indexes: Mapping[Source, StateIndex]) -> list[list[Resource]]:
    """Return the instances of each term. An empty list marks a place for the default."""
    patterns = {term: parse_pattern(term) for term in terms}
    related = None if query.related_to is None else related_resources(query.related_to, indexes)
    matches: dict[str, list[Resource]] = {term: [] for term in terms}
    in_state = set()
    for source, index in indexes.items():
        for term, pattern in patterns.items():
            if any(index.matches(term)):
                in_state.add(term)
            for resource in pattern.select(index.matches(term) if related is None else related.get(source, ())):
                matches[term].append(index.corrected(resource, include_sensitive=query.include_sensitive))
    expected = [term for term in terms if matches[term] or not patterns[term].is_wild]
    # That a machine has no disk is an answer. That the whole state has none is more likely a misspelt term.
    expected = expected or [term for term in terms if term in in_state][:1] or list(terms[:1])
    if query.default is NO_DEFAULT and (absent := [term for term in expected if term not in in_state]):
        known = {address for index in indexes.values() for address in index.addresses}
        raise HandoffError(
            f"Nothing matches {absent[0]} in {listing(source.origin for source in indexes)}. "
            f"{suggest(absent[0], known)} Give default if it may be absent."
        )
    return [matches[term] for term in expected]


def _item(resource: Resource, query: ResourceQuery) -> Any:
    try:
        value = read_attribute(resource, query.attribute, include_sensitive=query.include_sensitive)
    except NoAttribute:
        if query.default is NO_DEFAULT:
            raise
        value = query.default
    if not query.details:
        return value
    identity = {field: getattr(resource, field) for field in ("address", "module", "type", "name", "key")}
    return identity | {"value" if query.attribute else "attributes": value}


def _by_label(resources: list[Resource], by: str, query: ResourceQuery) -> dict[Any, Any]:
    labelled: dict[Any, Resource] = {}
    for resource in resources:
        if (label := getattr(resource, by)) is None:
            raise HandoffError(f"{resource.address} has neither count nor for_each, so no key. Use by='address'.")
        if (other := labelled.setdefault(label, resource)) != resource:
            fix = "Read one state at a time" if other.address == resource.address else "Use by='address'"
            raise HandoffError(f"{other.address} and {resource.address} have the same {by}. {fix}.")
    return {label: _item(resource, query) for label, resource in labelled.items()}
