# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which variables and data sources an argument gets its value from, judged by the references alone."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .._hcl.blocks import Block
from .._hcl.expressions import Access, Expression, Literal, Name
from .modules import Module


class Place(NamedTuple):
    """An expression, with the module and the block that give its names their meaning."""

    module: Module
    block: Block | None
    expression: Expression | None


def inputs_behind(start: Place) -> set[str]:
    """Return the root module's variables and the data sources that an expression refers to, even through other values.

    Each is named by its address without keys: `var.size`, `module.app.data.external.count`.
    """
    found: set[str] = set()
    waiting, seen = [start], set[tuple[Module, int]]()
    while waiting:
        place = waiting.pop()
        if not place.expression or (place.module, id(place.expression)) in seen:
            continue
        seen.add((place.module, id(place.expression)))
        for names in _references(place.expression):
            if names[0] == "data" or (names[0] == "var" and not place.module.parent):
                found.add(".".join([*(f"module.{name}" for name in place.module.names), *names]))
            waiting += _definitions(place, names)
    return found


def _references(expression: Expression) -> Iterator[tuple[str, ...]]:
    """Yield the names that start each reference, such as `local` and `size`. A data source has three."""
    for part in expression.walk():
        match part:
            case Access(target=Access(target=Name(name="data"), key=Literal(value=kind)), key=Literal(value=name)):
                yield "data", str(kind), str(name)
            case Access(target=Name(name=first), key=Literal(value=second)) if first != "data":
                yield first, str(second)


def _definitions(place: Place, names: tuple[str, ...]) -> list[Place]:
    """Return where a reference gets its value. Any argument of a module or a resource may reach any of its results."""
    module = place.module
    match names:
        case "var", name if module.parent and module.call:
            return [Place(module.parent, module.call, module.call.get(name))]
        case "local", name:
            return [Place(module, None, module.local(name))]
        case "each", "value" if place.block:
            return [place._replace(expression=place.block.get("for_each"))]
    block = module.files.find(*names) if names[0] in ("module", "data") else module.files.find("resource", *names)
    places = [Place(module, block, argument) for argument in block.arguments.values()] if block else []
    if names[0] == "module" and (child := module.child(names[1])):
        places += [Place(child, None, child.output(name)) for name in child.files.names("output")]
    return places
