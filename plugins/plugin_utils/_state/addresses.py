# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Resource addresses, such as `module.db["eu.1"].aws_instance.this[0]`."""

from __future__ import annotations

import json
import re
from typing import NamedTuple

from .._common.errors import HandoffError

Key = int | str

_STEP = r'([\w*-]+)(?:\[(?:([0-9]{1,18})|("(?:[^"\\]|\\.)*")|(\*))\])?(?:\.(?=.)|\Z)'


class AddressPart(NamedTuple):
    """The text between two dots of an address."""

    name: str
    key: Key | None = None
    any_key: bool = False
    """Written `[*]`, which only a pattern has."""


def format_key(key: Key | None) -> str:
    if key is None:
        return ""
    if isinstance(key, int):
        return f"[{key}]"
    # Terraform doubles the start of a template, so that the address can be pasted into a configuration.
    return "[" + json.dumps(key, ensure_ascii=False).replace("${", "$${").replace("%{", "%%{") + "]"


def parse_address(address: str) -> list[AddressPart]:
    """Split an address, or a pattern with `*`, at the dots that are outside its keys."""
    step, steps, position = re.compile(_STEP), list[AddressPart](), 0
    while position < len(address) or not steps:
        if not (match := step.match(address, position)):
            raise HandoffError(f"{address!r} is not a resource address. Write it as `terraform state list` prints it.")
        name, number, quoted, star = match.groups()
        steps.append(AddressPart(name, int(number) if number else _unquote(quoted) if quoted else None, bool(star)))
        position = match.end()
    return steps


def _unquote(quoted: str) -> str:
    try:
        text = re.sub(
            r"\\U([0-9a-fA-F]{8})|\\.", lambda match: chr(int(match[1], 16)) if match[1] else match[0], quoted
        )
        key: str = json.loads(text, strict=False)
    except (ValueError, OverflowError):
        raise HandoffError(f"The key {quoted} has an unknown escape. Write a backslash as two.") from None
    return key.replace("$${", "${").replace("%%{", "%{")


def natural_order(text: str) -> list[tuple[str, int, str]]:
    """Return a sort key that puts `web[2]` before `web[10]`."""
    return [
        (word, len(digits.lstrip("0")), digits.lstrip("0")) for word, digits in re.findall("([^0-9]*)([0-9]*)", text)
    ]
