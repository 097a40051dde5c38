# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How deep a value may nest. Ansible walks variables recursively, and dies a few hundred levels down."""

from __future__ import annotations

from typing import Any, TypeVar

MAX_DEPTH = 64

Value = TypeVar("Value")


def within_depth(value: Value) -> Value:
    """Return the value. For a deeper one raise `RecursionError`, as the JSON parser does for a far deeper one."""
    members_within_depth({"": value})
    return value


def members_within_depth(members: dict[str, Any]) -> dict[str, Any]:
    """Do as `within_depth` does for each member of a map, such as an instance's attributes."""
    level: list[Any] = [members]
    for _ in range(MAX_DEPTH + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return members
    raise RecursionError
