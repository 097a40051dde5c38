# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the operators and the brackets of the language do to values."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction

from .._common.errors import suggest
from .conversion import convert, to_bool, to_number, to_string
from .errors import Invalid
from .numbers import divide, remainder, rounded, whole
from .types import ANY, unify
from .values import Set, Value, describe, equal, mark, type_of, unmark, unmark_deeply

_ON_NUMBERS: dict[str, Callable[[Fraction, Fraction], Value]] = {
    "+": lambda left, right: rounded(left + right),
    "-": lambda left, right: rounded(left - right),
    "*": lambda left, right: rounded(left * right),
    "/": divide,
    "%": remainder,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def unary(sign: str, operand: Value) -> Value:
    value, sensitive = unmark(operand)
    if sign == "-":
        return mark(-to_number(value), sensitive)
    return mark(to_bool(value) if sign == "!!" else not to_bool(value), sensitive)


def binary(sign: str, left: Value, right: Value, *, legacy: bool = False) -> Value:
    """Apply any operator with two operands but `&&` and `||`, which need not evaluate both."""
    (left, right), sensitive = unmark_deeply((left, right))
    if sign in ("==", "!="):
        same = equal(left, right) or (legacy and (_spells(left, right) or _spells(right, left)))
        return mark(same == (sign == "=="), sensitive)
    return mark(_ON_NUMBERS[sign](to_number(left), to_number(right)), sensitive)


def _spells(text: Value, value: Value) -> bool:
    """Tell whether a string is a way to write a number or a bool, which Terraform 0.11 counts as equal to it."""
    try:
        return isinstance(text, str) and isinstance(value, bool | Fraction) and convert(text, type_of(value)) == value
    except Invalid:
        return False


def choose(chosen: Value, other: Value) -> Value:
    """Return one arm of a conditional, converted to the type that it shares with the other."""
    if type_of(other) == ANY:
        return chosen
    shared = type_of(other) if type_of(chosen) == ANY else unify([type_of(chosen), type_of(other)])
    if shared is None:
        kinds = f"{describe(chosen)} and {describe(other)}"
        raise Invalid(f"The two results of a condition must have the same type, but are {kinds} that do not agree.")
    return convert(chosen, shared)


def access(target: Value, key: Value, *, written: bool = False, legacy: bool = False) -> Value:
    """Return `target[key]`. A message names the key only if it is `written` in the expression."""
    (target, secret_target), (key, secret_key) = unmark(target), unmark(key)
    if isinstance(target, Mapping):
        name = to_string(key)
        if legacy and name == "0" and name not in target:
            return mark(target, secret_target or secret_key)
        if name not in target:
            known = "" if secret_target or not target else f" {suggest(name if written else '', target)}"
            raise Invalid(f"There is no attribute or key {repr(name) if written else 'of this name'}.{known}")
        return mark(target[name], secret_target or secret_key)
    if isinstance(target, Set):
        raise Invalid("A set has no keys or positions. Use a for expression, or tolist().")
    if not isinstance(target, tuple):
        raise Invalid(f"The value is {describe(target)}, which has no attributes or elements.")
    if written and isinstance(key, str) and key[:1].isalpha():
        raise Invalid(f"A list has no attribute {key!r}. Choose one element with [0], or all with [*].")
    index = whole(to_number(key))
    if not 0 <= index < len(target):
        size = "" if secret_target else f", which has {len(target)} elements"
        raise Invalid(f"The index is outside the list{size}.")
    return mark(target[index], secret_target or secret_key)
