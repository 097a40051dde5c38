# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's values.

A string is a `str`, a bool a `bool`, a number a `Fraction`, a tuple a `tuple`, and an object any `Mapping`. The classes
here are the rest. No value is ever changed.
"""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from typing import Any, Self, TypeAlias

from .errors import Invalid
from .types import ANY, BOOL, NUMBER, STRING, ObjectType, TupleType, Type, agree, list_of, map_of, set_of

Value: TypeAlias = Any

_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Null:
    """A null, which has a type as every value does."""

    type: Type = ANY


NULL = Null()


@dataclass(frozen=True, repr=False)
class Sensitive:
    """A value that Terraform would not show. It can stand at any depth of another value."""

    value: Value


class List(tuple[Value, ...]):
    """A list. Its items already have the type `element`."""

    element: Type

    def __new__(cls, items: Iterable[Value], element: Type) -> Self:
        made = super().__new__(cls, items)
        made.element = element
        return made


class ListOrSet(List):
    """An array in the state, which does not record whether the provider calls it a list or a set."""


class Set(tuple[Value, ...]):
    """A set, in the order in which Terraform goes through it. Its items have the type `element`, and no marks."""

    element: Type

    def __new__(cls, items: Iterable[Value], element: Type) -> Self:
        made = super().__new__(cls, sorted(distinct(items), key=_set_order))
        made.element = element
        return made


class Map(dict[str, Value]):
    """A map. Its values already have the type `element`."""

    def __init__(self, members: Mapping[str, Value], element: Type) -> None:
        super().__init__(members)
        self.element = element


class LazyObject(Mapping[str, Value]):
    """An object whose attributes are worked out when they are first read, such as the outputs of a module."""

    def __init__(self, names: Iterable[str], read: Callable[[str], Value]) -> None:
        self._names = dict.fromkeys(names)
        self._read = read
        self._known: dict[str, Value] = {}

    def __getitem__(self, name: str) -> Value:
        if name not in self._names:
            raise KeyError(name)
        if name not in self._known:
            self._known[name] = self._read(name)
        return self._known[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def normalized(text: str) -> str:
    """Return a string in the Unicode form that Terraform gives every string."""
    return text if text.isascii() else unicodedata.normalize("NFC", _SURROGATE.sub("\ufffd", text))


def type_of(value: Value) -> Type:
    match value:
        case str():
            return STRING
        case bool():
            return BOOL
        case Null():
            return value.type
        case Sensitive():
            return type_of(value.value)
        case List():
            return list_of(value.element)
        case Set():
            return set_of(value.element)
        case Map():
            return map_of(value.element)
        case tuple():
            return TupleType(tuple(map(type_of, value)))
        case Mapping():
            return ObjectType({name: type_of(item) for name, item in value.items()})
    return NUMBER


def describe(value: Value) -> str:
    """Name a value's kind for a message, such as `a list`."""
    value, _ = unmark(value)
    if isinstance(value, Null):
        return "null"
    if isinstance(value, Mapping) and not isinstance(value, Map):
        return "an object"
    return f"a {type_of(value).name}"


def is_ordered(value: Value) -> bool:
    """Tell whether a value is a list or a tuple."""
    return isinstance(value, tuple) and not isinstance(value, Set)


def entries(value: Value) -> list[tuple[Value, Value]]:
    """Return the keys and values of a collection, in the order of a `for` expression."""
    match value:
        case Set():
            return [(item, item) for item in value]
        case tuple():
            return [(Fraction(index), item) for index, item in enumerate(value)]
        case Mapping():
            return [(key, value[key]) for key in sorted(value)]
    raise Invalid(f"A list, set or map is required, not {describe(value)}.")


def mark(value: Value, sensitive: bool = True) -> Value:
    return Sensitive(value) if sensitive and not isinstance(value, Sensitive) else value


def unmark(value: Value) -> tuple[Value, bool]:
    """Return a value without its own mark, and whether it had one. Marks inside it stay."""
    return (value.value, True) if isinstance(value, Sensitive) else (value, False)


def unmark_deeply(value: Value) -> tuple[Value, bool]:
    """Return a value with no mark anywhere, and whether it had any."""
    return (_without_marks(value), True) if has_marks(value) else (value, False)


def has_marks(value: Value) -> bool:
    if isinstance(value, str | Sensitive):
        return isinstance(value, Sensitive)
    if isinstance(value, tuple):
        return any(map(has_marks, value))
    return isinstance(value, Mapping) and any(map(has_marks, value.values()))


def _without_marks(value: Value) -> Value:
    match value:
        case Sensitive():
            return _without_marks(value.value)
        case List():
            return type(value)(map(_without_marks, value), value.element)
        case tuple() if not isinstance(value, Set):
            return tuple(map(_without_marks, value))
        case Mapping():
            members = {key: _without_marks(item) for key, item in value.items()}
            return Map(members, value.element) if isinstance(value, Map) else members
    return value


def equal(left: Value, right: Value) -> bool:
    """Compare two values without marks, as `==` does: nothing is converted, and all nulls are equal."""
    if isinstance(left, Null) or isinstance(right, Null):
        return isinstance(left, Null) and isinstance(right, Null)
    if {type(left), type(right)} == {ListOrSet, Set}:
        left, right = Set(left, left.element), Set(right, right.element)
    return agree(type_of(left), type_of(right)) and content(left) == content(right)


def distinct(items: Iterable[Value]) -> list[Value]:
    """Return the first of each group of equal items. They have one type, and no marks."""
    return list({content(item): item for item in items}.values())


def content(value: Value) -> object:
    """Return something hashable that is the same for equal values of one type."""
    if isinstance(value, tuple):
        return tuple(map(content, value))
    if isinstance(value, Mapping):
        return frozenset((key, content(item)) for key, item in value.items())
    return None if isinstance(value, Null) else value


def _set_order(value: Value) -> tuple[bool, Any]:
    if isinstance(value, Null):
        return True, 0
    return False, _sort_text(value) if isinstance(value, tuple | Mapping) else value


def _sort_text(value: Value) -> str:
    """Return the text by which Terraform orders collections in a set. So `[10]` comes before `[9]`."""
    match value:
        case Null():
            return "~"
        case bool():
            return "T" if value else "F"
        case str():
            return json.dumps(value, ensure_ascii=False)
        case Map():
            return "{" + "".join(f"{_sort_text(key)}:{_sort_text(item)};" for key, item in entries(value)) + "}"
        case tuple() | Mapping():
            opening, closing = "[]" if isinstance(value, List | Set) else "<>"
            return opening + "".join(f"{_sort_text(item)};" for _, item in entries(value)) + closing
    return format(float(Context(prec=10).divide(value.numerator, value.denominator)), ".10g")
