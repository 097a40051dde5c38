# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`handoff-terraform forget`: finds the machine that a name means, and takes it out of the record."""

from __future__ import annotations

from typing import Any

from ansible.utils.display import Display

from .._deploy.forgetting import forget
from .._inventory.records import inventory_records
from . import compat
from .command import read_deployment_inventory, refuse_group


def main(arguments: dict[str, Any]) -> int:
    name = arguments["host"]
    inventory, settings = read_deployment_inventory(arguments)
    if name not in inventory.hosts:
        refuse_group(name, inventory)
    print("\n".join(forget(name, inventory_records(), settings, compat.ansible_home(), Display())))
    return 0
