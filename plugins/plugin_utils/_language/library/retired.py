# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions that Terraform once had, and that old projects still call."""

from __future__ import annotations

from collections.abc import Mapping

from ..conversion import convert, to_string
from ..errors import Invalid
from ..types import ANY, PRIMITIVES, list_of, map_of
from ..values import NULL, List, Map, Null, Set, Value, type_of
from .function import Function, Marks


def _map(*items: Value) -> Value:
    if len(items) % 2:
        raise Invalid("It needs a value for each key.")
    return convert(dict(zip(map(to_string, items[::2]), items[1::2], strict=True)), map_of(ANY))


def _defaults(value: Value, default: Value) -> Value:
    """Fill the nulls of a value. The default for a list, set or map is that of each of its elements."""
    if isinstance(default, Null):
        return value
    match value:
        case Null(type=of) if of in (*PRIMITIVES, ANY):
            return convert(default, of)
        case Null(type=of) if of.name in ("list", "set", "map"):
            return convert({} if of.name == "map" else (), of)
        case List() | Set():
            return convert(tuple(_defaults(item, default) for item in value), type_of(value))
        case Map():
            return convert({key: _defaults(item, default) for key, item in value.items()}, type_of(value))
        case tuple() if isinstance(default, tuple) and len(default) == len(value):
            return tuple(map(_defaults, value, default))
        case Mapping() if isinstance(default, Mapping) and default.keys() <= value.keys():
            return {name: _defaults(item, default.get(name, NULL)) for name, item in value.items()}
        case tuple() | Mapping():
            raise Invalid("The defaults do not have the shape of the value.")
    return value


FUNCTIONS = {
    "defaults": Function(_defaults, [ANY, ANY], nullable=True),
    "list": Function(lambda *items: convert(items, list_of(ANY)), rest=ANY, nullable=True, marks=Marks.OWN),
    "map": Function(_map, rest=ANY, nullable=True),
}
