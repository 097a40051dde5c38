# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Working out the batches of a roll before it begins, and refusing one that cannot succeed."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, pairwise

from .._common.errors import HandoffError
from .batches import batch_sizes, largest_batch, must_wait_for, obstacles
from .changes import ChangeKind
from .deployment import Deployment
from .hosts import ManagedHost, groups_of
from .run import RollingPlay, Run
from .stack import Stack

FindPlays = Callable[[Mapping[str, list[str]]], list[RollingPlay]]


def foresee(deployment: Deployment, find_plays: FindPlays, begun: Mapping[Stack, set[str]], run: Run) -> None:
    """Fill in `deployment.roll`. `begun` are the machines that a run on another runner has started on."""
    _suspect_last_batch(deployment, find_plays, begun, run)
    roll = deployment.roll
    hosts = {host.name: host for host in deployment.hosts(run.records)}
    plays = roll.plays = find_plays(groups_of(hosts.values()))
    roll.covered = {name for play in plays for name in play.hosts if name in hosts and _can_roll(hosts[name])}
    deployment.names = {host.slot: host.name for host in hosts.values()}

    may_lead = {name for name in roll.covered if name not in run.excluded and not _must_wait(hosts[name])}
    sick = [name for name, host in hosts.items() if host.is_on_trial and name in may_lead]
    roll.postponed = {name for name, host in hosts.items() if host.is_on_trial and name not in may_lead}
    if left_out := [name for name in roll.postponed & roll.covered if name in run.excluded]:
        raise HandoffError(f"The roll stopped at {min(left_out)}, which must pass first. Add it to --limit.")
    roll.doubtful = [name for name, host in hosts.items() if name in may_lead and _is_out_of_service(host)]
    absent = {stack: absent_machines(stack) for stack in deployment.stacks}
    roll.resumes = bool(sick or roll.doubtful or any(absent.values()))

    roll.batches = []
    for play in plays:
        size = largest_batch(play.serial, len(play.hosts) + sum(map(len, absent.values())))
        roll.retry_sizes[play.position] = size
        retried = {name for batch in roll.batches for name in batch}
        roll.batches += _split([name for name in play.hosts if name in sick and name not in retried], [size])
    for play in plays:
        names = [name for name in play.hosts if name not in run.excluded and name not in sick]
        roll.batches += _split(names, play.serial)
    for stack in deployment.stacks:
        _refuse_obstacles(stack, [[hosts[name] for name in batch if name in hosts] for batch in roll.batches], absent)


def absent_machines(stack: Stack) -> list[str]:
    """Return the machines that an interrupted batch has destroyed, and not made again."""
    return [
        address
        for address in stack.order
        if address in stack.progress.on_trial
        and address in stack.pending
        and stack.pending[address].kind is ChangeKind.CREATE
        and not must_wait_for(stack.ownership, address, stack.pending)
    ]


def _split(names: list[str], serial: Sequence[int | str]) -> list[list[str]]:
    ends = accumulate(batch_sizes(serial, len(names)), initial=0)
    return [names[start:end] for start, end in pairwise(ends)]


def _suspect_last_batch(
    deployment: Deployment, find_plays: FindPlays, begun: Mapping[Stack, set[str]], run: Run
) -> None:
    """Put on trial the machines that may have been in the last batch of a run that left no progress here.

    A batch begins only when all before it have passed, and machines are always taken in the same order.
    """
    if not any(begun.values()):
        return
    for stack, addresses in begun.items():
        stack.progress.on_trial |= addresses
        stack.progress.in_place |= {one for one in addresses if stack.approved[one].kind is ChangeKind.UPDATE}
    hosts = {host.name: host for host in deployment.hosts(run.records)}
    suspects: list[ManagedHost] = []
    for play in find_plays(groups_of(hosts.values())):
        members = [hosts[name] for name in play.hosts if name in hosts]
        if started := [host for host in members if host.is_in(begun.get(host.stack, ()))]:
            absent = sum(len(absent_machines(stack)) for stack in begun)
            suspects = started[-max(batch_sizes(play.serial, len(members) + absent)) :]
    for stack, addresses in begun.items():
        kept = {address for host in suspects if host.stack is stack for address in host.addresses}
        cleared = addresses - kept - stack.pending.keys()
        stack.progress.on_trial -= cleared
        stack.progress.in_place -= cleared
        stack.progress.passed |= cleared


def _can_roll(host: ManagedHost) -> bool:
    return not host.is_member and host.fate is not ChangeKind.DESTROY


def _must_wait(host: ManagedHost) -> bool:
    stack = host.stack
    earlier = {
        other
        for address in host.addresses
        if address in stack.ownership.machines
        for other in must_wait_for(stack.ownership, address, stack.pending)
    }
    return bool(earlier - set(host.addresses) - stack.progress.on_trial)


def _is_out_of_service(host: ManagedHost) -> bool:
    progress = host.stack.progress
    was_handed_over = host.is_on_trial and (host.is_in(progress.addresses) or host.is_in(progress.begun))
    return host.fate is ChangeKind.REPLACE and (host.tainted or was_handed_over)


def _refuse_obstacles(stack: Stack, batches: list[list[ManagedHost]], absent: Mapping[Stack, list[str]]) -> None:
    turns: dict[str, tuple[int, str]] = {}
    machines: list[set[str]] = [set(absent[stack])]
    for number, batch in enumerate(batches):
        machines.append(set())
        for host in batch:
            if host.stack is not stack or not _can_roll(host):
                continue
            for change in host.changes:
                first, name = turns.setdefault(change.address, (number, host.name))
                if first == number:
                    machines[-1].add(change.address)
                elif name != host.name:
                    raise HandoffError(
                        f"{name} and {host.name} are one machine, {change.address}, but are in different batches. "
                        "Nothing was changed. Leave one of them out of the rolling play."
                    )
    if any(machines) and (found := list(obstacles(stack.ownership, machines, stack.pending))):
        raise HandoffError(f"This change cannot be rolled, so nothing was changed. {'. '.join(found[:5])}.")
