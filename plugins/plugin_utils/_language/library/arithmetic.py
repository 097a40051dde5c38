# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions on numbers."""

from __future__ import annotations

import math
import string
from fractions import Fraction

from ..conversion import to_number
from ..errors import Invalid, Unavailable
from ..numbers import MAX_EXPONENT, from_float, rounded, whole
from ..types import ANY, NUMBER
from ..values import Value
from .function import Function

_DIGITS = string.digits + string.ascii_lowercase + string.ascii_uppercase
_INFINITE = "The result is infinite."


def _log(number: Fraction, base: Fraction) -> Fraction:
    if number == 0 or (base == 1 and number != 1):
        raise Unavailable(_INFINITE)
    return from_float(math.log(number) / math.log(base)) if base else Fraction(0)


def _pow(number: Fraction, power: Fraction) -> Fraction:
    if number == 0 and power < 0:
        raise Unavailable(_INFINITE)
    try:
        result = math.pow(number, power)
    except OverflowError:
        raise Unavailable(_INFINITE) from None
    return Fraction(result) if result.is_integer() else from_float(result)


def _parse_integer(text: Value, base: Fraction) -> Fraction:
    radix = whole(base)
    if not isinstance(text, str) or not 2 <= radix <= len(_DIGITS):
        raise Invalid("It needs a string, and a base from 2 to 62.")
    digits = text[1:] if text.startswith(("+", "-")) else text
    if len(digits) > 4 * MAX_EXPONENT:
        raise Unavailable(f"A number has more than {4 * MAX_EXPONENT:,} digits, which is the limit.")
    if not digits:
        raise Invalid("The string has no digits.")
    number = 0
    for digit in digits.lower() if radix <= 36 else digits:
        number = number * radix + _DIGITS.index(digit, 0, radix)
    return rounded(Fraction(-number if text.startswith("-") else number))


def _sum(items: Value) -> Fraction:
    if not isinstance(items, tuple) or not items:
        raise Invalid("It needs a list or set of at least one number.")
    total = Fraction(0)
    for item in items:
        total = rounded(total + to_number(item))
    return total


FUNCTIONS = {
    "abs": Function(abs, [NUMBER]),
    "ceil": Function(math.ceil, [NUMBER]),
    "floor": Function(math.floor, [NUMBER]),
    "log": Function(_log, [NUMBER, NUMBER]),
    "max": Function(lambda *numbers: max(numbers), [NUMBER], NUMBER),
    "min": Function(lambda *numbers: min(numbers), [NUMBER], NUMBER),
    "parseint": Function(_parse_integer, [ANY, NUMBER]),
    "pow": Function(_pow, [NUMBER, NUMBER]),
    "signum": Function(lambda number: max(-1, min(whole(number), 1)), [NUMBER]),
    "sum": Function(_sum, [ANY]),
}
