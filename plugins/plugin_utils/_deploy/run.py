# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a deployment needs from the run of Ansible that it is part of."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from .._common.log import Log
from .._inventory.instances import PROVISIONING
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
    pid: int
    """The main process of the run."""


class Run(NamedTuple):
    """The run as one step finds it."""

    log: Log
    events: Events
    progress: Callable[[str], None]
    """Shows a line that says what we are waiting for."""
    records: Sequence[InventoryRecord]
    """Each inventory file of ours, as it was last read."""
    failed: Collection[str] = ()
    """The hosts that have failed or were unreachable, and so take part in no further play."""
    excluded: Collection[str] = ()
    """The hosts that `--limit` leaves out."""
    unprepared: Collection[str] = ()
    """The hosts that have not passed an earlier play that the plan counted on."""
    revisited: Collection[str] = ()
    """The hosts that have passed a play since the apply."""


class Play(NamedTuple):
    """A play between the roles `plan` and `apply`."""

    key: int
    """Tells the play from the others of the run."""
    name: str
    groups: frozenset[str] = frozenset()
    """Those of our groups that its `hosts` names."""
    roles: frozenset[str] = frozenset()
    """Those of the roles `replace`, `launch`, `switch` and `retire` that it has."""
    runs_once: bool = False
    """Whether one of these has `run_once`, so that it would serve only one host of a batch."""
    serial: Sequence[int | str] = ()
    hosts: Sequence[str] = ()
    """In the order in which Ansible would take them, and whatever `--limit` says."""

    @property
    def launches(self) -> bool:
        return "launch" in self.roles

    @property
    def is_stage(self) -> bool:
        """Whether it follows Terraform's own order. See `stages`."""
        return self.launches and PROVISIONING in self.groups

    @property
    def rolls(self) -> bool:
        return self.launches or "replace" in self.roles


class Outline(NamedTuple):
    """What follows the plan in the playbook."""

    plays: Sequence[Play] = ()
    """Without their `serial` and `hosts`, which depend on the groups."""
    applies: bool = False
    finishes: bool = False
    untagged: Mapping[str, str] = {}
    """Those of our groups from whose plays `--tags` leaves out a task, each with the first such task."""
    no_log: bool = False
    """Whether one of the roles has `no_log`. What Terraform does for them between plays is then hidden too."""

    @property
    def changes(self) -> bool:
        """Whether any role after the plan would change something."""
        return self.applies or any(play.rolls for play in self.plays)
