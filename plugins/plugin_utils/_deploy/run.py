# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a deployment needs from the run of Ansible that it is part of."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from .._common.log import Log
from .._inventory.records import InventoryRecord
from .._terraform.events import Events


class Workplace(NamedTuple):
    """Where Terraform runs. It is the same for every step, whichever host the step's task is for."""

    base: Path
    """The folder where the relative paths of the apply module's options start."""
    environment: Mapping[str, str]
    home: Path
    """Ansible's own folder, by default `~/.ansible`."""
    folder: Path
    """A private folder that lasts as long as the run."""


class Run(NamedTuple):
    """The run as one step finds it."""

    log: Log
    events: Events
    records: Sequence[InventoryRecord]
    """Each inventory file of ours, as it was last read."""
    failed: Collection[str] = ()
    """The hosts that have failed or were unreachable, and so take part in no further play."""
    excluded: Collection[str] = ()
    """The hosts that `--limit` leaves out."""


class RollingPlay(NamedTuple):
    """A play that holds the `replace` role."""

    name: str
    serial: Sequence[int | str]
    hosts: list[str]
    """In the order in which Ansible will take them, and whatever `--limit` says."""
    pattern: Sequence[str] = ()
    position: int = 0
    """Its index among the plays of the playbook."""


class Playbook(Protocol):
    """The plays that follow the plan."""

    rolls: bool
    applies: bool
    finishes: bool

    def rolling_plays(self, groups: Mapping[str, list[str]]) -> list[RollingPlay]:
        """Return the rolling plays as they will be once our groups have these hosts."""

    def untagged_tasks(self) -> dict[str, str]:
        """Return those of our groups from whose plays `--tags` leaves out a task, each with the first such task."""
