# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A deployment's part in Ansible's inventory: its groups, its kept names, and the hosts that do not exist yet.

Ansible turns an error in an inventory plugin into a warning. So no safety rests on this part: `deployment_watch` checks
between any two batches that the inventory has been read.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData

from .._common.errors import HandoffError
from .._deploy.deployment import read_roster
from .._deploy.life import Phase
from .._deploy.roster import Roster
from .._deploy.stacks import for_first_apply
from .._inventory.records import FAILED_FILES, InventoryRecord, inventory_records
from .._sources.cache import Reading
from .._sources.options import SourceOptions
from . import compat
from .folders import deployment_folder

_members: dict[str, set[str]] = defaultdict(set)
"""The hosts that a deployment has put in each group. The user, or the option `since`, may have put in others."""
_forgotten: set[tuple[str, str, str, bool]] = set()
"""For each host whose old facts have been dropped: the deployment, its name and id, and whether that run made it."""


def join_deployment(inventory: InventoryData, path: Path) -> DeploymentInventory | None:
    """Return the deployment's part in reading the file at `path`, unless there is no plan."""
    roster = read_roster(deployment_folder())
    return DeploymentInventory(roster, inventory, path) if roster else None


class DeploymentInventory:
    """The part that the running deployment takes in reading one inventory file."""

    def __init__(self, roster: Roster, inventory: InventoryData, path: Path) -> None:
        self._roster, self._inventory, self._path = roster, inventory, path
        self.will_apply = not roster.is_applied
        """Whether the state may still lack what the options name."""
        # The groups come first, since the reading may fail.
        for name in roster.groups(()):
            inventory.add_group(name)

    def source_options(self, record: InventoryRecord) -> list[SourceOptions]:
        is_first = self.will_apply and not all(stack.serial for stack in self._roster.stacks)
        return list(map(for_first_apply, record.options)) if is_first else record.options

    def as_hosts_see_them(self, states: Iterable[Reading]) -> Iterator[Reading]:
        return ((source, self._roster.as_hosts_see_it(self._path, source, state)) for source, state in states)

    def kept_name(self, source: str, workspace: str, address: str, part: str) -> str | None:
        return self._roster.kept_name(self._path, source, workspace, address, part)

    def fill_groups(self, record: InventoryRecord) -> None:
        for group, names in _groups(self._roster, [record]).items():
            _members[group].update(names)
            for name in names:
                self._inventory.groups[group].add_host(self._inventory.hosts[name])


def read_inventory(playbook: compat.RunningPlaybook, roster: Roster) -> None:
    """Bring the inventory up to the stored roster. It is read again only if a state has changed."""
    if not roster.is_read(inventory_records()) and not roster.may_be_unread:
        try:
            playbook.inventory.refresh_inventory()
        except AnsibleError as error:
            raise HandoffError(f"The inventory could not be read: {error}") from None
    if is_readable(playbook):
        set_groups(playbook, _groups(roster, inventory_records()))
    else:
        set_groups(playbook, roster.groups(()))


def is_readable(playbook: compat.RunningPlaybook) -> bool:
    """Tell whether the last reading of each of our files has succeeded."""
    known = playbook.inventory.hosts
    records = inventory_records()
    return not FAILED_FILES and all(
        one.hosts is not None and all(host.name in known for host in one.hosts) for one in records
    )


def set_groups(playbook: compat.RunningPlaybook, groups: Mapping[str, list[str]]) -> None:
    """Give our groups these hosts, in this order."""
    inventory = playbook.inventory
    for name, names in groups.items():
        group: Any = inventory.groups[inventory.add_group(name)]
        if [host.name for host in group.hosts] != names:
            for host in [host for host in group.hosts if host.name in _members[name]]:
                group.remove_host(host)
            for member in names:
                group.add_host(inventory.hosts[member])
        _members[name] = set(names)
    inventory.reconcile_inventory()


def _groups(roster: Roster, records: Sequence[InventoryRecord]) -> dict[str, list[str]]:
    """Return the hosts of our groups, and drop what another machine of the same name has left. A fact cache lasts."""
    hosts = roster.hosts(records)
    for host in hosts:
        is_made = any(address in host.stack.made for address in host.addresses)
        is_another = is_made or host.is_created or any(life.phase is Phase.FAILED for life in host.lives)
        key = (roster.id, host.name, host.id, is_made)
        if is_another and key not in _forgotten and not any(one in roster.as_old for one in host.keys):
            _forgotten.add(key)
            playbook = compat.RunningPlaybook()
            playbook.forget_facts(host.name)
            playbook.forget_roles(host.name)
    return roster.groups(hosts)
