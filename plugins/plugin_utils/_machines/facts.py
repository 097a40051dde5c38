# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Addresses and tags, from the values that providers really store."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._state.paths import spell
from .table import Table, values

ADDRESS_KINDS = ("public_ip", "private_ip", "ipv6", "public_dns", "private_dns")
NO_ADDRESS = "no-address.invalid."
"""Never resolves (RFC 6761). Without it Ansible would look up the host's name, and might reach a stranger."""

_ADDRESS = re.compile(r"\[?([\w:][\w.:-]*)\]?(?:/[0-9]+)?")
_PLACEHOLDER = re.compile(r"0\.0\.0\.0|::|169\.254\..*|fe80:.*|auto|dhcp|manual|none|slaac|true|false", re.IGNORECASE)


def clean_address(value: object) -> str | None:
    """An IP address or DNS name without brackets or prefix length. None for a placeholder or a link-local address."""
    match = _ADDRESS.fullmatch(value.strip()) if isinstance(value, str) else None
    return match[1] if match and not _PLACEHOLDER.fullmatch(match[1]) else None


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
            bare += map(spell, value)
            pairs |= {_key(item): item.get("value") for item in value if isinstance(item, dict)}
        else:
            bare += map(str.strip, re.split("[,;]", spell(value)))
    return {key: None if value is None else spell(value) for key, value in pairs.items() if key}, bare


def _key(pair: dict[str, Any]) -> str:
    return spell(pair.get("key") or pair.get("name") or pair.get("label"))
