# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State version 4, written by Terraform 0.12 and later and by OpenTofu."""

from __future__ import annotations

from typing import Any

from .depth import within_depth
from .flatmap import unflatten
from .model import Location, Resource, State, read_outputs

_PRIMITIVES = ("string", "number", "bool", "dynamic")
_COLLECTIONS = ("list", "set", "map", "tuple", "object")


def read_current(document: dict[str, Any]) -> State:
    resources = [
        _resource(record, instance)
        for record in document.get("resources") or []
        for instance in record.get("instances") or []
        if not instance.get("deposed")
    ]
    outputs = read_outputs(document.get("outputs"))
    return State(resources, outputs, str(document.get("lineage") or ""), int(document.get("serial") or 0))


def _resource(record: dict[str, Any], instance: dict[str, Any]) -> Resource:
    attributes: dict[str, Any] = instance.get("attributes") or unflatten(instance.get("attributes_flat") or {})
    types = {}
    for name, value in attributes.items():
        if isinstance(value, dict) and "type" in value and _is_dynamic(value):
            attributes[name], types[name] = within_depth(value["value"]), value["type"]
    return Resource(
        module=str(record.get("module") or ""),
        managed=record.get("mode") != "data",
        type=str(record["type"]),
        name=str(record["name"]),
        key=instance.get("index_key"),
        attributes=attributes,
        sensitive=tuple(map(_location, instance.get("sensitive_attributes") or ())),
        tainted=instance.get("status") == "tainted",
        types=types,
        flat=not instance.get("attributes") and bool(attributes),
    )


def _is_dynamic(value: dict[str, Any]) -> bool:
    """Tell whether this is the wrapper of an attribute that takes any type. Nothing but its shape says so."""
    kind = value["type"]
    is_type = kind in _PRIMITIVES or (isinstance(kind, list) and len(kind) > 1 and kind[0] in _COLLECTIONS)
    return is_type and value.keys() == {"value", "type"}


def _location(path: list[dict[str, Any]]) -> Location:
    steps = [step["value"]["value"] if step["type"] == "index" else step["value"] for step in path]
    # A member of a set is addressed by its own value. Marking the whole set is the safe reading.
    end = next((position for position, step in enumerate(steps) if not isinstance(step, str | int)), len(steps))
    return tuple(steps[:end])
