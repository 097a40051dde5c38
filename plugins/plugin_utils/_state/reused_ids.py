# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Machines whose replacement may get the same id, and what tells the two apart. Stored digests depend on this."""

from __future__ import annotations

from collections.abc import Iterator

from .._common.text import to_text
from .model import Resource

_CREATION_STAMPS = {
    "aws_lightsail_instance": "created_at",
    "azurerm_": "virtual_machine_id",
    "incus_": "",
    "lxd_": "",
    "proxmox_": "",
}
"""Such machines by the start of their type, with the attribute that changes with a replacement and at no other time."""
_SIGNS = ("created_at", "virtual_machine_id", "mac_address", "macaddr", "hwaddr", "uuid")
"""The attributes, at any depth, that are new with each such machine. Some may also change during its life."""


def creation_stamp(machine: Resource) -> str | None:
    """Return what proves a replacement. It is None if the id does that, and empty if nothing does."""
    names = (name for prefix, name in _CREATION_STAMPS.items() if machine.type.startswith(prefix))
    return next((to_text(machine.attributes.get(name)) for name in names), None)


def signs_of_replacement(machine: Resource) -> list[str]:
    """Return the values that, beside the id, show a machine to be another than before."""
    return list(_signs_in(machine.attributes)) if machine.type.startswith(tuple(_CREATION_STAMPS)) else []


def _signs_in(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _signs_in(item)
    elif isinstance(value, dict):
        for name, member in value.items():
            yield from [str(member)] if member and name in _SIGNS else _signs_in(member)
