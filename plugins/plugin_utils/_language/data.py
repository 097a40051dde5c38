# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Between Terraform's values and plain Python data, as JSON, YAML and Ansible have it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import date
from fractions import Fraction
from typing import Any

from .conversion import to_string
from .errors import Invalid
from .numbers import from_float, rounded, shortest
from .values import NULL, Null, Value, normalized


def from_data(data: Any, *, null: Null = NULL) -> Value:
    """Return plain data as a value, in which a list is a tuple and a dictionary an object."""
    match data:
        case str():
            # Joining leaves a plain string in place of one of Ansible's subclasses.
            is_plain = type(data) is str  # pylint: disable=unidiomatic-typecheck
            return normalized(data if is_plain else "".join(iter(data)))
        case None:
            return null
        case bool() | Fraction():
            return data
        case int():
            return rounded(Fraction(data))
        case float():
            return from_float(data)
        case date():
            return data.isoformat()
        case Mapping():
            return {to_string(from_data(key)): from_data(item, null=null) for key, item in data.items()}
        case Iterable():
            return tuple(from_data(item, null=null) for item in data)
    raise Invalid(f"A value of the Python type {type(data).__name__} has no meaning in Terraform.")


def to_data(value: Value) -> Any:
    """Return a value without marks as plain data. A number is an `int` if it is whole, and else the nearest `float`."""
    match value:
        case str() | bool():
            return value
        case Null():
            return None
        case tuple():
            return [to_data(item) for item in value]
        case Mapping():
            return {key: to_data(value[key]) for key in sorted(value)}
    return int(shortest(value)) if value.denominator == 1 else float(value)
