# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the model is told about a machine: its life by the record, and what the state, the plan and the run show."""

from __future__ import annotations

import enum
from typing import NamedTuple

from .._state.identity import Identity
from .changes import ChangeKind
from .life import Life, Parts, Phase, Way

Key = tuple[str, str]
"""The label of a stack, and an address in it."""


class Found(enum.Enum):
    """What the state has at a machine's address."""

    NOTHING = enum.auto()
    OLD = enum.auto()
    """The object that `Life.old` identifies."""
    ANOTHER = enum.auto()


class Observed(NamedTuple):
    """One resource instance that is a machine, or that a host stands for."""

    key: Key
    name: str
    """The name of its host, or its address if it has none."""
    life: Life

    # From the state.
    found: Found = Found.OLD
    identity: Identity | None = None
    """That of the object at its address now."""
    tainted: bool = False
    has_old: bool = False
    has_failed: bool = False
    """Whether its old machine, or anything of a failed one, is set aside."""

    # From the plan.
    change: ChangeKind = ChangeKind.NONE
    """What is still to be applied."""
    was_applied: bool = False
    """Whether the record says that the deployment has applied a change to it."""
    parts: Parts = Parts()
    """What a launch would change."""
    has_parts_left: bool = False
    """Whether something that belongs to it alone, and is not held, is still to be applied."""
    has_traffic: bool = False
    is_held: bool = False
    """Whether anything of the plan sends it requests, and whether some of that is still to be applied."""

    # From the playbook.
    is_rolled: bool = False
    """Whether a rolling play answers for it."""
    launches: bool = False
    """Whether that play can make it beside the old one."""
    is_missing: bool = False
    """Whether it does not exist, although the machines that are rolled count on it."""
    waits: bool = False
    """Whether it cannot come first, since it needs a machine that is still to be replaced."""

    # From the run so far.
    is_prepared: bool = True
    """Whether it has passed each play so far that the plan counted on."""
    is_revisited: bool = False
    """Whether it has passed a play since the apply."""
    failed: bool = False
    excluded: bool = False
    """Whether `--limit` leaves out its host."""
    is_switched: bool = False
    """Whether this run has given it its traffic."""

    @property
    def way(self) -> Way:
        """How it is to be changed."""
        if self.change is ChangeKind.REPLACE:
            return Way.LAUNCH if self.launches and not self.life.never_served else Way.REPLACE
        ways = {ChangeKind.CREATE: Way.CREATE, ChangeKind.UPDATE: Way.UPDATE, ChangeKind.DESTROY: Way.DESTROY}
        return ways.get(self.change, self.life.way)

    @property
    def changes(self) -> bool:
        return self.change is not ChangeKind.NONE

    @property
    def is_doomed(self) -> bool:
        return self.change in (ChangeKind.REPLACE, ChangeKind.DESTROY)

    @property
    def needs_drain(self) -> bool:
        """Whether it may go only after its drain. As in Terraform, a machine whose creation failed need not have it."""
        return not (self.tainted or self.life.never_served)

    @property
    def can_retire_old(self) -> bool:
        """Whether its old machine has begun to retire, and the new one is still fit to take over."""
        is_lost = self.change is ChangeKind.CREATE or self.tainted
        return self.life.phase is Phase.RETIRING and self.has_old and not is_lost

    @property
    def comes_first(self) -> bool:
        """Whether it must pass a rolling play before any machine that serves is drained."""
        is_out = self.is_missing or self.life.is_sick or (self.is_rolled and self.life.is_out_of_service)
        return is_out and not self.waits and self.change is not ChangeKind.DESTROY
