# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's types, and the rules by which several types become one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Simple:
    """A type with no parts."""

    name: str


@dataclass(frozen=True)
class Collection:
    """A `list`, `set` or `map`, whose elements all have one type."""

    name: str
    element: Type


@dataclass(frozen=True)
class TupleType:
    """A sequence in which each position has its own type."""

    items: tuple[Type, ...]
    name = "tuple"


@dataclass(frozen=True)
class ObjectType:
    """A mapping in which each attribute has its own type."""

    attributes: Mapping[str, Type]
    optional: Mapping[str, object] = field(default_factory=dict, compare=False)
    """In the type of a variable: the default value of each attribute that may be left out."""
    name = "object"


Type = Simple | Collection | TupleType | ObjectType

STRING = Simple("string")
NUMBER = Simple("number")
BOOL = Simple("bool")
ANY = Simple("any")
UNRECORDED = Simple("unrecorded")
"""A type that only the provider knows, such as that of a null in the state. It agrees with every other type."""

PRIMITIVES = (STRING, NUMBER, BOOL)
_PREFERENCE = ("string", "number", "bool", "list", "set", "tuple", "map", "object", "any")


def list_of(element: Type) -> Collection:
    return Collection("list", element)


def set_of(element: Type) -> Collection:
    return Collection("set", element)


def map_of(element: Type) -> Collection:
    return Collection("map", element)


def parts(of: Type) -> list[Type]:
    """Return the types directly inside a type. Those of an object are in the order of their names."""
    match of:
        case Collection():
            return [of.element]
        case TupleType():
            return list(of.items)
        case ObjectType():
            return [of.attributes[name] for name in sorted(of.attributes)]
    return []


def is_open(of: Type) -> bool:
    """Tell whether a type has `any` somewhere inside."""
    return of == ANY or any(map(is_open, parts(of)))


def agree(first: Type, second: Type) -> bool:
    """Tell whether two types are the same, as far as they are recorded."""
    if first == second or UNRECORDED in (first, second):
        return True
    return _shape(first) == _shape(second) and all(map(agree, parts(first), parts(second)))


def is_convertible(given: Type, wanted: Type) -> bool:
    """Tell whether some values of one type can be converted to another."""
    if given == wanted or given in (ANY, UNRECORDED) or wanted in (ANY, UNRECORDED):
        return True
    match given, wanted:
        case Simple(), Simple():
            return STRING in (given, wanted)
        case _, Collection() if given.name in _sources(wanted):
            if wanted.element == ANY:
                return not parts(given) or unify(parts(given)) is not None
            return all(is_convertible(part, wanted.element) for part in parts(given))
        case TupleType(), TupleType():
            return _shape(given) == _shape(wanted) and all(map(is_convertible, given.items, wanted.items))
        case ObjectType(), ObjectType():
            return all(
                is_convertible(given.attributes[name], part) if name in given.attributes else name in wanted.optional
                for name, part in wanted.attributes.items()
            )
        case Collection(name="map"), ObjectType():
            return all(is_convertible(given.element, part) for part in parts(wanted))
    return False


def unify(candidates: Sequence[Type]) -> Type | None:
    """Return the type to which all the others convert, or None. There must be at least one."""
    types = [each for each in candidates if each != UNRECORDED]
    if not types:
        return UNRECORDED
    if all(each == types[0] for each in types):
        return types[0]
    names = {each.name for each in types}
    for family in ({"list", "tuple"}, {"map", "object"}, {"set"}):
        if names - {"any"} <= family:
            return ANY if "any" in names else _unify_family(types)
    by_preference = sorted(types, key=lambda each: (_PREFERENCE.index(each.name), parts(each) != [STRING]))
    return next((wanted for wanted in by_preference if all(is_convertible(each, wanted) for each in types)), None)


def _unify_family(types: list[Type]) -> Type | None:
    first = types[0]
    if not isinstance(first, Collection) and all(_shape(each) == _shape(first) for each in types):
        columns = [unify(column) for column in zip(*map(parts, types), strict=True)]
        unified = [column for column in columns if column]
        if len(unified) < len(columns):
            return None
        if isinstance(first, ObjectType):
            return ObjectType(dict(zip(sorted(first.attributes), unified, strict=True)))
        return TupleType(tuple(unified))
    element = unify([part for each in types for part in parts(each)])
    name = {"tuple": "list", "object": "map"}.get(first.name, first.name)
    return Collection(name, element) if element else None


def _shape(of: Type) -> object:
    return of.name, sorted(of.attributes) if isinstance(of, ObjectType) else len(parts(of))


def _sources(wanted: Collection) -> tuple[str, ...]:
    return ("map", "object") if wanted.name == "map" else ("list", "set", "tuple")
