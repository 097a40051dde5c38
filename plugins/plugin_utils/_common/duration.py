# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Durations as Terraform spells them."""

from __future__ import annotations

import re

from .errors import HandoffError

_UNITS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
# These are compiled before Ansible forks, since otherwise every task would do it again for every host.
_NUMBER = re.compile(r"[0-9]{1,15}(?:\.[0-9]*)?|\.[0-9]+")
_PART = re.compile(rf"({_NUMBER.pattern})({'|'.join(_UNITS)})")
_PARTS = re.compile(f"(?:{_PART.pattern})+")


def parse_duration(value: object, option: str) -> float:
    """Return the seconds in a plain number, or in a Go duration such as `1h30m`."""
    text = str(value).strip()
    if _NUMBER.fullmatch(text):
        return float(text)
    if _PARTS.fullmatch(text):
        return sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))
    raise HandoffError(f"{option} is {text!r}, which is not a duration. Give seconds, or a value such as 90s or 1h30m.")
