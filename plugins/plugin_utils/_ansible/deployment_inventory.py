# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a deployment does in Ansible's main process, which it enters only when the inventory is read again."""

from __future__ import annotations

import atexit
from pathlib import Path

from ansible.inventory.data import InventoryData
from ansible.utils.display import Display

from .._deploy.deployment import DOUBTFUL, SICK, has_begun, load
from .._deploy.hosts import GROUPS
from .._deploy.rolling import standing
from .._inventory.records import InventoryRecord, inventory_records
from . import compat
from .deployment_plays import insert_plays
from .folders import deployment_folder

_prepared: set[str] = set()
"""The ids of the deployments whose plays have been inserted."""
_forgotten: set[tuple[str, str, bool]] = set()
"""Each deployment's id with the hosts whose old facts have been dropped, and whether that deployment made them."""


def join_deployment(inventory: InventoryData, path: Path) -> DeploymentInventory | None:
    """Return the deployment's part in reading the file at `path`, unless the plan has failed."""
    folder = deployment_folder()
    return DeploymentInventory(folder, inventory, path) if has_begun(folder) else None


class DeploymentInventory:
    """The part that the running deployment takes in reading one inventory file."""

    def __init__(self, folder: Path, inventory: InventoryData, path: Path) -> None:
        self._deployment = deployment = load(folder)
        self._inventory = inventory
        self._path = path
        self._playbook = compat.RunningPlaybook()
        # The groups come first, since before the first apply there may be no state to read.
        for name in (*GROUPS, *((SICK, DOUBTFUL) if deployment.roll.resumes else ())):
            inventory.add_group(name)
        if deployment.rolls and deployment.id not in _prepared:
            if not _prepared:
                atexit.register(_say_where_the_roll_stands, folder)
            _prepared.add(deployment.id)
            insert_plays(deployment, self._playbook)

    def kept_name(self, source: str, workspace: str, address: str, part: str) -> str | None:
        return self._deployment.kept_name(self._path, source, workspace, address, part)

    def fill_groups(self, record: InventoryRecord) -> None:
        """Put the hosts in our groups, and drop what an earlier machine of the same name has left."""
        deployment = self._deployment
        for group, names in deployment.groups([record]).items():
            for name in names:
                self._inventory.groups[group].add_host(self._inventory.hosts[name])
        for host in deployment.hosts([record]):
            is_new = host.is_in(host.stack.applied["created"] + host.stack.applied["replaced"])
            # A fact cache outlasts a run that ended in the apply. In a batch, the role replace gathers again.
            is_rolled = host.is_on_trial or host.name in deployment.roll.handled
            is_unfinished = host.is_in(host.stack.progress.addresses) and not is_rolled
            if (is_new or is_unfinished) and (key := (deployment.id, host.name, is_new)) not in _forgotten:
                _forgotten.add(key)
                self._playbook.forget_facts(host.name)
                self._playbook.forget_roles(host.name)


def _say_where_the_roll_stands(folder: Path) -> None:
    """When a whole batch fails, or on Ctrl-C, Ansible runs no further task that could say it."""
    deployment = load(folder)
    if (
        not deployment.roll.reported
        and not deployment.is_applied
        and (deployment.roll.batch or deployment.roll.stopped)
    ):
        Display().display(f"The roll has stopped. {standing(deployment, inventory_records())}", "red", stderr=True)
