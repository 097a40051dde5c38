# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions on lists and tuples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction

from ..conversion import common_type, convert, to_string
from ..errors import Invalid
from ..limits import check_items
from ..numbers import rounded, whole
from ..types import ANY, BOOL, NUMBER, PRIMITIVES, STRING, list_of, unify
from ..values import List, Null, Set, Value, describe, distinct, equal, is_ordered, mark, type_of, unmark
from .function import Function, Marks
from .strings import characters

_MAX_RANGE = 1024


def _ordered(value: Value) -> tuple[Value, ...]:
    if not is_ordered(value):
        raise Invalid(f"A list is required, not {describe(value)}.")
    items: tuple[Value, ...] = value
    return items


def _sequence(value: Value) -> tuple[Value, ...]:
    return value if isinstance(value, Set) else _ordered(value)


def _like(original: Value, items: Iterable[Value]) -> Value:
    """Return items of a tuple as a tuple, and those of a list or set as a list."""
    return List(items, original.element) if isinstance(original, List | Set) else tuple(items)


def _chunks(items: List, size: Fraction) -> List:
    if whole(size) < 0:
        raise Invalid("The size must not be negative.")
    step = whole(size) or len(items) or 1
    chunks = [_like(items, items[start : start + step]) for start in range(0, len(items), step)]
    return List(chunks, type_of(items))


def _first_filled(*lists: Value) -> Value:
    # A null list counts as empty. A null without a type is no list.
    given = [items for items in lists if not isinstance(items, Null) or items.type in (ANY, *PRIMITIVES)]
    for items in [_ordered(items) for items in given]:
        if items:
            return items
    raise Invalid("Every list is empty.")


def _concat(*lists: Value) -> Value:
    check_items(sum(len(_ordered(items)) for items in lists))
    shared = unify([type_of(items) for items in lists]) if all(isinstance(items, List) for items in lists) else None
    if not shared:
        return tuple(item for items in lists for item in items)
    converted = [convert(items, shared) for items in lists]
    return _like(converted[0], (item for items in converted for item in items))


def _element(items: Value, index: Fraction) -> Value:
    if not _ordered(items):
        raise Invalid("The list is empty.")
    return items[whole(index) % len(items)]


def _flatten(nested: Value) -> Value:
    leaves: list[Value] = []
    sensitive = False
    pending = list(reversed(_sequence(nested)))
    while pending:
        item = pending.pop()
        inner, secret = unmark(item)
        if isinstance(inner, tuple):
            pending += reversed(inner)
            sensitive = sensitive or secret
        else:
            leaves.append(item)
    return mark(tuple(leaves), sensitive)


def _index(items: Value, wanted: Value) -> int:
    for position, item in enumerate(_ordered(items)):
        if equal(item, wanted):
            return position
    raise Invalid("The item is not in the list.")


def _length(value: Value) -> int:
    if isinstance(value, str):
        return len(characters(value))
    if isinstance(value, tuple | Mapping):
        return len(value)
    raise Invalid(f"A string, list, set or map is required, not {describe(value)}.")


def _match_keys(values: List, keys: List, wanted: List) -> Value:
    shared = common_type([keys, wanted], "The keys and the wanted keys")
    if len(values) != len(keys):
        raise Invalid("There must be as many keys as values.")
    keys, wanted = convert(keys, shared), convert(wanted, shared)
    pairs = zip(values, keys, strict=True)
    return _like(values, (value for value, key in pairs if any(equal(key, each) for each in wanted)))


def _one(items: Value) -> Value:
    if len(_sequence(items)) > 1:
        raise Invalid("The list has more than one element.")
    return items[0] if items else Null(items.element if isinstance(items, List | Set) else ANY)


def _range(*bounds: Fraction) -> List:
    if len(bounds) > 3:
        raise Invalid("It takes one, two or three numbers.")
    number, limit = bounds[:2] if len(bounds) > 1 else (Fraction(0), bounds[0])
    step = bounds[2] if len(bounds) > 2 else Fraction(1 if number <= limit else -1)
    if limit > number if step < 0 else limit < number:
        raise Invalid("The step leads away from the limit.")
    numbers: list[Fraction] = []
    while number > limit if step < 0 else number < limit:
        if len(numbers) == _MAX_RANGE:
            raise Invalid(f"It makes at most {_MAX_RANGE} numbers.")
        numbers.append(number)
        number = rounded(number + step)
    return List(numbers, NUMBER)


def _slice(items: Value, start: Fraction, end: Fraction) -> Value:
    if not 0 <= start <= end <= len(_ordered(items)):
        raise Invalid("The start and the end must lie in the list, in that order.")
    return _like(items, items[whole(start) : whole(end)])


FUNCTIONS = {
    "alltrue": Function(lambda items: all(item is True for item in items), [list_of(BOOL)]),
    "anytrue": Function(lambda items: any(item is True for item in items), [list_of(BOOL)]),
    "chunklist": Function(_chunks, [list_of(ANY), NUMBER], marks=Marks.OUTER),
    "coalescelist": Function(_first_filled, rest=ANY, nullable=True),
    "compact": Function(lambda items: _like(items, (s for s in items if s and isinstance(s, str))), [list_of(STRING)]),
    "concat": Function(_concat, [ANY], ANY, marks=Marks.OUTER),
    "contains": Function(lambda items, wanted: any(equal(item, wanted) for item in _sequence(items)), [ANY, ANY]),
    "distinct": Function(lambda items: _like(items, distinct(items)), [list_of(ANY)]),
    "element": Function(_element, [ANY, NUMBER], marks=Marks.OUTER),
    "flatten": Function(_flatten, [ANY], marks=Marks.OUTER),
    "index": Function(_index, [ANY, ANY]),
    "length": Function(_length, [ANY], marks=Marks.OUTER),
    "matchkeys": Function(_match_keys, [list_of(ANY)] * 3),
    "one": Function(_one, [ANY]),
    "range": Function(_range, [NUMBER], NUMBER),
    "reverse": Function(lambda items: _like(items, reversed(_sequence(items))), [ANY], marks=Marks.OUTER),
    "slice": Function(_slice, [ANY, NUMBER, NUMBER], marks=Marks.OUTER),
    "sort": Function(lambda items: List(sorted(map(to_string, items)), STRING), [list_of(STRING)]),
}
