# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads addresses and tags out of the many shapes in which providers store them."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._common.network import clean_address
from .._common.text import to_text
from .table import Paths, Table, first_text, values


def read_addresses(attributes: Mapping[str, Any], table: Table) -> dict[str, list[str]]:
    """Return the addresses of each kind, best first."""
    found: dict[str, list[str]] = {}
    # The table's own IPv6 paths come first, so that they beat an IPv6 address from a mixed list.
    for kind in ("ipv6", "public_ip", "private_ip", "public_dns", "private_dns"):
        for address in addresses_at(attributes, getattr(table, kind)):
            found.setdefault("ipv6" if ":" in address else kind, []).append(address)
    return found


def addresses_at(attributes: Mapping[str, Any], paths: Paths) -> list[str]:
    """Return the addresses that the paths lead to."""
    return clean_addresses(values(attributes, paths))


def clean_addresses(found: list[Any]) -> list[str]:
    """Return the addresses among some values and lists of values, without placeholders."""
    return [
        address
        for value in found
        for member in (value if isinstance(value, list) else [value])
        if (address := clean_address(member))
    ]


def read_tags(attributes: Mapping[str, Any], table: Table) -> tuple[dict[str, str | None], list[str]]:
    """Return the tags that have a key, with None for a value that is null or marked, and the bare tags."""
    pairs: dict[str, Any] = {}
    bare: list[str] = []
    for value in reversed(values(attributes, table.tags)):
        if isinstance(value, dict):
            pairs |= value
        elif isinstance(value, list):
            bare += map(to_text, value)
            pairs |= {pair_key(item): item.get("value") for item in value if isinstance(item, dict)}
        else:
            bare += map(str.strip, re.split("[,;]", to_text(value)))
    return {key: None if value is None else to_text(value) for key, value in pairs.items() if key}, bare


def pair_key(pair: dict[str, Any]) -> str:
    """Return the key of an object that holds a key and a `value`. Providers have three names for it."""
    return to_text(pair.get("key") or pair.get("name") or pair.get("label"))


def forwarded_ports(attributes: Mapping[str, Any], table: Table) -> dict[str, int]:
    """Return the address of another machine that forwards SSH to this one, with the port, if there is one."""
    if not table.forwarded:
        return {}
    address, port = table.forwarded[0], first_text(attributes, table.forwarded[1])
    is_other_port = re.fullmatch("[1-9][0-9]{0,4}", port) and port != "22"
    return dict.fromkeys(addresses_at(attributes, address), int(port)) if is_other_port else {}
