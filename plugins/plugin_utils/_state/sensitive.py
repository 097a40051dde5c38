# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Leaves out the values that Terraform marked as sensitive."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from .model import Location, Resource

# Terraform's marks do not follow a value that the provider copies to another attribute.
_COPIES = {
    "input": ("output",),
    "labels": ("terraform_labels", "effective_labels"),
    "metadata": ("all_metadata",),
    "tags": ("tags_all", "all_tags"),
}


def unmarked_attributes(resource: Resource) -> dict[str, Any]:
    """Return a resource's attributes without the values that are marked as sensitive."""
    return without(resource.attributes, marked_locations(resource))


def without(attributes: dict[str, Any], locations: Iterable[Location]) -> dict[str, Any]:
    """Leave out the values at some locations. An element of a list becomes null, so that positions hold."""
    for location in locations:
        attributes = _without(attributes, location) or {}
    return attributes


def marked_locations(resource: Resource) -> Iterator[Location]:
    """Yield each location that Terraform marked, and each to which a provider copies a marked value."""
    for location in resource.sensitive:
        yield location
        name = str(location[0]) if location else ""
        original = resource.attributes.get(name)
        for copy in _COPIES.get(name, ()):
            if not isinstance(original, dict):
                yield (copy,)
            elif location[1:]:
                yield (copy, *location[1:])
            else:
                yield from ((copy, key) for key in original)


def _without(value: Any, location: Location) -> Any:
    if not location:
        return None
    step, rest = location[0], location[1:]
    if isinstance(value, dict):
        return {
            key: _without(item, rest) if key == step else item for key, item in value.items() if rest or key != step
        }
    if isinstance(value, list):
        return [_without(item, rest) if position == step else item for position, item in enumerate(value)]
    return value
