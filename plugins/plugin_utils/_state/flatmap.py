# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The attributes of Terraform 0.11 and earlier, which are one flat map of dotted keys to strings."""

from __future__ import annotations

import re
from typing import Any

from .addresses import natural_order
from .depth import members_within_depth

_UNKNOWN = "74D93920-ED26-11E3-AC10-0800200C9A66"


def unflatten(flat: dict[str, Any]) -> dict[str, Any]:
    return members_within_depth(_object({key: None if value == _UNKNOWN else value for key, value in flat.items()}))


def _object(entries: dict[str, Any]) -> dict[str, Any]:
    """Split each key at its first dot."""
    values: dict[str, Any] = {}
    nested: dict[str, dict[str, Any]] = {}
    for key, value in entries.items():
        head, dot, rest = key.partition(".")
        if dot:
            nested.setdefault(head, {})[rest] = value
        else:
            values[key] = value
    return values | {head: _collection(members) for head, members in nested.items()}


def _collection(entries: dict[str, Any]) -> Any:
    """Build a map (counted by `%`, before 0.7 by `#`), a list or set (counted by `#`), or a block (not counted)."""
    counter = "%" if "%" in entries else "#"
    count = entries.pop(counter, None)
    heads = {key.partition(".")[0] for key in entries}
    if counter == "#" and all(re.fullmatch("[~-]?[0-9]+", head) for head in heads):
        # The numbers of a set are hashes, so only their order is kept.
        elements = _object(entries)
        return [elements[head] for head in sorted(heads, key=natural_order)]
    # The dots of `tags.kubernetes.io/role` belong to the key, unless the count shows that the map holds collections.
    holds_collections = count == str(len(heads)) and len(heads) != len(entries)
    return _object(entries) if count is None or holds_collections else entries
