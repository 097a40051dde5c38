# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Addresses and tags, from the values that providers really store."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._common.network import clean_address
from .._common.text import to_text
from .table import Table, values

ADDRESS_KINDS = ("public_ip", "private_ip", "ipv6", "public_dns", "private_dns")


def read_addresses(attributes: Mapping[str, Any], table: Table) -> dict[str, list[str]]:
    """The addresses of each kind, best first."""
    found: dict[str, list[str]] = {}
    for kind in ("ipv6", "public_ip", "private_ip", "public_dns", "private_dns"):
        for value in values(attributes, getattr(table, kind)):
            for member in value if isinstance(value, list) else [value]:
                if address := clean_address(member):
                    found.setdefault("ipv6" if ":" in address else kind, []).append(address)
    return found


def read_tags(attributes: Mapping[str, Any], table: Table) -> tuple[dict[str, str | None], list[str]]:
    """The tags that have a key, with None for a value that is null or hidden, and the bare ones."""
    pairs: dict[str, Any] = {}
    bare: list[str] = []
    for value in reversed(values(attributes, table.tags)):
        if isinstance(value, dict):
            pairs |= value
        elif isinstance(value, list):
            bare += map(to_text, value)
            pairs |= {_key(item): item.get("value") for item in value if isinstance(item, dict)}
        else:
            bare += map(str.strip, re.split("[,;]", to_text(value)))
    return {key: None if value is None else to_text(value) for key, value in pairs.items() if key}, bare


def _key(pair: dict[str, Any]) -> str:
    return to_text(pair.get("key") or pair.get("name") or pair.get("label"))
