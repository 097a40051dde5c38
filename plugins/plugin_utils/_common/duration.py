# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Durations as Terraform spells them."""

from __future__ import annotations

import re

from .errors import HandoffError

_UNITS = {"ns": 1e-9, "us": 1e-6, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_NUMBER = r"[0-9]{1,15}(?:\.[0-9]*)?|\.[0-9]+"
_PART = rf"({_NUMBER})({'|'.join(_UNITS)})"


def parse_duration(value: object, option: str) -> float:
    """Seconds, from a number of seconds or a Go duration such as `1h30m`."""
    text = str(value).strip()
    if re.fullmatch(_NUMBER, text):
        return float(text)
    if re.fullmatch(f"(?:{_PART})+", text):
        return sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
    raise HandoffError(f"{option} is {text!r}, which is not a duration. Give seconds, or a value such as 90s or 1h30m.")
