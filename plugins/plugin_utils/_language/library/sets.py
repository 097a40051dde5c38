# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions on sets."""

from __future__ import annotations

import itertools
import math

from ..conversion import common_type, convert
from ..errors import Invalid
from ..limits import check_items
from ..types import ANY, TupleType, agree, list_of, set_of
from ..values import List, Set, Value, content, describe, mark, unmark_deeply
from .function import Function, Marks


def _unified(sets: tuple[Set, ...]) -> list[Set]:
    typed = [items for items in sets if items or items.element != ANY]
    shared = common_type(typed or sets, "The elements of all the sets")
    converted = [convert(items, shared) for items in sets]
    if not all(agree(items.element, other.element) for items, other in itertools.pairwise(filter(None, converted))):
        raise Invalid("The elements of all the sets must have the same type.")
    return converted


def _union(*sets: Set) -> Set:
    unified = _unified(sets)
    return Set(itertools.chain(*unified), unified[0].element)


def _intersection(*sets: Set) -> Set:
    first, *others = _unified(sets)
    shared = set(map(content, first)).intersection(*(map(content, other) for other in others))
    return Set((item for item in first if content(item) in shared), first.element)


def _subtract(*sets: Set) -> Set:
    first, second = _unified(sets)
    unwanted = set(map(content, second))
    return Set((item for item in first if content(item) not in unwanted), first.element)


def _product(*collections: Value) -> Value:
    for collection in collections:
        if not isinstance(collection, tuple):
            raise Invalid(f"A list or set is required, not {describe(collection)}.")
    lists = [convert(collection, list_of(ANY)) for collection in collections]
    check_items(math.prod(map(len, lists)) * len(lists))
    rows = List(itertools.product(*lists), TupleType(tuple(items.element for items in lists)))
    if not any(isinstance(collection, Set) for collection in collections):
        return rows
    clear, sensitive = unmark_deeply(rows)
    return mark(Set(clear, rows.element), sensitive)


FUNCTIONS = {
    "setintersection": Function(_intersection, [set_of(ANY)], set_of(ANY)),
    "setproduct": Function(_product, [ANY, ANY], ANY, marks=Marks.OUTER),
    "setsubtract": Function(_subtract, [set_of(ANY), set_of(ANY)]),
    "setunion": Function(_union, [set_of(ANY)], set_of(ANY)),
}
