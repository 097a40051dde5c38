# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's conversions. A set is a sorted list here. A value that does not fit is a `ValueError`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from .._common.text import to_text

Number = int | float


def to_string(value: Any) -> str:
    if isinstance(value, str | int | float):
        return to_text(value, plain_numbers=True)
    raise ValueError("a string is required")


def to_number(value: Any) -> Number:
    try:
        number = Decimal(str(value))
    except InvalidOperation:
        raise ValueError("a number is required") from None
    return int(number) if number == int(number) else float(number)


def to_bool(value: Any) -> bool:
    if to_string(value) not in ("true", "false", "1", "0"):
        raise ValueError("a bool is required")
    return to_string(value) in ("true", "1")


def to_list(value: Any) -> list[Any]:
    if isinstance(value, str | Mapping) or not isinstance(value, Iterable):
        raise ValueError("a list is required")
    return list(value)


def to_set(value: Any) -> list[Any]:
    items = distinct(unify(to_list(value)))
    return items if any(is_collection(item) or item is None for item in items) else sorted(items)


def to_map(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("a map is required")
    return dict(sorted((to_string(key), item) for key, item in value.items()))


def is_collection(value: Any) -> bool:
    return isinstance(value, list | tuple | Mapping)


def distinct(items: list[Any]) -> list[Any]:
    return [item for index, item in enumerate(items) if item not in items[:index]]


def unify(items: Iterable[Any]) -> list[Any]:
    """Where one of several values is a string, the numbers and booleans become strings too."""
    items = list(items)
    if any(isinstance(item, str) for item in items):
        return [to_string(item) if isinstance(item, int | float) else item for item in items]
    return items


def unify_map(members: Mapping[str, Any]) -> dict[str, Any]:
    return dict(zip(members, unify(members.values()), strict=True))


_PLAIN = {"string": to_string, "number": to_number, "bool": to_bool, "list": to_list, "set": to_set, "map": to_map}


def convert(value: Any, wanted: Any) -> Any:
    """`wanted` is a type as data: `string`, `[list, T]`, `[set, T]`, `[map, T]` or `[object, {name: T}, defaults]`."""
    if value is None or wanted == "any":
        return value
    match wanted:
        case ["object", fields, defaults]:
            given = {**defaults, **{name: item for name, item in to_map(value).items() if item is not None}}
            return {name: convert(given.get(name), field) for name, field in fields.items()}
        case ["map", item_type]:
            return unify_map({key: convert(item, item_type) for key, item in to_map(value).items()})
        case [collection, item_type]:
            return _PLAIN[collection](unify(convert(item, item_type) for item in to_list(value)))
    return _PLAIN[wanted](value)
