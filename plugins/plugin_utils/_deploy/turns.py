# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The batches of one rolling play. They are Ansible's own, except where the record or the plan needs another order."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from .._common.errors import HandoffError, listing
from .batches import largest_batch, split
from .changes import ChangeKind
from .life import Phase, Way
from .observation import Observed
from .run import Play
from .stack import Stack
from .world import RealWorld

Batches = list[list[str]]


def batches_of(play: Play, world: RealWorld, machines: Sequence[Observed]) -> tuple[Batches, Batches]:
    """Return the batches of the hosts that must come before all others of any play, and those of the rest."""
    deployment, run = world.deployment, world.run
    rolled = deployment.schedule.rolled
    by_key = {machine.key: machine for machine in machines}
    depths = {stack.label: stack.needs.depths(strict=not play.launches) for stack in deployment.stacks}
    numbers = {stack.label: number for number, stack in enumerate(deployment.stacks)}
    leads = (
        next(
            (other.key for other in deployment.schedule.plays if (other.rolls or other.groups) and other.hosts),
            play.key,
        )
        == play.key
    )

    def own(name: str) -> list[Observed]:
        return [by_key[key] for key in world.keys_of([name]) if key in by_key]

    def comes_first(name: str) -> bool:
        # In the first rolling play, what is to be made comes first anyway.
        return any(
            one.comes_first
            and rolled.get(one.key, play).key == play.key
            and not (leads and one.way is Way.CREATE and one.changes)
            for one in own(name)
        )

    def stage(name: str) -> tuple[int, ...]:
        """Hosts of different stages never share a batch."""
        found = own(name)
        approved = max((_approved_turn(deployment.stack(one.key[0]), one)[0] for one in found), default=0)
        if not play.launches:
            return (approved,)
        return approved, *max(
            ((numbers[one.key[0]], depths[one.key[0]].get(one.key[1], 0)) for one in found), default=(0, 0)
        )

    def place(name: str) -> tuple[object, ...]:
        found = own(name)
        depth = max((depths[one.key[0]].get(one.key[1], 0) for one in found), default=0)
        return (
            stage(name),
            depth,
            not any(one.life.is_sick for one in found),
            not any(one.change is ChangeKind.CREATE for one in found),
            not any(one.tainted for one in found),
        )

    def cut(names: list[str], serial: Sequence[int | str]) -> Batches:
        return [list(part) for batch in split(sorted(names, key=place), serial) for _, part in groupby(batch, stage)]

    names = [name for name in play.hosts if name not in run.excluded and name not in run.failed]
    if play.is_stage:
        return [], [names] if names else []
    first = list(filter(comes_first, names))
    # One whose old machine is still being retired can be replaced again only after that.
    again = {
        name
        for name in first
        if any(one.life.phase is Phase.RETIRING and one.has_old and one.changes for one in own(name))
    }
    rest = [name for name in names if name in again or name not in first]
    unmade = sum(one.is_missing and not one.is_rolled for one in machines)
    return cut(first, [largest_batch(play.serial, len(play.hosts) + unmade)]), cut(rest, play.serial)


def turns_to_approve(world: RealWorld, stack: Stack) -> dict[str, tuple[int, str]]:
    """Return the number of each machine's batch, and its way, for the notes of a saved plan."""
    by_key = {machine.key: machine for machine in world.observe() if machine.changes and machine.is_rolled}
    return {
        key[1]: (number, by_key[key].way)
        for number, (_, batch) in enumerate(world.deployment.schedule.batches, 1)
        for key in world.keys_of(batch)
        if key[0] == stack.label and key in by_key
    }


def check_approved_turns(world: RealWorld) -> None:
    """Refuse a playbook that would not change the machines in the way that the approver saw."""
    deployment = world.deployment
    machines = {one.key: one for one in world.observe() if one.change in (ChangeKind.REPLACE, ChangeKind.UPDATE)}
    turns = {key: _approved_turn(deployment.stack(key[0]), machine) for key, machine in machines.items()}
    bound = [machine for key, machine in machines.items() if turns[key][0]]
    numbers = [
        turns[key][0]
        for _, batch in deployment.schedule.batches
        for key in world.keys_of(batch)
        if key in machines and turns[key][0] and not machines[key].comes_first
    ]
    if loose := [one.name for one in bound if not one.is_rolled]:
        fault = f"has {listing(loose)} in a batch, and no rolling play here does"
    elif replaced := [one.name for one in bound if turns[one.key][1] == Way.LAUNCH and not one.launches]:
        fault = f"launches {listing(replaced)} beside the old machine, and the play here would destroy that first"
    elif numbers != sorted(numbers):
        fault = "has the batches in another order than the plays here"
    else:
        return
    raise HandoffError(
        f"The approved plan's summary {fault}. Nothing was changed. Deploy with the playbook and the handoff_serial "
        "that it was made for, or plan again from this playbook with `-e handoff_plan_only=true`."
    )


def _approved_turn(stack: Stack, machine: Observed) -> tuple[int, str]:
    """Return the batch and the way that were approved for a machine. The number is 0 if there are none."""
    number, way = stack.turns.get(machine.key[1], (0, ""))
    return number, way
