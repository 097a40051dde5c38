# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How deep a value may nest. Ansible walks variables recursively, and dies a few hundred levels down."""

from __future__ import annotations

from typing import TypeVar

MAX_DEPTH = 64

Value = TypeVar("Value")


def within_depth(value: Value) -> Value:
    """The value itself. A deeper one raises `RecursionError`, as the JSON parser does for a far deeper one."""
    level: list[object] = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
        ]
        if not level:
            return value
    raise RecursionError
