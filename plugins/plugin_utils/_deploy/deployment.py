# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One deployment, from the `plan` role to the `finish` role.

Each task runs in a process of its own, so the deployment is kept in the run's private folder between them. The steps
are `beginning.begin`, the functions of `rolling`, and those of `ending`. The inventory reads it to fill the groups.
"""

from __future__ import annotations

import pickle
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._inventory.records import InventoryRecord
from .._terraform.plan import Plan
from .hosts import ManagedHost, groups_of, managed_hosts
from .run import RollingPlay
from .stack import Stack

_FILE_NAME = "deployment"
SICK, DOUBTFUL = "_handoff_sick", "_handoff_doubtful"


@dataclass
class Batch:
    """The hosts that Ansible has taken together into a rolling play."""

    hosts: dict[str, ManagedHost | None]
    """None for a host that is no machine of the deployment's."""
    tolerance: float | None
    """The play's `max_fail_percentage`."""
    plans: dict[Stack, tuple[frozenset[str], Plan]] = field(default_factory=dict)
    """The plans that were made before the drain, each with the machines that it is for."""
    results: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What the `replace` role has done, for each host that came to it."""
    arrived: list[str] = field(default_factory=list)
    """The hosts that have come to the role: no earlier task failed on them, and no condition left them out."""
    returned: set[str] = field(default_factory=set)
    """Those that Ansible still had in the play once it had read the inventory again."""


@dataclass
class Roll:
    """How far the rolling plays have come."""

    batches: list[list[str]] = field(default_factory=list)
    """The hosts of each batch, as foreseen at the plan."""
    covered: set[str] = field(default_factory=set)
    """The hosts that the rolling plays name, with those that `--limit` leaves out."""
    plays: list[RollingPlay] = field(default_factory=list)
    batch: Batch | None = None
    handled: set[str] = field(default_factory=set)
    """The hosts that have come to the `replace` role in this run."""
    resumes: bool = False
    """Whether machines of an earlier roll are sick, or may be, so that they come first."""
    retry_sizes: dict[int, int] = field(default_factory=dict)
    """The `serial` for the sick hosts of each play, by its position. Those of several batches may be sick."""
    postponed: set[str] = field(default_factory=set)
    """Sick hosts that cannot come first, since they are in no rolling play or depend on other replacements."""
    doubtful: list[str] = field(default_factory=list)
    """Hosts that are out of service and will be replaced. One that cannot be reached is replaced without its drain."""
    configured: list[str] = field(default_factory=list)
    """New hosts that their batch has configured wholly, and that have therefore left `tf_created`."""
    stopped: bool = False
    reported: bool = False
    """Whether a task's message has said where the roll stands."""


@dataclass
class Deployment:
    """All that the steps share."""

    stacks: list[Stack]
    host: str
    """The host of the `plan` role, nearly always localhost."""
    rolls: bool
    applies: bool
    finishes: bool
    """Whether the plays after the plan will run the roles `replace`, `apply` and `finish`."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    roll: Roll = field(default_factory=Roll)
    names: dict[tuple[str, str, str, str], str] = field(default_factory=dict)
    """The name that each host keeps, by its slot. Ansible knows the hosts of a play by their names alone."""
    is_applied: bool = False
    left_out: str = ""
    """Why some stacks were not applied, if so."""

    def hosts(self, records: Sequence[InventoryRecord]) -> list[ManagedHost]:
        return managed_hosts(self.stacks, records)

    def groups(self, records: Sequence[InventoryRecord]) -> dict[str, list[str]]:
        """Return the hosts of our groups, with the private ones from which a roll resumes."""
        hosts = self.hosts(records)
        groups = groups_of(hosts)
        if self.roll.resumes:
            groups[SICK] = [host.name for host in hosts if host.is_on_trial and host.name not in self.roll.postponed]
            groups[DOUBTFUL] = [host.name for host in hosts if host.name in self.roll.doubtful]
        return groups

    def kept_name(self, path: Path, source: str, workspace: str, address: str, part: str) -> str | None:
        """Return the name that a host of the inventory file at `path` must keep."""
        for stack in self.stacks:
            if (path, source, workspace) in stack.keys:
                return self.names.get((source, workspace, stack.planned_address(address), part))
        return None

    def outdate_stacks_after(self, stack: Stack) -> None:
        """Note that a stack has changed. Later ones may read its outputs or its resources, except in a destroy."""
        for later in self.stacks[self.stacks.index(stack) + 1 :]:
            later.inputs_changed = not later.destroy

    def store(self, folder: Path) -> None:
        (folder / _FILE_NAME).write_bytes(pickle.dumps(self))


def has_begun(folder: Path) -> bool:
    return (folder / _FILE_NAME).exists()


def load(folder: Path) -> Deployment:
    """Return the deployment of this run. Only this user can write to its folder."""
    if not has_begun(folder):
        raise HandoffError(
            "Nothing was planned or applied. The role handoff.terraform.plan must come first, in a play on localhost. "
            "Add localhost to --limit, and give that role the same tags as this one."
        )
    deployment: Deployment = pickle.loads((folder / _FILE_NAME).read_bytes())
    return deployment


@contextmanager
def continued(folder: Path) -> Iterator[Deployment]:
    """Open the deployment for one step, and keep what the step did, even if it fails."""
    deployment = load(folder)
    try:
        yield deployment
    finally:
        deployment.store(folder)
