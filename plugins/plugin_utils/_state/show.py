# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The output of `terraform show -json`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .addresses import format_key, parse_address
from .model import Location, Resource, State, read_outputs


def read_show(document: dict[str, Any]) -> State:
    values = document.get("values") or {}
    return State(list(_resources(values.get("root_module") or {})), read_outputs(values.get("outputs")))


def _resources(module: dict[str, Any]) -> Iterator[Resource]:
    for record in module.get("resources") or []:
        if not record.get("deposed_key"):
            yield _resource(record, module.get("address"))
    for child in module.get("child_modules") or []:
        yield from _resources(child)


def _resource(record: dict[str, Any], module: str | None) -> Resource:
    # In Terraform 0.12 a record's address lacks the module and the key, so the other fields come first.
    *parents, kind, name = parse_address(record["address"])
    is_data = len(parents) % 2 == 1
    steps = parents[:-1] if is_data else parents
    return Resource(
        module=str(module or ".".join(step.name + format_key(step.key) for step in steps)),
        managed=not is_data and record.get("mode") != "data",
        type=kind.name,
        name=name.name,
        key=record.get("index", name.key),
        attributes=dict(record.get("values") or {}),
        sensitive=tuple(_marked(record.get("sensitive_values"), ())),
        tainted=bool(record.get("tainted")),
    )


def _marked(marks: Any, location: Location) -> Iterator[Location]:
    """Yield the location of each `true` in `sensitive_values`, which mirrors the attributes."""
    if marks is True:
        yield location
    elif isinstance(marks, dict | list):
        for step, child in marks.items() if isinstance(marks, dict) else enumerate(marks):
            if child:
                yield from _marked(child, (*location, step))
