# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The functions on text that take more than a line."""

from __future__ import annotations

import re
from datetime import datetime
from typing import Any

from .documents import encode_json
from .plain import is_collection, to_bool, to_number, to_string

_VERB = re.compile(r"%(?P<flags>[-+ 0#]*)(?P<width>\d*)(?:\.(?P<precision>\d+))?(?:\[(?P<index>\d+)\])?(?P<verb>.)")
_GROUP = re.compile(r"\$(?:(\$)|(\w+)|\{(\w+)\})", re.ASCII)
_DATE_FIELDS = {"YYYY": "Y", "YY": "y", "MMMM": "B", "MMM": "b", "MM": "m", "DD": "d", "EEEE": "A", "EEE": "a"}
_TIME_FIELDS = {"hh": "H", "HH": "I", "AA": "p", "mm": "M", "ss": "S"}
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r"\t ",
    "digit": "0-9",
    "lower": "a-z",
    "space": r"\s",
    "upper": "A-Z",
    "word": r"\w",
    "xdigit": "0-9A-Fa-f",
}


def format_text(pattern: str, *values: Any) -> str:
    position = 0

    def fill(verb: re.Match[str]) -> str:
        nonlocal position
        if verb["verb"] == "%":
            return "%"
        position = int(verb["index"] or position + 1)
        return _format_value(values[position - 1], verb)

    return _VERB.sub(fill, pattern)


def _format_value(value: Any, verb: re.Match[str]) -> str:
    letter, flags, width = verb["verb"], verb["flags"], verb["width"]
    if letter in "dboxXeEfgG":
        number = to_number(value)
        precision = f".{verb['precision']}" if verb["precision"] else ""
        sign = "+" if "+" in flags else " " if " " in flags else ""
        layout = f"<{sign}" if "-" in flags else sign + "0" * ("0" in flags)
        return format(number, f"{layout}{width}{precision}{letter}")
    if letter == "v" and ("#" in flags or value is None or is_collection(value)):
        text = encode_json(value)
    elif letter in "vsq":
        text = to_string(value)[: int(verb["precision"]) if verb["precision"] else None]
        text = encode_json(text) if letter == "q" else text
    elif letter == "t":
        text = to_string(to_bool(value))
    else:
        raise ValueError(f"%{letter} is not a format verb")
    pad = text.ljust if "-" in flags else text.rjust
    return pad(int(width or 0), "0" if "0" in flags else " ")


def format_list(pattern: str, *values: Any) -> list[str]:
    count = max((len(value) for value in values if is_collection(value)), default=1)
    columns = [value if is_collection(value) else [value] * count for value in values]
    return [format_text(pattern, *row) for row in zip(*columns, strict=True)]


def format_date(pattern: str, timestamp: str) -> str:
    moment = datetime.fromisoformat(timestamp)
    offset = moment.strftime("%z")
    zone = f"{offset[:3]}:{offset[3:]}"
    fields = {name: moment.strftime(f"%{code}") for name, code in (_DATE_FIELDS | _TIME_FIELDS).items()}
    fields |= {letter: str(int(fields[letter * 2])) for letter in "MDhHms"} | {"aa": fields["AA"].lower()}
    fields |= {"ZZZZZ": zone, "ZZZZ": offset, "ZZZ": offset.replace("+0000", "UTC"), "Z": zone.replace("+00:00", "Z")}

    def fill(part: re.Match[str]) -> str:
        return fields[part[0]] if part[1] else part[0][1:-1].replace("''", "'") or "'"

    return re.sub(r"([a-zA-Z])\1*|'(?:[^']|'')*'", fill, pattern)


def _compile(pattern: str) -> re.Pattern[str]:
    """Go's spelling of a regular expression, where Python's differs."""
    end = "$" if re.match(r"\(\?[a-z]*m", pattern) else r"\Z"
    spellings = {"(?<": "(?P<", r"\z": r"\Z", "$": end}
    pattern = re.sub(r"\[:(\w+):\]", lambda name: _CLASSES[name[1]], pattern)
    pattern = re.sub(r"\\.|\[\^?\]?(?:\\.|[^]])*\]|\(\?<|\$", lambda part: spellings.get(part[0], part[0]), pattern)
    return re.compile(pattern, re.ASCII)


def find_all(pattern: str, text: str) -> list[Any]:
    return [match.groupdict() or list(match.groups()) or match[0] for match in _compile(pattern).finditer(text)]


def replace(text: str, old: str, new: str) -> str:
    if len(old) < 2 or old[0] != "/" or old[-1] != "/":
        return text.replace(old, new)

    def expand(match: re.Match[str]) -> str:
        groups = {**match.groupdict(), **{str(n): group for n, group in enumerate([match[0], *match.groups()])}}
        return _GROUP.sub(lambda name: name[1] or groups.get(name[2] or name[3]) or "", new)

    # Go finds no empty match right after another match.
    pieces, end = [], None
    for match in _compile(old[1:-1]).finditer(text):
        if match.end() != end:
            pieces += [text[end or 0 : match.start()], expand(match)]
        end = match.end()
    return "".join(pieces) + text[end or 0 :]


def substring(text: str, offset: int, length: int) -> str:
    return text[offset:] if length < 0 else text[offset:][:length]
