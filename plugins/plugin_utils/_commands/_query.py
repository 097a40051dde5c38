# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The query that Terraform's `external` data source writes to a program's stdin."""

from __future__ import annotations

import json
import select
import sys
from typing import Any

from .._common.errors import HandoffError


def read_query(wait: float | None = None) -> bytes:
    """What is on stdin. A terminal, or a pipe that stays silent for `wait` seconds, has sent an empty query."""
    if sys.stdin.isatty() or (wait and not select.select([sys.stdin], [], [], wait)[0]):
        return b"{}"
    return sys.stdin.buffer.read() or b"{}"


def parse_query(data: bytes) -> dict[str, str]:
    try:
        return string_map(data, "The query")
    except ValueError as error:
        raise HandoffError(f'The query on stdin is not a JSON object ({error}). Send {{"key": "value"}}.') from None


def string_map(data: bytes, what: str) -> dict[str, str]:
    """A JSON object with its numbers and booleans spelt as strings. Raises `ValueError` for any other text."""
    try:
        members = json.loads(data, parse_int=str, parse_float=str, parse_constant=str)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(members, dict | None):
        raise ValueError("it is a list" if isinstance(members, list) else "it is a single value")
    return {key: _spell(value, key, what) for key, value in (members or {}).items()}


def _spell(value: Any, key: str, what: str) -> str:
    if isinstance(value, list | dict):
        kind = "a list" if isinstance(value, list) else "an object"
        raise HandoffError(
            f"{what} has {kind} at the key {key!r}, and Terraform takes only strings. Encode it as JSON."
        )
    return json.dumps(value) if isinstance(value, bool) else value or ""
