# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions on maps and objects."""

from __future__ import annotations

from collections.abc import Mapping

from ..conversion import convert, to_string
from ..errors import Invalid
from ..types import ANY, PRIMITIVES, STRING, UNRECORDED, Collection, agree, list_of, map_of
from ..values import List, Map, Null, Value, describe, entries, is_ordered, mark, type_of, unmark, unmark_deeply
from .function import Function, Marks


def _mapping(value: Value) -> Mapping[str, Value]:
    if not isinstance(value, Mapping):
        raise Invalid(f"A map or object is required, not {describe(value)}.")
    return value


def _keys(members: Value) -> Value:
    keys = sorted(_mapping(members))
    return List(keys, STRING) if isinstance(members, Map) else tuple(keys)


def _values(members: Value) -> Value:
    values = [value for _, value in entries(_mapping(members))]
    return List(values, members.element) if isinstance(members, Map) else tuple(values)


def _lookup(members: Value, key: Value, *default: Value) -> Value:
    (members, secret_members), (key, secret_key) = unmark(members), unmark(key)
    if len(default) > 1:
        raise Invalid("It takes a map, a key, and at most one default.")
    if default and isinstance(members, Map):
        default = (convert(default[0], members.element),)
    if key not in _mapping(members) and not default:
        raise Invalid("The key is not in the map, and no default is given.")
    return mark(members[key] if key in members else default[0], secret_members or secret_key)


def _merge(*arguments: Value) -> Value:
    maps = [_mapping(each) for each in arguments if not isinstance(each, Null) or each.type in PRIMITIVES]
    merged = {key: value for members in maps for key, value in members.items()}
    if not all(isinstance(members, Map) for members in maps):
        return merged
    types = [each for each in map(type_of, arguments) if each != UNRECORDED]
    if types and isinstance(types[0], Collection) and all(agree(each, types[0]) for each in types):
        return Map(merged, types[0].element)
    return merged


def _transpose(members: Map) -> Map:
    groups: dict[str, list[str]] = {}
    for key, items in entries(members):
        for _, item in entries(items):
            groups.setdefault(to_string(item), []).append(key)
    return Map({key: List(items, STRING) for key, items in groups.items()}, list_of(STRING))


def _zip(keys: List, values: Value) -> Value:
    if not is_ordered(values) or len(keys) != len(values):
        raise Invalid("It needs a list of keys, and a list of as many values.")
    names, sensitive = unmark_deeply(keys)
    members = dict(zip(map(to_string, names), values, strict=True))
    return mark(Map(members, values.element) if isinstance(values, List) else members, sensitive)


FUNCTIONS = {
    "keys": Function(_keys, [ANY], marks=Marks.OUTER),
    "lookup": Function(_lookup, [ANY, STRING], ANY, nullable=True, marks=Marks.OWN),
    "merge": Function(_merge, rest=ANY, nullable=True, marks=Marks.OUTER),
    "transpose": Function(_transpose, [map_of(list_of(STRING))]),
    "values": Function(_values, [ANY], marks=Marks.OUTER),
    "zipmap": Function(_zip, [list_of(STRING), ANY], marks=Marks.OUTER),
}
