# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's numbers, which are binary with 512 significant bits. Here each is the `Fraction` of that exact value."""

from __future__ import annotations

import bisect
import math
import re
from decimal import Context, Decimal
from fractions import Fraction

from .errors import Invalid, Unavailable

MAX_EXPONENT = 1000

_BITS = 512
_DIGITS = 160
"""Enough decimal digits to tell any two numbers apart."""
_LARGEST = 10**MAX_EXPONENT
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE](?P<exponent>[-+]?[0-9]+))?")
_OUT_OF_RANGE = f"A number is infinite, or beyond the limits of 1e{MAX_EXPONENT} and 1e-{MAX_EXPONENT}."


def rounded(exact: Fraction) -> Fraction:
    """Return the number that Terraform keeps of an exact result."""
    if exact.denominator == 1 and exact.numerator.bit_length() <= _BITS:
        return exact
    if not Fraction(1, _LARGEST) / 2 < abs(exact) < 2 * _LARGEST:
        raise Unavailable(_OUT_OF_RANGE)
    scale = Fraction(2) ** (_BITS - exact.numerator.bit_length() + exact.denominator.bit_length())
    if abs(exact * scale) >= 1 << _BITS:
        scale /= 2
    return round(exact * scale) / scale


def parse_number(text: str) -> Fraction:
    number = _NUMBER.fullmatch(text)
    if not number and text.lstrip("+-") not in ("inf", "Inf"):
        raise Invalid("A number is required, but the string does not hold one.")
    if not number or len(text) > 3 * MAX_EXPONENT or abs(int(number["exponent"] or 0)) > 4 * MAX_EXPONENT:
        raise Unavailable(_OUT_OF_RANGE)
    return rounded(Fraction(text))


def from_float(number: float) -> Fraction:
    """Return the number that a float is written as, so that 0.1 from JSON equals 0.1 in an expression."""
    if math.isnan(number):
        raise Invalid("The result is not a number.")
    return parse_number(repr(float(number)))


def shortest(number: Fraction) -> Decimal:
    """Return the decimal with the fewest digits that stands for this number and no other."""
    if number.denominator == 1 and number.numerator.bit_length() <= _BITS:
        return Decimal(number.numerator)

    def cut(digits: int) -> Decimal:
        return Context(prec=digits).divide(number.numerator, number.denominator)

    return cut(bisect.bisect(range(_DIGITS), False, lo=1, key=lambda n: rounded(Fraction(cut(n))) == number))


def format_number(number: Fraction) -> str:
    return format(shortest(number), "f")


def whole(number: Fraction) -> int:
    if number.denominator != 1:
        raise Invalid("A whole number is required.")
    return number.numerator


def divide(left: Fraction, right: Fraction) -> Fraction:
    if right:
        return rounded(left / right)
    if left:
        raise Unavailable("A number is divided by zero.")
    raise Invalid("Zero is divided by zero.")


def remainder(left: Fraction, right: Fraction) -> Fraction:
    """Return `left % right`, which has the sign of `left`."""
    return rounded(left - rounded(right * math.trunc(rounded(left / right)))) if right else left
