# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads a type as it is written: in a configuration, such as `list(string)`, or in the JSON of a state."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._hcl.expressions import Call, Expression, Literal, Name, Object, Tuple
from .conversion import convert
from .errors import Invalid
from .types import ANY, BOOL, NUMBER, STRING, Collection, ObjectType, TupleType, Type, list_of, map_of
from .values import NULL, Value

_WORDS: dict[str, Type] = {"string": STRING, "number": NUMBER, "bool": BOOL, "any": ANY}
_VARIABLE_WORDS = _WORDS | {"list": list_of(ANY), "map": map_of(ANY)}


def read_variable_type(expression: Expression, evaluate: Callable[[Expression], Value]) -> Type:
    """Read a variable's `type`, which may also be a bare `list` or `map`."""
    if isinstance(expression, Name) and expression.name in _VARIABLE_WORDS:
        return _VARIABLE_WORDS[expression.name]
    return read_type(expression, evaluate)


def read_type(expression: Expression, evaluate: Callable[[Expression], Value]) -> Type:
    """Read a type. `evaluate` gives the default of an optional attribute."""
    match expression:
        case Name(name=word) if word in _WORDS:
            return _WORDS[word]
        case Call(function="list" | "set" | "map" as name, arguments=[element]):
            return Collection(name, read_type(element, evaluate))
        case Call(function="tuple", arguments=[Tuple(items=items)]):
            return TupleType(tuple(read_type(item, evaluate) for item in items))
        case Call(function="object", arguments=[Object() as attributes]):
            return _read_object(attributes, evaluate)
    raise Invalid("This is not a type, such as string or list(number).")


def _read_object(written: Object, evaluate: Callable[[Expression], Value]) -> ObjectType:
    attributes: dict[str, Type] = {}
    optional: dict[str, Value] = {}
    for key, member in zip(written.keys, written.values, strict=True):
        if not isinstance(key, Literal):
            raise Invalid("The attributes of an object type must have plain names.")
        name = str(key.value)
        match member:
            case Call(function="optional", arguments=[inner, *default]) if len(default) <= 1:
                attributes[name] = read_type(inner, evaluate)
                optional[name] = convert(evaluate(default[0]), attributes[name]) if default else NULL
            case _:
                attributes[name] = read_type(member, evaluate)
    return ObjectType(attributes, optional)


def recorded_type(recorded: Any) -> Type:
    """Read a type in the form that a state gives it, such as `["list", "string"]`."""
    match recorded:
        case ["tuple", list() as items]:
            return TupleType(tuple(map(recorded_type, items)))
        case ["object", dict() as attributes, *_]:
            return ObjectType({name: recorded_type(part) for name, part in attributes.items()})
        case ["list" | "set" | "map" as name, element]:
            return Collection(name, recorded_type(element))
    return _WORDS.get(str(recorded), ANY)
