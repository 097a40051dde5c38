# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the subcommands of `handoff-terraform` share once they run inside Ansible."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible.errors import AnsibleError
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader

from .._common.errors import HandoffError, listing
from .._inventory.records import FAILED_FILES, inventory_records
from . import compat
from .inventory import allow_missing_state
from .templating import resolve

if TYPE_CHECKING:
    from .._deploy.settings import Settings

_FIND_THE_RECORD = ("handoff_progress_path", "handoff_sources", "handoff_lease_timeout")


def run(main: Callable[[dict[str, Any]], int], arguments: dict[str, Any]) -> int:
    """Run a subcommand with the arguments that `_commands` has parsed, and return its exit status."""
    try:
        return main(arguments)
    except (AnsibleError, HandoffError) as error:
        print(f"handoff-terraform: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def read_inventory(arguments: dict[str, Any]) -> tuple[InventoryManager, DataLoader]:
    """Read the inventory as Ansible's own commands do, but fail if a file of ours does, where they would only warn."""
    sources = arguments["inventory"] or compat.setting("DEFAULT_HOST_LIST")
    sources = [source if "," in source else str(Path(source).expanduser().absolute()) for source in sources]
    loader = compat.start_command(arguments | {"inventory": sources})
    inventory = InventoryManager(loader, sources)
    records = inventory_records()
    if FAILED_FILES or not records or any(record.hosts is None for record in records):
        raise HandoffError(
            f"No inventory of handoff.terraform could be read from {listing(sorted(FAILED_FILES) or sources)}. "
            "Mend what the warnings above name, or give the file with -i."
        )
    return inventory, loader


def read_deployment_inventory(arguments: dict[str, Any]) -> tuple[InventoryManager, Settings]:
    """Read the inventory as a first deployment may, and the settings by which a play on localhost finds its records."""
    from .._deploy.settings import read_settings

    allow_missing_state()
    inventory, loader = read_inventory(arguments)
    variables, templar = compat.variables_outside_a_play(inventory, loader, "localhost")
    given = {name: resolve(templar, name, variables[name]) for name in _FIND_THE_RECORD if name in variables}
    return inventory, read_settings(given.get)


def refuse_group(name: str, inventory: InventoryManager) -> None:
    """Refuse the name of a group, where that of a host was wanted."""
    if name in inventory.groups:
        members = listing(host.name for host in inventory.groups[name].get_hosts()) or "it has none"
        raise HandoffError(f"{name} is a group. Name one of its hosts: {members}.")
