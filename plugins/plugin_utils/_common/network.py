# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""IP addresses and DNS names, as providers store them."""

from __future__ import annotations

import re

NO_ADDRESS = "no-address.invalid."
"""A name that never resolves (RFC 6761). Without it Ansible might reach a stranger by the host's name."""

_ADDRESS = re.compile(r"\[?([\w:][\w.:-]*)\]?(?:/[0-9]+)?")
_PLACEHOLDER = re.compile(r"0\.0\.0\.0|::|169\.254\..*|fe80:.*|auto|dhcp|manual|none|slaac|true|false", re.IGNORECASE)


def clean_address(value: object) -> str | None:
    """Return an address or DNS name without brackets or prefix length, or None if it is a placeholder or link-local."""
    match = _ADDRESS.fullmatch(value.strip()) if isinstance(value, str) else None
    return match[1] if match and not is_placeholder(match[1]) else None


def is_placeholder(text: str) -> bool:
    """Say whether a text stands where an address would, as `dhcp` does, or is an address that leads nowhere."""
    return bool(_PLACEHOLDER.fullmatch(text))
