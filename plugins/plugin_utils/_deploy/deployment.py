# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One deployment, from the `plan` role to the end of the run.

Each task runs in a process of its own, so the deployment is kept in the run's private folder between its steps. That is
only a cache of plans: what must outlast the run is in each stack's record.
"""

from __future__ import annotations

import fcntl
import pickle
import uuid
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from .._common.errors import HandoffError
from .._inventory.instances import PROVISIONING
from .._inventory.records import InventoryRecord
from .._state.model import Resource
from .._terraform.plan import Plan
from .._terraform.private import keep_in_memory
from .changes import ChangeKind
from .observation import Key
from .roster import ManagedHost, Roster, Slot, StackRoster
from .run import Outline, Play
from .settings import Settings
from .stack import Stack

_DEPLOYMENT, _ROSTER, _LOCK = "deployment", "roster", "lock"

BatchPlans = dict[tuple[str, frozenset[str]], tuple[int, Plan]]
"""Plans that were made ahead of their steps, each with the serial that it was made on. The key is a stack, with the
machines that the plan changes or the set-aside objects that it destroys."""


@dataclass
class Schedule:
    """Which play has which machine. `scheduling` works it out."""

    plays: Sequence[Play] = ()
    batches: list[tuple[Play, list[str]]] = field(default_factory=list)
    """The hosts of each batch, as they are foreseen."""
    rolled: dict[Key, Play] = field(default_factory=dict)
    """The rolling play that answers for each machine, even if `--limit` leaves its host out."""
    missing: set[Key] = field(default_factory=set)
    planned: dict[Key, Resource] = field(default_factory=dict)
    """The machines that are hosts before they exist."""
    in_place: dict[str, set[str]] = field(default_factory=dict)
    """For each stack, the hosts of `instances` that a launching play replaces where they stand."""
    extra: dict[str, set[Key]] = field(default_factory=dict)
    counted: dict[int, set[str]] = field(default_factory=dict)
    early: list[int] = field(default_factory=list)
    """These three are described in `Roster`."""

    @property
    def has_stages(self) -> bool:
        """Whether the playbook follows Terraform's own order. See `stages`."""
        return PROVISIONING in self.extra


@dataclass
class Deployment:
    """All that the steps share."""

    stacks: list[Stack]
    settings: Settings
    outline: Outline
    acts: bool
    """Whether the run will change anything. If not, it holds no lease and writes no record."""
    given: dict[str, str] = field(default_factory=dict)
    """A digest of each setting as the plan had it, before it was rendered."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    schedule: Schedule = field(default_factory=Schedule)
    names: dict[Slot, str] = field(default_factory=dict)
    may_be_unread: bool = False
    has_begun: bool = False

    # The roll.
    batches_opened: int = 0
    batch: dict[str, list[Key]] = field(default_factory=dict)
    """The hosts of the batch that is open, with their machines."""
    batch_plans: BatchPlans = field(default_factory=dict)
    failed: set[Key] = field(default_factory=set)
    """The machines for which a step of ours has failed. No `rescue` undoes that."""
    switched: set[Key] = field(default_factory=set)
    as_old: set[Key] = field(default_factory=set)
    has_moved_address: bool = False
    """Whether a floating address has gone to another machine since a task was last told so."""

    # The end.
    is_applied: bool = False
    is_finished: bool = False
    left_out: str = ""
    """Why some stacks were not applied, if so."""
    is_reported: bool = False
    """Whether a message has said where the roll stands."""

    @property
    def batches_bind(self) -> bool:
        """Whether the batches are the user's. Otherwise they only show what the playbook `deploy` would do."""
        return bool(self.outline.applies or self.outline.plays or self.settings.serial)

    def stack(self, label: str) -> Stack:
        return next(stack for stack in self.stacks if stack.label == label)

    def roster(self) -> Roster:
        schedule = self.schedule
        return Roster(
            id=self.id,
            stacks=list(map(self._stack_roster, self.stacks)),
            acts=self.acts,
            plan_only=self.settings.plan_only,
            has_begun=self.has_begun,
            is_applied=self.is_applied,
            may_be_unread=self.settings.destroy if self.is_applied else self.may_be_unread,
            plays=schedule.plays or self.outline.plays,
            counted=schedule.counted,
            early=schedule.early,
            names=self.names,
            extra=schedule.extra,
            as_old=self.as_old,
        )

    def hosts(self, records: Sequence[InventoryRecord]) -> list[ManagedHost]:
        return self.roster().hosts(records)

    def groups(self, records: Sequence[InventoryRecord]) -> dict[str, list[str]]:
        roster = self.roster()
        return roster.groups(roster.hosts(records))

    def keep_plan(self, stack: Stack, addresses: Collection[str], plan: Plan) -> None:
        self.batch_plans[stack.label, frozenset(addresses)] = stack.state.serial, plan

    def kept_plan(self, stack: Stack, addresses: Collection[str]) -> Plan | None:
        """Return the plan that was made ahead for these addresses, unless the state has been written since."""
        serial, plan = self.batch_plans.get((stack.label, frozenset(addresses)), (None, None))
        return plan if serial == stack.state.serial else None

    def outdate_stacks_after(self, stack: Stack) -> None:
        """Note that a stack has changed. Later ones may read its outputs or its resources, except in a destroy."""
        for later in self.stacks[self.stacks.index(stack) + 1 :]:
            later.inputs_changed = not later.destroy

    def store(self, folder: Path) -> None:
        _write(folder / _DEPLOYMENT, self)
        store_roster(folder, self.roster())

    def _stack_roster(self, stack: Stack) -> StackRoster:
        fates = {label: change.kind for label, change in stack.pending.items()}
        planned = [
            resource
            for (label, address), resource in self.schedule.planned.items()
            if label == stack.label and fates.get(address) is ChangeKind.CREATE
        ]
        return StackRoster(
            label=stack.label,
            keys=stack.keys,
            serial=stack.state.serial,
            moves={old: new for new, old in stack.moves.items()},
            fates=fates,
            lives=stack.journal.ledger.lives,
            turns={address: turn for turn, address in enumerate(stack.order)},
            made={*stack.applied["created"], *stack.applied["replaced"]},
            planned=planned,
            is_done=stack.is_done,
        )


def store_roster(folder: Path, roster: Roster) -> None:
    _write(folder / _ROSTER, roster)


def prepare_folder(folder: Path) -> None:
    """Keep the deployment off the disk, where a kill would leave its secrets. Call this in the run's main process."""
    for name in (_DEPLOYMENT, _ROSTER):
        keep_in_memory(folder / name)
    discard(folder)


def read_roster(folder: Path) -> Roster | None:
    """Return the roster of the run's deployment, unless no plan has been made. Only this user can write to `folder`."""
    return _load_roster((folder / _ROSTER).read_bytes()) if _has_content(folder / _ROSTER) else None


def is_stored(folder: Path) -> bool:
    return _has_content(folder / _DEPLOYMENT)


def discard(folder: Path) -> None:
    for name in (_DEPLOYMENT, _ROSTER):
        (folder / name).write_bytes(b"")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep the other workers of the run waiting."""
    if not is_stored(folder):
        raise HandoffError(
            "Nothing was planned or applied. The role handoff.terraform.plan must come first, in a play on localhost. "
            "Add localhost to --limit, and give that role the same tags as this one."
        )
    with (folder / _LOCK).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def load(folder: Path) -> Deployment:
    """Return a copy of the deployment. No step may be under way."""
    deployment: Deployment = pickle.loads((folder / _DEPLOYMENT).read_bytes())
    return deployment


@contextmanager
def continued(folder: Path) -> Iterator[Deployment]:
    """Open the deployment for one step, and keep what the step did, even if it fails. The folder must be `locked`."""
    deployment = load(folder)
    try:
        yield deployment
    finally:
        deployment.store(folder)


@lru_cache(maxsize=1)
def _load_roster(stored: bytes) -> Roster:
    """A roster grows with the fleet, and each host's worker needs it. They inherit this cache from the main process."""
    roster: Roster = pickle.loads(stored)
    return roster


def _write(path: Path, value: object) -> None:
    path.write_bytes(pickle.dumps(value))


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0
