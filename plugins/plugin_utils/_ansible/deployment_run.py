# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tasks of a deployment and Ansible's main process share: who has passed what, and which steps have failed."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

from ansible.utils.display import Display

from .._deploy.roster import Roster
from .._deploy.run import Run
from .._inventory.records import inventory_records
from . import compat
from .folders import deployment_folder
from .progress import displayed_events


@dataclass
class Seen:
    """What the main process has seen of the plays. Only it writes this, and each worker is forked with a copy."""

    is_watching: bool = False
    stop: str = ""
    """Why no further play or step may run."""
    round: int = 0
    """Counts the runs of a play on a batch, so that a host's result from an earlier one is not taken for this one's."""
    passed: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    """For each play between the plan and the apply, the hosts that have passed it or were no longer among its hosts."""
    revisited: set[str] = field(default_factory=set)


SEEN = Seen()


def current_run(playbook: compat.RunningPlaybook, roster: Roster | None, *, no_log: bool = False) -> Run:
    chosen = {host.name for host in playbook.inventory.get_hosts(ignore_restrictions=True)}
    earlier = {id(play) for play in playbook.plays[: playbook.position]}
    counted = roster.counted if roster else {}
    return Run(
        log=Display(),
        events=displayed_events(no_log=no_log),
        progress=partial(Display().display, stderr=True),
        records=inventory_records(),
        failed=playbook.failed_hosts(),
        excluded=playbook.inventory.hosts.keys() - chosen,
        unprepared={name for key in earlier & counted.keys() for name in set(counted[key]) - SEEN.passed[key]},
        revisited=SEEN.revisited,
    )


def mark_failure(step: str, *, stops: bool = False) -> None:
    """Let the main process know that a step has failed, whatever `rescue` or `ignore_errors` makes of that."""
    if deployment_folder().exists():
        (deployment_folder() / f"{step}.{'stops' if stops else 'failed'}").touch()


def unmark_failure(step: str) -> None:
    (deployment_folder() / f"{step}.failed").unlink(missing_ok=True)


def failed_steps(*, that_stop: bool = False) -> list[str]:
    return sorted(path.stem for path in deployment_folder().glob("*.stops" if that_stop else "*.failed"))
