# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps around each batch of a rolling play. Which hosts form a batch, and when it runs, is Ansible's business."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from .._common.errors import HandoffError, listing
from .._inventory.records import InventoryRecord
from .batch_plan import apply_batch, has_work, plan_batch, record_moves
from .changes import ChangeKind
from .deployment import Batch, Deployment
from .foresight import absent_machines
from .hosts import ManagedHost
from .planning import follow_counts, plan_again
from .run import Run
from .stack import Stack
from .whole_apply import apply_stack, rolled_machines


def open_batch(deployment: Deployment, names: Sequence[str], tolerance: float | None, run: Run) -> None:
    """Begin a batch, before its drain: plan it, and record that its machines are on trial."""
    hosts = {host.name: host for host in deployment.hosts(run.records)}
    if tolerance is None and (lost := [name for name in run.failed if name in hosts and hosts[name].is_doomed]):
        deployment.roll.stopped = True
        raise _stop(deployment, run, f"{listing(lost)} failed before its turn.")
    batch = Batch({name: hosts.get(name) for name in names}, tolerance)
    for stack, machines in _machines(batch.hosts.values()).items():
        _get_ready(deployment, stack, run)
        if has_work(stack, machines):
            with stack.opened() as project:
                batch.plans[stack] = machines, plan_batch(stack, project, machines, run)
    deployment.roll.batch = batch
    _put_on_trial(filter(None, batch.hosts.values()))


def current_batch(deployment: Deployment) -> Batch:
    """Return the batch that the `replace` role is part of."""
    if not deployment.roll.batch:
        raise HandoffError(
            "The plan did not foresee this role, so nothing was replaced. Put handoff.terraform.replace in a play of "
            "its own between the roles plan and apply: under `roles`, or with import_role or include_role in the play."
        )
    return deployment.roll.batch


def replace_batch(deployment: Deployment, run: Run) -> None:
    """Apply the changes of the hosts that have come to the role, and note the result for each."""
    batch = current_batch(deployment)
    names = [name for name in batch.arrived if name not in batch.results and name not in run.failed]
    hosts = [host for name in names if (host := batch.hosts[name])]
    fates = {host.name: host.fate for host in hosts if host.fate is not ChangeKind.DESTROY}
    result: dict[str, Any] = {
        "changed": False,
        "replaced": [name for name, fate in fates.items() if fate is ChangeKind.REPLACE],
        "updated": [name for name, fate in fates.items() if fate is ChangeKind.UPDATE],
    }
    try:
        for stack, machines in _machines(hosts).items():
            planned_for, plan = batch.plans.pop(stack, (None, None))
            if not has_work(stack, machines):
                continue
            with stack.opened() as project:
                # A host whose drain failed is no longer among the machines.
                if follow_counts(stack, run) or not plan or planned_for != machines:
                    plan = plan_batch(stack, project, machines, run)
                result["changed"] |= plan.changes
                apply_batch(stack, project, plan, machines, run)
            deployment.outdate_stacks_after(stack)
    except HandoffError as error:
        result |= {"failed": True, "msg": str(error)}
    batch.results |= dict.fromkeys(names, result)


def close_batch(deployment: Deployment, run: Run, configured: Collection[str] = ()) -> None:
    """Judge the batch that has ended, if any, and refuse to go on after a failure.

    `configured` are the hosts that need no further play to be done.
    """
    roll = deployment.roll
    if batch := roll.batch:
        roll.batch = None
        roll.handled.update(batch.arrived)
        sick = []
        for name, host in batch.hosts.items():
            if name in run.failed or batch.results.get(name, {}).get("failed"):
                sick.append(name)
            elif name in batch.arrived and name not in batch.returned:
                run.log.warning(f"Since its batch was applied, {name} is not among the play's hosts, and was left out.")
                sick.append(name)
            elif host and host.fate is not ChangeKind.DESTROY and (name in batch.arrived or not host.changes):
                _pass(deployment, host, is_configured=name in configured)
        for stack in _machines(batch.hosts.values()):
            stack.save_progress()
        roll.stopped |= 100 * len(sick) > (batch.tolerance or 0) * len(batch.hosts)
    if roll.stopped:
        raise _stop(deployment, run, "")


def repair(deployment: Deployment, unreachable: Collection[str], run: Run) -> list[str]:
    """Make the machines that no play could reach: those that are gone, and the broken ones that will be replaced.

    They are out of service already. Return their addresses. Their play then takes them first.
    """
    broken = _machines(host for host in deployment.hosts(run.records) if host.name in unreachable)
    made = []
    for stack in deployment.stacks:
        if machines := frozenset({*absent_machines(stack), *broken.get(stack, ())}):
            _get_ready(deployment, stack, run)
            with stack.opened() as project:
                plan = plan_batch(stack, project, machines, run)
                stack.progress.on_trial |= machines
                apply_batch(stack, project, plan, machines, run)
            deployment.outdate_stacks_after(stack)
            made += sorted(machines)
    return made


def standing(deployment: Deployment, records: Sequence[InventoryRecord]) -> str:
    """Say which machines are new, which are sick, and which are old."""
    hosts = deployment.hosts(records)
    sick = [host.name for host in hosts if host.is_on_trial]
    for stack in deployment.stacks:
        known = {address for host in hosts if host.stack is stack for address in host.addresses}
        sick += sorted(stack.progress.on_trial - known)
    others = [host for host in hosts if not host.is_on_trial]
    old = [host.name for host in others if host.name in deployment.roll.covered and host.changes]
    new = [host.name for host in others if host.is_in(host.stack.progress.passed) and not host.changes]
    return (
        f"New: {listing(new, 50) or 'none'}. Sick: {listing(sick, 50) or 'none'}. "
        f"Old, and untouched: {listing(old, 50) or 'none'}. Run the same command again: it starts with the sick. "
        "To go back, give it the old value."
    )


def _stop(deployment: Deployment, run: Run, cause: str) -> HandoffError:
    deployment.roll.reported = True
    return HandoffError(" ".join(filter(None, ["The roll has stopped.", cause, standing(deployment, run.records)])))


def _machines(hosts: Iterable[ManagedHost | None]) -> dict[Stack, frozenset[str]]:
    """Return the machines that a batch may change, by stack. Those that go for good wait for the last apply."""
    machines: dict[Stack, frozenset[str]] = {}
    for host in hosts:
        if host and not host.is_member and host.fate is not ChangeKind.DESTROY:
            machines[host.stack] = machines.get(host.stack, frozenset()) | set(host.addresses)
    return machines


def _get_ready(deployment: Deployment, stack: Stack, run: Run) -> None:
    """Apply what must precede a batch: earlier stacks that touch no host, and `moved` blocks."""
    hosts = deployment.hosts(run.records)
    for earlier in deployment.stacks[: deployment.stacks.index(stack)]:
        if not earlier.is_done and not any(host.changes for host in hosts if host.stack is earlier):
            apply_stack(deployment, earlier, run)
    with stack.opened() as project:
        follow_counts(stack, run)
        if stack.inputs_changed:
            plan_again(stack, project, run, rolled=rolled_machines(deployment, stack, run))
        if stack.moves:
            record_moves(stack, project, run)


def _put_on_trial(hosts: Iterable[ManagedHost]) -> None:
    stacks = set()
    for host in hosts:
        if host.is_member or host.fate is ChangeKind.DESTROY:
            continue
        progress = host.stack.progress
        if host.fate is ChangeKind.REPLACE:
            progress.in_place -= set(host.addresses)
        elif not host.is_on_trial:
            progress.in_place |= set(host.addresses)
        progress.on_trial |= set(host.addresses)
        progress.passed -= set(host.addresses)
        if not host.stack.is_saved:
            progress.requested = host.stack.options["replace"] or []
        stacks.add(host.stack)
    for stack in stacks:
        stack.save_progress()


def _pass(deployment: Deployment, host: ManagedHost, *, is_configured: bool) -> None:
    progress, addresses = host.stack.progress, set(host.addresses)
    progress.on_trial -= addresses
    progress.in_place -= addresses
    progress.passed |= addresses
    if is_configured:
        if host.is_in(progress.addresses):
            deployment.roll.configured.append(host.name)
        progress.addresses -= addresses
        progress.updated -= addresses
