# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a machine stands in a deployment. `model` moves it from phase to phase.

replace, update:  waiting -> draining -> changing -> unconfigured -> switching ------------> passed -> settled
create:           waiting -------------> changing -> unconfigured -> switching ------------> passed -> settled
launch:           waiting -------------> changing -> unconfigured -> switching -> retiring -> passed -> settled
                                             '------------'--------------'--> returning -> failed -> waiting
destroy:          waiting -> draining -> changing -----------------------------------------------------> settled
"""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import NamedTuple

from .._state.identity import Identity


class Phase(enum.StrEnum):
    """The values are the words that `status`, the messages and the docs use."""

    WAITING = "waiting"
    """A deployment that has begun will change it, and has not touched it yet."""
    DRAINING = "draining"
    """The plays that take it out of service have begun."""
    CHANGING = "changing"
    """Terraform has been told to make, replace, update or destroy it."""
    UNCONFIGURED = "unconfigured"
    """It is new or changed, and has passed no play. In a batch, its traffic is held."""
    SWITCHING = "switching"
    """It is being given its traffic, or has it."""
    RETIRING = "retiring"
    """It serves, and the old machine is being taken away."""
    PASSED = "passed"
    """It has passed its batch, and the role `finish` has not seen it yet."""
    RETURNING = "returning"
    """The new machine has failed, and the old one is being put back."""
    FAILED = "failed"
    """The old machine serves, and the one that failed is kept aside."""
    SETTLED = "settled"
    """Nothing is left to do. The record does not list such a machine."""


class Way(enum.StrEnum):
    """How a machine is changed."""

    CREATE = "create"
    UPDATE = "update"
    REPLACE = "replace"
    """The old machine goes before the new one is configured."""
    LAUNCH = "launch"
    """The old machine serves until the new one has passed."""
    DESTROY = "destroy"


class Parts(NamedTuple):
    """What a launch changes besides its machine. It is recorded, since setting objects aside erases their links."""

    aside: Mapping[str, int] = {}
    """What is set aside, with the machine. Each has a rank, and the highest is destroyed first."""
    traffic: tuple[str, ...] = ()
    """Those of `aside` that send the machine requests."""
    followers: Mapping[str, str] = {}
    """What is pointed at the new machine where it stands. Each has a digest, which tells whether that has happened."""


class Life(NamedTuple):
    """What the record says of one machine."""

    phase: Phase = Phase.SETTLED
    way: Way = Way.UPDATE
    host: str = ""
    old: Identity | None = None
    """Tells the object that was there before the change from any later one."""
    in_batch: bool = False
    """Whether a rolling play has begun with it, and it has not passed that play."""
    drained: bool = False
    """Whether it was drained, and has been neither changed nor put back since."""
    is_new: bool = False
    is_updated: bool = False
    """Whether it was made, or changed in place, since the role `finish` last saw it."""
    parts: Parts = Parts()

    @property
    def is_beside_old(self) -> bool:
        """Whether it is in a launch that can still be undone."""
        phases = (Phase.CHANGING, Phase.UNCONFIGURED, Phase.SWITCHING, Phase.RETURNING)
        return self.way is Way.LAUNCH and self.phase in phases

    @property
    def is_sick(self) -> bool:
        """Whether its batch has begun, and it has not passed."""
        return self.in_batch and self.phase is not Phase.FAILED

    @property
    def never_served(self) -> bool:
        """Whether a batch has handed it to Terraform, and it has had no traffic since."""
        return self.in_batch and self.way is not Way.LAUNCH and self.phase in (Phase.CHANGING, Phase.UNCONFIGURED)

    @property
    def is_out_of_service(self) -> bool:
        """Whether nothing shows that it serves. An apply with no batch, too, leaves a new machine unconfigured."""
        is_unfinished = self.phase in (Phase.CHANGING, Phase.UNCONFIGURED) and self.way is not Way.UPDATE
        return self.is_sick or self.drained or is_unfinished

    @property
    def is_created(self) -> bool:
        """Whether its host belongs in `tf_created`."""
        return self.is_new or (self.way is Way.LAUNCH and self.phase in (Phase.UNCONFIGURED, Phase.SWITCHING))

    def at_rest(self) -> Life:
        """Return the life without the change that it was in, and with all that it still owes."""
        if not (self.drained or self.is_new or self.is_updated):
            return Life()
        phase = Phase.DRAINING if self.drained else Phase.PASSED
        return self._replace(phase=phase, way=Way.UPDATE, in_batch=False, parts=Parts())
