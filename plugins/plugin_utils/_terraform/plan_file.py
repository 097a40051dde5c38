# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options that a plan was made with. Its file records them, and `show -json` leaves them out."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

# Field numbers of the `Plan` message in planfile.proto. Both programs have the first two.
_VARIABLES = 2
_TARGETS = 5
_OPENTOFU_EXCLUDES = 6
_TERRAFORM_APPLY_TIME_VARIABLES = 28

_VARINT, _FIXED_64, _BYTES, _FIXED_32 = 0, 1, 2, 5
# A variable is its type and its value in MessagePack. This is the type `string`, then a length in one of four forms.
_STRING = re.compile(rb'\x92\xc4\x08"string"(?:[\xa0-\xbf]|\xd9.|\xda..|\xdb....)(.*)', re.DOTALL)


class PlanOptions(NamedTuple):
    """The addresses of `-target` and `-exclude`, and the ephemeral variables that Terraform was given."""

    targets: list[str]
    excludes: list[str]
    ephemeral_variables: list[str]


def read_plan_options(path: Path) -> PlanOptions | None:
    """Return what a plan's file records, or None if it is encrypted or only a bookmark to a remote run."""
    if (fields := _plan_fields(path)) is None:
        return None

    def texts(wanted: int) -> list[str]:
        return [value.decode(errors="replace") for number, value in fields if number == wanted]

    return PlanOptions(texts(_TARGETS), texts(_OPENTOFU_EXCLUDES), texts(_TERRAFORM_APPLY_TIME_VARIABLES))


def read_text_variables(path: Path) -> dict[str, str]:
    """Return those of a plan's variables that are strings. `show` cannot tell them if it needs them itself."""
    variables = {}
    for number, entry in _plan_fields(path) or ():
        if number == _VARIABLES:
            (_, name), (_, value) = _byte_fields(entry)
            if string := _STRING.fullmatch(dict(_byte_fields(value)).get(1, b"")):
                variables[name.decode()] = string[1].decode()
    return variables


def _plan_fields(path: Path) -> list[tuple[int, bytes]] | None:
    try:
        with zipfile.ZipFile(path) as archive:
            return list(_byte_fields(archive.read("tfplan")))
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError):
        return None


def _byte_fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the number and the value of each string or nested message in a message of Protocol Buffers."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        number, encoding = divmod(tag, 8)
        if encoding == _VARINT:
            position = _varint(message, position)[1]
        elif encoding == _BYTES:
            length, start = _varint(message, position)
            position = start + length
            yield number, message[start:position]
        else:
            position += {_FIXED_64: 8, _FIXED_32: 4}[encoding]


def _varint(message: bytes, position: int) -> tuple[int, int]:
    """Return the number at a position, and the position after it. Each byte holds 7 bits, the lowest first."""
    value = shift = 0
    while True:
        has_more, bits = divmod(message[position], 128)
        value, shift, position = value | bits << shift, shift + 7, position + 1
        if not has_more:
            return value, position
