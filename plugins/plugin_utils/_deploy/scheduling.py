# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Working out which play has which machine, and refusing a playbook that cannot succeed, before anything is changed."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Protocol

from .._common.errors import HandoffError, listing
from .._inventory.groups import CREATED, UPDATED
from .._inventory.instances import PROVISIONING, RANDOM_IDS, block_address
from .._inventory.records import InventoryRecord
from .._machines.traffic import TRAFFIC
from .._state.show import read_show
from . import shipped
from .batches import obstacles
from .changes import ChangeKind, without_keys
from .deployment import Deployment, Schedule
from .life import Way
from .observation import Key
from .roster import ADDED, BEFORE_APPLY, CREATING, LAUNCHED, REPLACING, UPDATING, Roster
from .run import Play, Run
from .stack import Stack
from .stages import brings_steps, dependencies, instance_blocks
from .turns import batches_of, check_approved_turns
from .world import RealWorld

_MOST_OBSTACLES = 5


class Inventory(Protocol):
    """Ansible's inventory."""

    def read(self, roster: Roster) -> Sequence[InventoryRecord]:
        """Read it again if it lacks something of the roster."""

    def match(self, plays: Sequence[Play], groups: Mapping[str, list[str]]) -> list[Play]:
        """Return the plays with the `hosts` and `serial` that they will have once our groups have these hosts."""


def schedule(deployment: Deployment, inventory: Inventory, run: Run) -> Run:
    """Fill in `deployment.schedule`. Return the run with the inventory as it then is."""
    outline, settings = deployment.outline, deployment.settings
    deployment.schedule = planned = Schedule(planned=deployment.schedule.planned)
    only_plans = not outline.changes
    if only_plans or any(ADDED in play.groups for play in outline.plays):
        planned.extra |= shipped.choose_machines(deployment, run)
    if any(play.is_stage for play in outline.plays):
        _plan_hosts(deployment, None, run)
        _plan_stages(deployment, run)
    elif any(CREATING in play.groups for play in outline.plays):
        _plan_hosts(deployment, None, run)
    elif planned.extra.get(ADDED):
        _plan_hosts(deployment, planned.extra[ADDED], run)
    run = run._replace(records=inventory.read(deployment.roster()))

    def match() -> RealWorld:
        groups = deployment.groups(run.records)
        planned.plays = shipped.plays(settings, groups) if only_plans else inventory.match(outline.plays, groups)
        world = RealWorld(deployment, run)
        planned.rolled = {}
        for play in reversed([play for play in planned.plays if play.rolls]):
            hosts = (world.hosts[name] for name in play.hosts if name in world.hosts)
            planned.rolled |= {key: play for host in hosts if host.can_roll for key in host.keys}
        return world

    world = match()
    # A machine that may be out of service goes through a rolling play before another is drained, if any would take it.
    if adopted := _out_of_service(world):
        planned.extra[REPLACING] = adopted
        match()
        planned.extra[REPLACING] = adopted & planned.rolled.keys()
        world = match()
    for stack in deployment.stacks:
        _link(stack, planned)
    planned.missing = set() if planned.has_stages else _missing(world)
    if planned.rolled or planned.missing:
        deployment.names |= {host.slot: host.name for host in world.hosts.values()}
    _foresee_batches(world)
    planned.counted = {play.key: _counted(play, world) for play in planned.plays}
    if not only_plans:
        _check_tags(deployment, run)
    if not only_plans or settings.serial:
        _check_plays(world)
    if not only_plans:
        check_approved_turns(world)
    return run


def _plan_hosts(deployment: Deployment, chosen: Collection[Key] | None, run: Run) -> None:
    """Give hosts to the machines that the plan will make, or to the chosen among them."""
    for stack in deployment.stacks:
        blocks = instance_blocks(stack, run)
        instances = [one for one in stack.ownership.changes if blocks and block_address(one) in blocks]
        stack.read_files(instances if chosen is None else ())
        if chosen is None:
            machines = {one.resource.address for one in stack.machines_in(_planned_values(stack), run)}
            deployment.schedule.in_place[stack.label] = {one for one in instances if one not in machines}
        for resource in read_show({"values": _planned_values(stack)}).resources:
            key, change = (stack.label, resource.address), stack.pending.get(resource.address)
            is_new = change and change.kind is ChangeKind.CREATE and resource.address in stack.ownership.machines
            if is_new and (chosen is None or key in chosen):
                deployment.schedule.planned[key] = resource._replace(planned=True)


def _plan_stages(deployment: Deployment, run: Run) -> None:
    """Fill `tf_provisioning`. As in Terraform, only `create_before_destroy` keeps an old object beside the new one."""
    planned, settings = deployment.schedule, deployment.settings
    rolling = [play for play in deployment.outline.plays if play.rolls]
    if settings.serial or settings.hold or any(not play.is_stage or play.roles != {"launch"} for play in rolling):
        raise HandoffError(
            f"A playbook that launches {PROVISIONING} follows Terraform's own order, so it takes no handoff_serial, no "
            "handoff_hold, and no role replace, switch or retire. Nothing was changed. To roll, put provision.yml "
            "after a playbook that does."
        )
    planned.extra[PROVISIONING] = set()
    for stack in deployment.stacks:
        blocks, lives = instance_blocks(stack, run), stack.journal.ledger.lives
        changes = [one for one in stack.pending.values() if one.resource in blocks and brings_steps(one)]
        unfinished = [
            address
            for address, life in lives.items()
            if life.is_out_of_service and without_keys(address) in blocks
            if address not in stack.pending or stack.pending[address].kind is not ChangeKind.DESTROY
        ]
        planned.extra[PROVISIONING] |= {(stack.label, one) for one in (*(one.address for one in changes), *unfinished)}
        planned.in_place[stack.label] = {
            one.address for one in changes if one.type in RANDOM_IDS or any(stack.launching.obstacles(one.address))
        }


def _planned_values(stack: Stack) -> Mapping[str, object] | None:
    return (stack.ready or stack.shown).document.get("planned_values")


def _link(stack: Stack, planned: Schedule) -> None:
    """Have the stack read its files if a batch may have to hold something, or to launch."""
    plays = [play for (label, _), play in planned.rolled.items() if label == stack.label]
    unlinked = (change for change in stack.pending.values() if change.depends_on is None)
    may_hold = any(change.type in TRAFFIC or stack.holding.says(change.address) for change in unlinked)
    if any(play.launches for play in plays) or (plays and may_hold):
        stack.read_files()


def _out_of_service(world: RealWorld) -> set[Key]:
    machines = world.observe()
    if not any(play.rolls for play in world.deployment.schedule.plays):
        return set()
    will_roll = any(one.is_rolled and one.changes and one.change is not ChangeKind.CREATE for one in machines)
    return {
        one.key
        for one in machines
        if one.life.is_out_of_service and not one.is_rolled and one.change in (ChangeKind.NONE, ChangeKind.UPDATE)
        if will_roll or one.life.is_sick or (one.life.drained and not one.changes)
    }


def _missing(world: RealWorld) -> set[Key]:
    """Return the machines that do not exist, and without which a roll would leave fewer in service than it seems."""
    deployment, rolled = world.deployment, world.deployment.schedule.rolled
    has_rolling_play = any(play.rolls and not play.groups & {ADDED, LAUNCHED} for play in deployment.schedule.plays)
    missing = set()
    for stack in deployment.stacks:
        changes = [change for change in stack.pending.values() if change.address in stack.ownership.machines]
        rolling = [one for one in changes if one.kind is not ChangeKind.CREATE and (stack.label, one.address) in rolled]
        # With --limit a few machines are tried, and the host of an additional one would be left out.
        siblings = set() if world.run.excluded else {change.resource for change in rolling}
        for change in (one for one in changes if one.kind is ChangeKind.CREATE):
            key = (stack.label, change.address)
            was_in_batch = has_rolling_play and stack.journal.ledger.life(change.address).in_batch
            has_vanished = (bool(rolling) or key in rolled) and change.address in stack.resources
            needs_address = key in rolled and not rolled[key].launches
            # One that needs a machine that is still to be replaced is left to the apply.
            is_counted_on = (has_vanished or change.resource in siblings) and not stack.needs.replacements(
                change.address
            )
            if was_in_batch or needs_address or is_counted_on:
                missing.add(key)
    return missing


def _foresee_batches(world: RealWorld) -> None:
    planned = world.deployment.schedule
    rolling = [play for play in planned.plays if play.rolls]
    machines = world.observe()
    both = [(play, *batches_of(play, world, machines)) for play in rolling]
    planned.batches = [(play, batch) for play, first, _ in both for batch in first]
    planned.batches += [(play, batch) for play, _, rest in both for batch in rest]
    # Which play will have a missing machine shows only once it has been made.
    is_open = any(one.is_missing and not one.launches for one in machines)
    watched = [play for play in planned.plays if play.rolls or play.groups]
    early = [play for play, first, _ in both if first or is_open]
    planned.early = [play.key for play in early] if any(play is not watched[0] for play in early) else []


def _counted(play: Play, world: RealWorld) -> set[str]:
    """Return the hosts that must have passed a play before they are changed."""
    hosts = (world.hosts[name] for name in play.hosts if name in world.hosts)
    return {
        host.name
        for host in hosts
        if host.is_doomed or (host.fate is ChangeKind.UPDATE and UPDATING in play.groups)
        if not (play.rolls and host.can_roll)
    }


def _check_plays(world: RealWorld) -> None:
    planned = world.deployment.schedule
    for play, batch in planned.batches:
        if play.is_stage and play.serial:
            raise HandoffError(f"The play {play.name!r} makes all its instances at once. Remove its `serial`.")
        if play.runs_once and len(batch) > 1:
            raise HandoffError(
                f"The play {play.name!r} has `run_once` on a role of handoff.terraform, which would then serve one "
                "host of each batch alone. Nothing was changed. Remove it: each batch is applied once anyway."
            )
    for stack in world.deployment.stacks:
        turns = _turns(stack, world)
        if planned.has_stages and turns:
            turns = _stage_turns(stack, turns)
        found = [
            *_launch_obstacles(stack, world, turns),
            *(obstacles(stack.ownership, turns, stack.pending) if turns else ()),
        ]
        if found := list(dict.fromkeys(found)):
            sentences = ". ".join(found[:_MOST_OBSTACLES])
            raise HandoffError(f"This change cannot be rolled, so nothing was changed. {sentences}.")


def _turns(stack: Stack, world: RealWorld) -> dict[str, int]:
    """Return the number of each machine's batch. The missing ones that no play makes come before all."""
    planned = world.deployment.schedule
    turns: dict[str, tuple[int, str]] = {}
    for number, (_, batch) in enumerate(planned.batches, 1):
        for host in (world.hosts[name] for name in batch if name in world.hosts):
            own = host.addresses if host.stack.label == stack.label and host.can_roll else ()
            for address in (one for one in own if one in stack.pending and one in stack.ownership.machines):
                first, name = turns.setdefault(address, (number, host.name))
                if first != number and name != host.name:
                    raise HandoffError(
                        f"{name} and {host.name} are one machine, {address}, but are in different batches. "
                        "Nothing was changed. Leave one of them out of the rolling play."
                    )
    missing = [address for label, address in planned.missing if label == stack.label]
    return {one: 0 for one in missing if not stack.needs.replacements(one)} | {
        one: turn for one, (turn, _) in turns.items()
    }


def _stage_turns(stack: Stack, turns: Mapping[str, int]) -> dict[str, int]:
    """Add the machines that have no steps, each in the first stage that it need not wait for."""
    needs, stages = dependencies(stack), {without_keys(address): turn for address, turn in turns.items()}
    for block, stage in stages.items():
        if late := sorted(name for name in needs[block] if stages.get(name, 0) >= stage):
            raise HandoffError(
                f"{block} depends on {listing(late)}, but the playbook does not make it later. Nothing was changed. "
                "Move its group to a later pair of plays."
            )
    changes = (one for one in stack.pending.values() if one.address in stack.ownership.machines)
    return {
        one.address: max((stages.get(name, 0) for name in needs[one.resource]), default=0) + 1 for one in changes
    } | dict(turns)


def _launch_obstacles(stack: Stack, world: RealWorld, turns: Mapping[str, int]) -> Iterator[str]:
    planned = world.deployment.schedule
    leaving = [
        one for one in stack.pending.values() if one.kind is ChangeKind.DESTROY and one.address in stack.machines
    ]
    positions = {play.key: position for position, play in enumerate(planned.plays)}
    for machine in world.observe():
        label, address = machine.key
        if label != stack.label or address not in turns:
            continue
        if machine.way is Way.LAUNCH and machine.changes:
            yield from stack.launching.obstacles(address)
        elif machine.way is Way.CREATE and machine.launches:
            yield from stack.launching.creation_obstacles(address, leaving)
        own = planned.rolled.get(machine.key)
        later = [play for play in planned.plays if own and positions[play.key] > positions[own.key]]
        for trigger in (one for one in stack.needs.triggers(address) if one not in turns):
            if any((label, trigger) in world.keys_of(planned.counted[play.key]) for play in later):
                yield (
                    f"{address} is replaced because {trigger} changes, which a later play has yet to prepare. Add "
                    f"{UPDATING} to the rolling play"
                )
    for action in stack.shown.actions:
        if len({turns[one] for one in stack.ownership.follows.get(action.trigger or "", ()) if one in turns}) > 1:
            yield (
                f"{action.address} would run in each batch, since {action.trigger} changes in each. Take the machines "
                "in one batch, or let something else trigger that action"
            )


def _check_tags(deployment: Deployment, run: Run) -> None:
    """Refuse --tags that change machines without their drain, or would have `finish` record them as configured."""
    groups, finishes = deployment.groups(run.records), deployment.outline.finishes
    filled = {group for group in BEFORE_APPLY if groups.get(group)}
    makes_machines = any(
        change.makes_object and change.address in stack.machines
        for stack in deployment.stacks
        for change in stack.pending.values()
    )
    if finishes and (groups[CREATED] or makes_machines):
        filled.add(CREATED)
    if finishes and (groups[UPDATED] or groups[UPDATING]):
        filled.add(UPDATED)
    for group, task in deployment.outline.untagged.items():
        if group in filled:
            raise HandoffError(
                f"--tags would change machines, but leaves out the task {task!r} of a play on {group}. Nothing was "
                "changed. Give that play the tags too. To do without a task on purpose, use --skip-tags."
            )
