# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The two sides of a planned change as text, with no sensitive value in them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from .secrets import marked_secrets

_SENSITIVE = "(sensitive value)"
_UNKNOWN = "(known after apply)"


class Differ:
    """Masks what the plan marks as sensitive, and the unmarked copies that providers make, such as `tags_all`."""

    def __init__(self, plan: Mapping[str, Any]) -> None:
        self._secrets = marked_secrets(plan)

    def sides(self, change: Mapping[str, Any]) -> dict[str, str]:
        """Return the `before` and `after` texts of one change, for Ansible's diff."""
        # A value that is sensitive on one side gives the other away if it stays the same.
        marks = [change.get("before_sensitive"), change.get("after_sensitive")]
        before, after = change.get("before"), change.get("after")
        return {
            "before": _text(self._shown(before, before, marks, unknown=False)),
            "after": _text(self._shown(after, before, marks, change.get("after_unknown"))),
        }

    def _shown(self, value: Any, old: Any, marks: list[Any], unknown: Any) -> Any:
        if unknown is True:
            return _UNKNOWN
        if value is not None and (True in marks or (isinstance(value, str) and value in self._secrets)):
            return _SENSITIVE if old in (value, None) else "(new sensitive value)"
        if not isinstance(value, dict | list):
            return value
        members = {
            key: self._shown(_at(value, key), _at(old, key), [_at(mark, key) for mark in marks], _at(unknown, key))
            for key in (*_keys(value), *_keys(unknown))
        }
        if isinstance(value, list):
            return list(members.values())
        return {key: member for key, member in members.items() if member is not None}


def _keys(value: Any) -> list[Any]:
    if isinstance(value, list):
        return list(range(len(value)))
    return list(value) if isinstance(value, dict) else []


def _at(value: Any, key: str | int) -> Any:
    if isinstance(value, list):
        return value[key] if isinstance(key, int) and key < len(value) else None
    return value.get(key) if isinstance(value, dict) else None


def _text(value: Any) -> str:
    return "" if value is None else json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False) + "\n"
