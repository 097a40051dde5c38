# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The plays of a deployment as the plan foresees them: which of our roles they hold, and which hosts they will have."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, NamedTuple

from ansible.errors import AnsibleError

from .._common.errors import HandoffError
from .._deploy.deployment import store_roster
from .._deploy.roster import ADDED, BEFORE_APPLY, GROUPS, LAUNCHED, REPLACING, Roster
from .._deploy.run import Outline, Play
from .._inventory.records import InventoryRecord, inventory_records
from . import compat
from .deployment_inventory import read_inventory, set_groups
from .folders import deployment_folder

_BATCH_ROLES = ("replace", "launch", "switch", "retire")
_ROLES = ("plan", *_BATCH_ROLES, "apply", "finish")
_SWITCHED_OFF = ["!all"]
"""The hosts of the replacing play of `deploy` when there is no handoff_serial."""
_DEEPEST_INCLUDE = 10


class RoleTask(NamedTuple):
    """The task that does the main work of one of our roles."""

    position: int
    role: str
    task: Any


def later_roles(playbook: compat.RunningPlaybook, current: Any) -> list[RoleTask]:
    """Return our roles that follow the task that makes the plan, up to the next such task."""
    found = [
        RoleTask(position, task.args["step"], task)
        for position in range(playbook.position, len(playbook.plays))
        for task in _own_tasks(playbook, playbook.plays[position], playbook.tasks(playbook.plays[position]))
    ]
    plans = [number for number, one in enumerate(found) if one.role == "plan" and one.position == playbook.position]
    # A task that was included is loaded anew, and so is not the very one that runs.
    own = [number for number in plans if compat.task_id(found[number].task) == compat.task_id(current)]
    return list(takewhile(lambda one: one.role != "plan", found[next(iter(own or plans), -1) + 1 :]))


def outline(playbook: compat.RunningPlaybook, later: Sequence[RoleTask]) -> Outline:
    roles = [one.role for one in later]
    before_apply = later[: roles.index("apply")] if "apply" in roles else later
    in_batches = [one for one in before_apply if one.role in _BATCH_ROLES]
    for one in later:
        if one.role in _BATCH_ROLES and one not in in_batches:
            raise HandoffError(
                f"The role handoff.terraform.{one.role} comes after the role apply, which would replace all machines "
                "at once. Nothing was changed. Put its play between the roles plan and apply."
            )
    last = (
        later[roles.index("apply")].position - 1
        if "apply" in roles
        else max((one.position for one in later), default=0)
    )
    plays = []
    for position in range(playbook.position + 1, last + 1):
        theirs, own = playbook.plays[position], [one for one in in_batches if one.position == position]
        play = Play(
            id(theirs), str(theirs.name or theirs.hosts), groups_named(theirs), frozenset(one.role for one in own)
        )
        if play.rolls and not play.groups & {ADDED, LAUNCHED} and _listed(playbook, theirs, "hosts") == _SWITCHED_OFF:
            continue
        plays.append(play._replace(runs_once=any(one.task.run_once for one in own)))
    positions = {id(play): position for position, play in enumerate(playbook.plays)}
    rolling = {positions[play.key] for play in plays if play.rolls}
    for one in in_batches:
        is_off = one.position > playbook.position and all(positions[play.key] != one.position for play in plays)
        if one.position not in rolling and not (is_off and one.position <= last):
            raise HandoffError(
                f"The role handoff.terraform.{one.role} must be in a play that has the role launch or replace, and "
                "neither plan nor apply. Nothing was changed."
            )
    no_log = any(one.task.no_log for one in later)
    return Outline(plays, "apply" in roles, "finish" in roles, _untagged(playbook, later, rolling), no_log)


def groups_named(play: Any, among: Sequence[str] = BEFORE_APPLY) -> frozenset[str]:
    """Return those of our groups that a play's `hosts` names. One after `!` is not the play's."""
    return frozenset(re.findall(r"(?<![!\w])\w+", str(play.hosts))).intersection(among)


def with_hosts(playbook: compat.RunningPlaybook, theirs: Any, play: Play) -> Play:
    """Return a play with the `hosts` and `serial` that it would have if it started now."""
    if not play.rolls:
        # Any other template may need what an earlier play will set.
        with suppress(HandoffError):
            if play.groups or "{{" not in str(theirs.hosts):
                return play._replace(hosts=playbook.matching_hosts(_listed(playbook, theirs, "hosts")))
        return play
    (order,) = _listed(playbook, theirs, "order") or ["inventory"]
    (strategy,) = _listed(playbook, theirs, "strategy")
    hosts = playbook.matching_hosts(_listed(playbook, theirs, "hosts"), order)
    if (order == "shuffle" or strategy.endswith(("free", "host_pinned"))) and (
        hosts or not play.groups & {ADDED, LAUNCHED}
    ):
        raise HandoffError(
            f"The play {play.name!r} replaces machines, so the hosts of a batch must be known and keep in step. "
            "Give it `strategy: linear`, and no `order: shuffle`."
        )
    return play._replace(hosts=hosts, serial=_listed(playbook, theirs, "serial"))


class PlaybookInventory:
    """The inventory of the running playbook. It serves as `scheduling.Inventory`."""

    def __init__(self, playbook: compat.RunningPlaybook) -> None:
        self._playbook = playbook

    def read(self, roster: Roster) -> Sequence[InventoryRecord]:
        store_roster(deployment_folder(), roster)
        read_inventory(self._playbook, roster)
        return inventory_records()

    def match(self, plays: Sequence[Play], groups: Mapping[str, list[str]]) -> list[Play]:
        set_groups(self._playbook, groups)
        theirs = {id(play): play for play in self._playbook.plays}
        return [with_hosts(self._playbook, theirs[play.key], play) for play in plays]


def _own_tasks(playbook: compat.RunningPlaybook, play: Any, tasks: Sequence[Any], depth: int = 0) -> Iterator[Any]:
    for task in tasks:
        if task.action == "handoff.terraform._deploy":
            if task.args.get("step") in _ROLES:
                yield task
        elif depth < _DEEPEST_INCLUDE:
            for inner in _own_tasks(playbook, play, playbook.included_tasks(play, task), depth + 1):
                inner.run_once = inner.run_once or task.run_once
                yield inner


def _untagged(playbook: compat.RunningPlaybook, later: Sequence[RoleTask], rolling: set[int]) -> dict[str, str]:
    found: dict[str, str] = {}
    for position in range(playbook.position + 1, max((one.position for one in later), default=0) + 1):
        play = playbook.plays[position]
        groups = groups_named(play, GROUPS) or frozenset([REPLACING] if position in rolling else ())
        if groups and (tasks := playbook.untagged_tasks(play)):
            for group in sorted(groups):
                found.setdefault(group, str(tasks[0].get_name()))
    return found


def _listed(playbook: compat.RunningPlaybook, play: Any, keyword: str) -> list[str]:
    try:
        value = playbook.render(play, keyword)
    except AnsibleError as error:
        raise HandoffError(
            f"`{keyword}` of a play that replaces machines must be known before the plan: {error}"
        ) from None
    return [str(one) for one in (value if isinstance(value, list) else [value]) if one is not None]
