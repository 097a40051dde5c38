# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions on strings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from ..._common.errors import require_library
from ..conversion import to_string
from ..errors import Invalid
from ..limits import check_characters, check_items
from ..numbers import whole
from ..types import NUMBER, STRING, list_of
from ..values import List
from .function import Function

_WORD_START = re.compile(r"(?:\A|(?<=\s)|(?<=[\x00-\x7f])(?<!\w)).", re.DOTALL)
_OUTER_SPACE = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def regex_library() -> Any:
    """Return the `regex` package, which knows Unicode's classes and can stop a search that takes too long."""
    return require_library("regex", "regex", "Evaluating this function")


def characters(text: str) -> Sequence[str]:
    """Return what a reader sees as single characters: a letter with its accents, or an emoji with its modifiers."""
    if text.isascii() and "\r\n" not in text:
        return text
    found: list[str] = regex_library().findall(r"\X", text)
    return found


def _upper(text: str) -> str:
    """Change the case letter by letter as Terraform does, so that ß stays and does not become SS."""
    return text.upper() if text.isascii() else "".join(c.upper() if len(c.upper()) == 1 else c for c in text)


def _lower(text: str) -> str:
    return text.lower() if text.isascii() else "".join(letter.lower()[0] for letter in text)


def _title(text: str) -> str:
    return _WORD_START.sub(lambda first: first[0].title() if len(first[0].title()) == 1 else first[0], text)


def _indent(width: Fraction, text: str) -> str:
    if width < 0:
        raise Invalid("The number of spaces must not be negative.")
    check_characters(whole(width) * (text.count("\n") + 1))
    return text.replace("\n", "\n" + " " * whole(width))


def _join(separator: str, *lists: List) -> str:
    pieces = [to_string(item) for items in lists for item in items]
    check_characters(len(separator) * len(pieces) + sum(map(len, pieces)))
    return separator.join(pieces)


def _split(separator: str, text: str) -> List:
    check_items(text.count(separator))
    return List(text.split(separator) if separator else text, STRING)


def _substring(text: str, offset: Fraction, length: Fraction) -> str:
    rest = characters(text)[whole(offset) :]
    # After a negative offset, Terraform takes a length of zero for no limit too.
    return "".join(rest if whole(length) < 0 or (offset < 0 and not length) else rest[: whole(length)])


FUNCTIONS = {
    "chomp": Function(lambda text: text.rstrip("\r\n"), [STRING]),
    "endswith": Function(str.endswith, [STRING, STRING]),
    "indent": Function(_indent, [NUMBER, STRING]),
    "join": Function(_join, [STRING, list_of(STRING)], list_of(STRING)),
    "lower": Function(_lower, [STRING]),
    "split": Function(_split, [STRING, STRING]),
    "startswith": Function(str.startswith, [STRING, STRING]),
    "strcontains": Function(lambda text, part: part in text, [STRING, STRING]),
    "strrev": Function(lambda text: "".join(reversed(characters(text))), [STRING]),
    "substr": Function(_substring, [STRING, NUMBER, NUMBER]),
    "title": Function(_title, [STRING]),
    "trim": Function(str.strip, [STRING, STRING]),
    "trimprefix": Function(str.removeprefix, [STRING, STRING]),
    "trimspace": Function(lambda text: text.strip(_OUTER_SPACE), [STRING]),
    "trimsuffix": Function(str.removesuffix, [STRING, STRING]),
    "upper": Function(_upper, [STRING]),
}
