# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the static addresses in cloud-init's network configuration, of version 1 or 2."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from .documents import Unreadable, decoded, load_yaml
from .facts import addresses_at
from .table import Derived, Paths, values

# Version 2 lists an address as text, or as the only key of a map of its options.
_OF_VERSION_2 = Derived("addresses[]", lambda entry: next(iter(entry), "") if isinstance(entry, dict) else entry)
_GATEWAY: Paths = ["gateway", "gateway4", "gateway6", "routes[to=default]", "routes[to=0.0.0.0/0]"]


def static_addresses(recorded: object) -> list[str]:
    """Return the addresses of the interfaces, first those of one that has the default route."""
    document = _opened(recorded)
    # In vSphere's metadata, the member may itself be an encoded document.
    inner = _opened(document.get("network", document))
    network = _opened(inner.get("network", inner))
    interfaces = [
        settings
        for devices in values(network, ["ethernets", "bonds", "bridges", "vlans", "wifis"])
        if isinstance(devices, dict)
        for name, settings in devices.items()
        if name != "lo"
    ]
    interfaces += values(network, ["config[].subnets[type=static]", "config[].subnets[type=static6]"])
    interfaces = [settings for settings in interfaces if isinstance(settings, dict)]
    interfaces.sort(key=lambda settings: not values(settings, _GATEWAY))
    return [address for settings in interfaces for address in addresses_at(settings, ["address", _OF_VERSION_2])]


def _opened(document: object) -> dict[str, Any]:
    if isinstance(document, str):
        with suppress(Unreadable):  # cloud-init cannot read it either.
            return load_yaml(decoded(document))
    return document if isinstance(document, dict) else {}
