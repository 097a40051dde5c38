# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`format` and `formatlist`."""

from __future__ import annotations

import re
from decimal import Context, Decimal
from fractions import Fraction
from typing import NamedTuple

from ..conversion import to_bool, to_number, to_string
from ..errors import Invalid
from ..limits import check_characters
from ..numbers import shortest, whole
from ..types import ANY, STRING
from ..values import List, Value, normalized
from .function import Function
from .json_text import encode_json
from .strings import characters

_VERB = re.compile(
    r"%(?:%|(?P<flags>[-+ 0#]*)(?P<width>[0-9]*)(?:\.(?P<precision>[0-9]*))?"
    r"(?:\[(?P<index>[1-9][0-9]*)\])?(?P<letter>.?))"
)
_EXACT = Context(prec=6000)
"""Enough digits to write any number in full."""


class Verb(NamedTuple):
    """One `%...` of a format string."""

    letter: str
    flags: str
    width: int
    precision: int | None


def _format(pattern: str, *values: Value) -> str:
    position = highest = size = 0

    def fill(match: re.Match[str]) -> str:
        nonlocal position, highest, size
        if match[0] == "%%":
            return "%"
        position = int(match["index"] or position + 1)
        highest = max(highest, position)
        if position > len(values):
            raise Invalid("The format has more verbs than there are values.")
        precision = None if match["precision"] is None else int(match["precision"] or 0)
        verb = Verb(match["letter"], match["flags"], int(match["width"] or 0), precision)
        check_characters(size + verb.width + (precision or 0))
        text = _format_value(values[position - 1], verb)
        size += len(text)
        return text

    text = _VERB.sub(fill, pattern)
    if highest < len(values):
        raise Invalid("There are more values than the format uses.")
    return text


def _format_value(value: Value, verb: Verb) -> str:
    match verb.letter:
        case "v" if "#" in verb.flags or not isinstance(value, str | Fraction):
            return _pad(encode_json(value), verb)
        case "v":
            return _pad(value if isinstance(value, str) else _general(shortest(value), None), verb)
        case "t":
            return to_string(to_bool(value))
        case "s" | "q":
            text = "".join(characters(to_string(value))[: verb.precision]) if verb.precision else to_string(value)
            return _pad(encode_json(text) if verb.letter == "q" else text, verb)
        case "b" | "d" | "o" | "x" | "X":
            return _integer(whole(to_number(value)), verb)
        case "e" | "E" | "f" | "g" | "G":
            return _fraction(to_number(value), verb)
    raise Invalid("The format has an unknown verb. Write %% for a percent sign.")


def _pad(text: str, verb: Verb) -> str:
    padding = ("0" if "0" in verb.flags else " ") * (verb.width - len(characters(text))) if verb.width else ""
    return text + padding if "-" in verb.flags else padding + text


def _sign(negative: bool, verb: Verb) -> str:
    return "-" if negative else "+" if "+" in verb.flags else " " if " " in verb.flags else ""


def _pad_number(sign: str, digits: str, verb: Verb, *, zeros: bool) -> str:
    if "-" in verb.flags:
        return (sign + digits).ljust(verb.width)
    return sign + digits.rjust(verb.width - len(sign), "0") if zeros else (sign + digits).rjust(verb.width)


def _integer(number: int, verb: Verb) -> str:
    if number == 0 and verb.precision == 0:
        return ""
    prefix = {"b": "0b", "o": "0", "x": "0x", "X": "0X"}.get(verb.letter, "") if "#" in verb.flags else ""
    digits = format(abs(number), verb.letter).zfill(verb.precision or 0)
    zeros = "0" in verb.flags and verb.precision is None
    return _pad_number(_sign(number < 0, verb) + prefix, digits, verb, zeros=zeros)


def _fraction(number: Fraction, verb: Verb) -> str:
    exact = _EXACT.divide(abs(number.numerator), number.denominator)
    places = 6 if verb.precision is None else verb.precision
    if verb.letter == "f":
        digits = format(exact, f".{places}f")
    elif verb.letter in "eE":
        digits = _scientific(exact, places)
    elif verb.precision is None:
        digits = _general(shortest(abs(number)), None)
    else:
        digits = _general(exact, verb.precision or 1)
    digits = digits.upper() if verb.letter.isupper() else digits
    return _pad_number(_sign(number < 0, verb), digits, verb, zeros="0" in verb.flags)


def _scientific(number: Decimal, places: int) -> str:
    mantissa, exponent = format(number, f".{places}e").split("e")
    return f"{mantissa}e{int(exponent) if number else 0:+03d}"


def _general(number: Decimal, digits: int | None) -> str:
    """Write a number as `%g` does: with an exponent if it is small, or has more than `digits` or six whole digits."""
    number = (Context(prec=digits) if digits else _EXACT).normalize(number)
    if -4 <= number.adjusted() < (digits or 6):
        return format(number, "f")
    return _scientific(number, len(number.as_tuple().digits) - 1)


def _format_list(pattern: str, *values: Value) -> List:
    lengths = {len(value) for value in values if isinstance(value, tuple)}
    if len(lengths) > 1:
        raise Invalid("All lists must have the same length.")
    texts, size = [], 0
    for index in range(lengths.pop() if lengths else 1):
        row = [value[index] if isinstance(value, tuple) else value for value in values]
        texts.append(normalized(_format(pattern, *row)))
        check_characters(size := size + len(texts[-1]))
    return List(texts, STRING)


FUNCTIONS = {
    "format": Function(_format, [STRING], ANY, nullable=True),
    "formatlist": Function(_format_list, [STRING], ANY, nullable=True),
}
