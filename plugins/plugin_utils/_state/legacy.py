# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State versions 1 to 3, written by Terraform 0.11 and earlier."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from .flatmap import unflatten
from .model import Resource, State, read_outputs

_KEY = r"(?P<data>data\.)?(?P<type>[^.]+)\.(?P<name>[^.]+)(?:\.(?P<index>[0-9]+))?"


def read_legacy(document: dict[str, Any]) -> State:
    state = State([], {}, str(document.get("lineage") or ""), int(document.get("serial") or 0), legacy=True)
    for module in document["modules"] or []:
        names = (module.get("path") or [])[1:]
        state.resources.extend(_resources(".".join(f"module.{name}" for name in names), module.get("resources") or {}))
        if not names:
            state.outputs.update(read_outputs(_wrapped(module.get("outputs") or {})))
    return state


def _resources(module: str, records: dict[str, Any]) -> Iterator[Resource]:
    for key, record in records.items():
        # Version 1 moves a tainted object out of `primary`, into a list.
        instance = record.get("primary")
        if tainted := not instance and bool(record.get("tainted")):
            instance = record["tainted"][0]
        if instance is None or not (match := re.fullmatch(_KEY, key)):
            continue
        yield Resource(
            module=module,
            managed=not match["data"],
            type=match["type"],
            name=match["name"],
            key=int(match["index"]) if match["index"] else None,
            attributes={"id": instance.get("id")} | unflatten(instance.get("attributes") or {}),
            tainted=tainted or bool(instance.get("tainted")),
            flat=True,
        )


def _wrapped(outputs: dict[str, Any]) -> dict[str, Any]:
    """Give the bare values of version 1 the shape that later versions use."""
    return {name: output if isinstance(output, dict) else {"value": output} for name, output in outputs.items()}
