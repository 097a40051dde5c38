# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions on dates and times."""

from __future__ import annotations

import re
from datetime import datetime, timedelta
from fractions import Fraction

from ..errors import Invalid
from ..types import STRING
from .function import Function

_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:[0-5]\d)", re.ASCII)
_SECONDS = {
    "ns": "1e-9",
    "us": "1e-6",
    "\xb5s": "1e-6",
    "\u03bcs": "1e-6",
    "ms": "1e-3",
    "s": "1",
    "m": "60",
    "h": "3600",
}
_DURATION_PART = re.compile(rf"([0-9]+\.?[0-9]*|\.[0-9]+)({'|'.join(_SECONDS)})")
_LONGEST_SECONDS = 2**63 // 10**9
# Python's own names follow the locale.
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


def format_timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def _parse_timestamp(text: str) -> datetime:
    if not _TIMESTAMP.fullmatch(text):
        raise Invalid("A timestamp must be written as in RFC 3339, such as 2024-05-01T12:00:00Z.")
    return datetime.fromisoformat(text)


def _parse_duration(text: str) -> timedelta:
    """Read a duration of Go's, which unlike an option of ours has a sign and small units, and needs a unit."""
    unsigned = text[1:] if text.startswith(("+", "-")) else text
    if unsigned != "0" and (not unsigned or _DURATION_PART.sub("", unsigned)):
        raise Invalid("A duration must be written like 1h30m or -10s.")
    seconds = sum(Fraction(number) * Fraction(_SECONDS[unit]) for number, unit in _DURATION_PART.findall(unsigned))
    if seconds > _LONGEST_SECONDS:
        raise Invalid("A duration can be at most 292 years.")
    return timedelta(microseconds=(-seconds if text.startswith("-") else seconds) * 10**6 // 1)


def _fields(moment: datetime) -> dict[str, str]:
    month, day = _MONTHS.split()[moment.month - 1], _DAYS.split()[moment.weekday()]
    zone = moment.isoformat()[-6:]
    offset = zone.replace(":", "")
    numbers = {
        "M": moment.month,
        "D": moment.day,
        "h": moment.hour,
        "H": moment.hour % 12 or 12,
        "m": moment.minute,
        "s": moment.second,
    }
    return {
        **{letter: str(number) for letter, number in numbers.items()},
        **{letter * 2: f"{number:02}" for letter, number in numbers.items()},
        "YYYY": f"{moment.year:04}",
        "YY": f"{moment.year % 100:02}",
        "MMMM": month,
        "MMM": month[:3],
        "EEEE": day,
        "EEE": day[:3],
        "AA": "AM" if moment.hour < 12 else "PM",
        "aa": "am" if moment.hour < 12 else "pm",
        "ZZZZZ": zone,
        "ZZZZ": offset,
        "ZZZ": offset.replace("+0000", "UTC"),
        "Z": zone.replace("+00:00", "Z"),
    }


def _format_date(pattern: str, timestamp: str) -> str:
    fields = _fields(_parse_timestamp(timestamp))

    def fill(part: re.Match[str]) -> str:
        if part[0] == "''":
            return "'"
        if part["quoted"] is not None:
            return part["quoted"].replace("''", "'")
        if part[0] not in fields:
            raise Invalid("The format has an unknown field or an open quote. Put plain letters in single quotes.")
        return fields[part[0]]

    return re.sub(r"([a-zA-Z])\1*|''|'(?P<quoted>(?:[^']|'')*+)'|'", fill, pattern)


def _compare(first: str, second: str) -> int:
    left, right = _parse_timestamp(first), _parse_timestamp(second)
    return 0 if left == right else 1 if left > right else -1


def _add(timestamp: str, duration: str) -> str:
    return format_timestamp(_parse_timestamp(timestamp) + _parse_duration(duration))


FUNCTIONS = {
    "formatdate": Function(_format_date, [STRING, STRING]),
    "plantimestamp": Function(lambda caller: format_timestamp(caller.world.started()), needs_caller=True),
    "timeadd": Function(_add, [STRING, STRING]),
    "timecmp": Function(_compare, [STRING, STRING]),
    "timestamp": Function(lambda caller: format_timestamp(caller.world.now()), needs_caller=True),
}
