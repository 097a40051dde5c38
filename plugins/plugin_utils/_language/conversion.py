# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Converts a value to a type, as Terraform does for arguments, variables and the arms of a conditional."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction

from .errors import Invalid
from .numbers import format_number, parse_number
from .types import (
    ANY,
    BOOL,
    NUMBER,
    STRING,
    UNRECORDED,
    Collection,
    ObjectType,
    TupleType,
    Type,
    agree,
    is_convertible,
    is_open,
    unify,
)
from .values import NULL, List, Map, Null, Sensitive, Set, Value, describe, mark, type_of, unmark_deeply


def to_string(value: Value) -> str:
    match value:
        case str():
            return value
        case bool():
            return "true" if value else "false"
        case Fraction():
            return format_number(value)
    raise _mismatch(value, STRING)


def to_number(value: Value) -> Fraction:
    if isinstance(value, Fraction):
        return value
    if isinstance(value, str):
        return parse_number(value)
    raise _mismatch(value, NUMBER)


def to_bool(value: Value) -> bool:
    if isinstance(value, bool):
        return value
    if not isinstance(value, str):
        raise _mismatch(value, BOOL)
    if value not in ("true", "false", "1", "0"):
        raise Invalid('A bool is required, but the string is neither "true" nor "false".')
    return value in ("true", "1")


_TO_PRIMITIVE = {"string": to_string, "number": to_number, "bool": to_bool}


def convert(value: Value, wanted: Type) -> Value:
    """Return the value as the wanted type. Nulls stay null, and marks stay."""
    if wanted in (ANY, UNRECORDED):
        return value
    match value, wanted:
        case Sensitive(), _:
            return mark(convert(value.value, wanted))
        case Null(), _ if is_convertible(value.type, wanted):
            return Null(_filled(wanted, value.type))
        case Null(), _:
            raise Invalid(f"A null of the type {value.type.name} cannot become {_named(wanted)}.")
        case tuple(), Collection(name="list"):
            return List(*_elements(value, value, wanted))
        case tuple(), Collection(name="set"):
            clear, sensitive = unmark_deeply(value)
            return mark(Set(*_elements(clear, clear, wanted)), sensitive)
        case Mapping(), Collection(name="map"):
            items, element = _elements(value, value.values(), wanted)
            return Map(dict(zip(value, items, strict=True)), element)
        case tuple(), TupleType() if not isinstance(value, List | Set):
            if len(value) != len(wanted.items):
                raise Invalid(f"A tuple of {len(wanted.items)} is required, not one of {len(value)}.")
            return tuple(map(convert, value, wanted.items))
        case Mapping(), ObjectType():
            return {name: _attribute(value, name, wanted) for name in wanted.attributes}
    if wanted.name not in _TO_PRIMITIVE:
        raise _mismatch(value, wanted)
    return _TO_PRIMITIVE[wanted.name](value)


def common_type(values: Iterable[Value], what: str) -> Type:
    """Return the type to which all the values convert. `what` names them for the message."""
    if found := unify([type_of(value) for value in values]):
        return found
    raise Invalid(f"{what} must have the same type.")


def _elements(collection: Value, given: Iterable[Value], wanted: Collection) -> tuple[list[Value], Type]:
    """Return the converted elements of a collection, and their type with each `any` decided."""
    items, element = list(given), wanted.element
    if isinstance(collection, List | Set | Map):
        if element in (ANY, collection.element) and not _has_defaults(element):
            return items, collection.element
        if not is_convertible(collection.element, element):
            raise Invalid(f"The elements of {describe(collection)} cannot become {_named(element)}.")
        if not items:
            return items, _filled(element, collection.element)
    items = [convert(item, element) for item in items]
    if not items or not is_open(element):
        return items, element
    what = f"All elements of {_named(wanted)}"
    element = common_type(items, what)
    items = [convert(item, element) for item in items]
    if is_open(element):
        types = [type_of(item) for item in items]
        # A map, unlike a list, takes a null of no type among collections.
        if wanted.name == "map":
            types = [each for each in types if each != ANY] or types
        if not all(agree(each, types[0]) for each in types):
            raise Invalid(f"{what} must have the same type.")
        element = types[0]
        items = [Null(element) if isinstance(item, Null) else item for item in items]
    return items, element


def _has_defaults(of: Type) -> bool:
    if isinstance(of, ObjectType):
        return bool(of.optional) or any(map(_has_defaults, of.attributes.values()))
    return isinstance(of, Collection) and _has_defaults(of.element)


def _filled(wanted: Type, given: Type) -> Type:
    """Return the wanted type with its `any` replaced by what the given type has there."""
    if isinstance(wanted, Collection) and isinstance(given, Collection):
        return Collection(wanted.name, _filled(wanted.element, given.element))
    return given if wanted == ANY else wanted


def _attribute(members: Mapping[str, Value], name: str, wanted: ObjectType) -> Value:
    value = members.get(name, NULL)
    if name in wanted.optional and isinstance(value, Null):
        value = wanted.optional[name]
    elif name not in members:
        raise Invalid(f"The attribute {name!r} is required.")
    return convert(value, wanted.attributes[name])


def _named(of: Type) -> str:
    return "an object" if isinstance(of, ObjectType) else f"a {of.name}"


def _mismatch(value: Value, wanted: Type) -> Invalid:
    return Invalid(f"{_named(wanted).capitalize()} is required, not {describe(value)}.")
