# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the value at a user's path in one resource. A secret comes only when the path names it."""

from __future__ import annotations

from typing import Any

from .._common.errors import HandoffError, suggest
from .._machines.secrets import public_attributes
from .._state.model import Resource
from .._state.paths import Every, Path, parse_path, select


class NoAttribute(HandoffError):
    """The path leads nowhere. The lookup's `default` option takes the place of this error."""


def read_attribute(resource: Resource, attribute: str, *, include_sensitive: bool) -> Any:
    """Return one value, or a list if the path has `[]`. The empty path gives all attributes."""
    path = parse_path(attribute)
    found = select(resource.attributes, path)
    if not found:
        _refuse_dead_end(resource, attribute, path)
    if not include_sensitive:
        found = _without_unnamed_secrets(found, resource, path)
    if Every() in path:
        return found
    if len(found) > 1:
        raise HandoffError(
            f"{attribute} matches {len(found)} values in {resource.address}. For a list, write a[][key=value]."
        )
    return found[0] if found else None


def _refuse_dead_end(resource: Resource, attribute: str, path: Path) -> None:
    """Raise an error for a path that found nothing, unless it only went through an empty list with `[]`."""
    length = next(length for length in range(len(path)) if not select(resource.attributes, path[: length + 1]))
    step, parents = path[length], select(resource.attributes, path[:length])
    if isinstance(step, str):
        hint = suggest(step, {key for parent in parents if isinstance(parent, dict) for key in parent})
    elif Every() in path[: length + 1]:
        return
    else:
        hint = "No element has that position or value."
    raise NoAttribute(f"{resource.address} has no attribute {attribute}. {hint} Give default if it may be absent.")


def _without_unnamed_secrets(found: list[Any], resource: Resource, path: Path) -> list[Any]:
    """Remove the secrets inside what was found. A path that ends at a secret's own name or position keeps it."""
    ends_at_name = bool(path) and isinstance(path[-1], str | int)
    if ends_at_name and not any(isinstance(value, dict | list) for value in found):
        return found
    public = select(public_attributes(resource), path)
    if not ends_at_name:
        return public
    if len(public) != len(found):
        return found
    return [value if shown is None else shown for shown, value in zip(public, found, strict=True)]
