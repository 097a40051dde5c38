# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The plays of a deployment: which of our roles they hold, and what a roll adds to them.

A play has no hook before its first task or after its last. But a roll must stop before the next batch is drained, and
a rerun must take the sick machines first, whatever the play's `serial`. So the files in `playbooks/roll` are inserted.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

from ansible.errors import AnsibleError

from .._common.errors import HandoffError
from .._deploy.deployment import SICK, Deployment
from .._deploy.hosts import GROUPS, REPLACING
from .._deploy.run import RollingPlay
from . import compat
from .folders import SHIPPED_PLAYBOOKS

_ROLES = ("plan", "replace", "apply", "finish")
_SWITCHED_OFF = ["!all"]
"""The hosts of the rolling play of `deploy` when there is no handoff_serial."""
_INSERTS = SHIPPED_PLAYBOOKS / "roll"


class LaterPlays:
    """What follows the task that makes the plan, up to the next such task. It serves as `_deploy.run.Playbook`."""

    def __init__(self, playbook: compat.RunningPlaybook, task: Any) -> None:
        self._playbook = playbook
        later = list(takewhile(lambda found: found[1] != "plan", self._roles_after(task)))
        before_apply = takewhile(lambda found: found[1] != "apply", later)
        positions = dict.fromkeys(at for at, role in before_apply if role == "replace" and at != playbook.position)
        self._rolling = [at for at in positions if self._listed(at, "hosts") != _SWITCHED_OFF]
        self.rolls = bool(self._rolling)
        self.applies = any(role == "apply" for _, role in later)
        self.finishes = any(role == "finish" for _, role in later)
        if self.applies and any(
            role == "replace" and at not in positions and at != playbook.position for at, role in later
        ):
            raise HandoffError(
                "The role handoff.terraform.replace comes after the role apply, which would replace all machines at "
                "once. Nothing was changed. Put its play between the roles plan and apply."
            )
        self._last = max((at for at, _ in later), default=playbook.position)

    def untagged_tasks(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for position in range(self._playbook.position + 1, self._last + 1):
            play = self._playbook.plays[position]
            # A group after `!` is not the play's.
            groups = set(re.findall(r"(?<![!\w])\w+", str(play.hosts))) & set(GROUPS)
            if position in self._rolling:
                groups.add(REPLACING)
            if groups and (tasks := self._playbook.untagged_tasks(play)):
                for group in sorted(groups):
                    found.setdefault(group, str(tasks[0].get_name()))
        return found

    def rolling_plays(self, groups: Mapping[str, list[str]]) -> list[RollingPlay]:
        inventory = self._playbook.inventory
        for name, members in groups.items():
            group = inventory.groups[inventory.add_group(name)]
            for host in list(group.hosts):
                group.remove_host(host)
            for member in members:
                group.add_host(inventory.hosts[member])
        inventory.reconcile_inventory()
        return list(map(self._rolling_play, self._rolling))

    def _rolling_play(self, position: int) -> RollingPlay:
        play = self._playbook.plays[position]
        name, pattern = str(play.get_name()), self._listed(position, "hosts")
        (order,) = self._listed(position, "order") or ["inventory"]
        (strategy,) = self._listed(position, "strategy")
        if order == "shuffle" or strategy.endswith(("free", "host_pinned")):
            raise HandoffError(
                f"The play {name!r} replaces machines, so the hosts of a batch must be known and keep in step. "
                "Give it `strategy: linear`, and no `order: shuffle`."
            )
        hosts = self._playbook.inventory.get_hosts(pattern, ignore_limits=True, ignore_restrictions=True, order=order)
        return RollingPlay(name, self._listed(position, "serial"), [host.name for host in hosts], pattern, position)

    def _listed(self, position: int, keyword: str) -> list[str]:
        try:
            value = self._playbook.render(self._playbook.plays[position], keyword)
        except AnsibleError as error:
            raise HandoffError(
                f"`{keyword}` of a play that replaces machines must be known before the plan: {error}"
            ) from None
        return [str(one) for one in (value if isinstance(value, list) else [value]) if one is not None]

    def _roles_after(self, current: Any) -> Iterator[tuple[int, str]]:
        """Yield each of our roles after the current task, with the position of its play."""
        playbook = self._playbook
        for position in range(playbook.position, len(playbook.plays)):
            tasks = [task for task in playbook.tasks(playbook.plays[position]) if _role_of(task)]
            if position == playbook.position:
                plans = [number for number, task in enumerate(tasks) if _role_of(task) == "plan"]
                own = [number for number in plans if compat.is_same_task(tasks[number], current)]
                # An included task is not in the list.
                tasks = tasks[next(iter(own or plans), -1) + 1 :]
            yield from ((position, str(_role_of(task))) for task in tasks)


def _role_of(task: Any) -> str | None:
    """Return which of our roles this task includes, or does the main work of."""
    if included := compat.included_role(task):
        return next((role for role in _ROLES if included == f"handoff.terraform.{role}"), None)
    step = task.args.get("step") if task.action == "handoff.terraform._deploy" else None
    return step if step in _ROLES else None


def insert_plays(deployment: Deployment, playbook: compat.RunningPlaybook) -> None:
    """Open and close each batch of the rolling plays, and put the sick machines before all others."""
    first = deployment.roll.plays[0].position
    retries: list[Any] = []
    for rolling in reversed(deployment.roll.plays):
        play = playbook.plays[rolling.position]
        playbook.prepend_tasks(play, _INSERTS / "open_batch.yml")
        playbook.plays[rolling.position + 1 : rolling.position + 1] = _load("close.yml", deployment, playbook)
        if deployment.roll.resumes:
            retry = play.copy()
            retry.hosts = [*rolling.pattern, f"&{SICK}"]
            retry.serial = [deployment.roll.retry_sizes[rolling.position]]
            retries = [retry, *_load("close.yml", deployment, playbook), *retries]
    if retries:
        playbook.plays[first:first] = [*_load("repair.yml", deployment, playbook), *retries]


def _load(name: str, deployment: Deployment, playbook: compat.RunningPlaybook) -> list[Any]:
    plays = playbook.load_plays(_INSERTS / name)
    plays[-1].hosts = [deployment.host]
    return plays
