# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's `plan` and `apply` on one stack, with the stack's variables. What an apply did goes into the record."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from .._common.errors import HandoffError, listing
from .._desired_count.plan_check import check_counts_kept
from .._state.aside import home_address, is_aside
from .._terraform.known_changes import KnownChanges
from .._terraform.plan import Plan
from .._terraform.project import ApplyError, Project
from . import ledger
from .approval import action_label
from .blocks import edited_files
from .changes import Change, read_changes
from .run import Run
from .stack import Stack

_RESULT_KEYS = {"create": "created", "update": "updated", "replace": "replaced", "destroy": "destroyed"}


def plan_whole(stack: Stack, project: Project, run: Run, replace: Collection[str]) -> Plan:
    """Return a plan with no targets but the user's."""
    return _plan(stack, project, run, stack.targets, replace, destroy=stack.destroy)


def plan_part(
    stack: Stack,
    project: Project,
    run: Run,
    targets: list[str],
    replace: Collection[str] = (),
    *,
    destroy: bool = False,
) -> Plan:
    """Return a plan for some targets. Only its changes may be read, since it may not have been through `show`."""
    return _plan(stack, project, run, targets, replace, destroy=destroy or stack.destroy, known=stack.known)


def plan_refresh(stack: Stack, project: Project, run: Run, targets: list[str]) -> Plan:
    """Return a plan that only stores what the providers find."""
    variables = stack.variables | stack.counts
    plan = project.plan(
        project.private_file("plan"), run.events, refresh_only=True, targets=targets, variables=variables
    )
    plan.outlast_project(stack.workplace.folder)
    return plan


def apply_plan(stack: Stack, project: Project, plan: Plan, run: Run, *, is_approved_work: bool = True) -> None:
    """Apply a plan. One that only undoes or clears something away spends nothing of the approved plan."""
    changes = [one for one in read_changes(plan.document).values() if one.changes] if is_approved_work else []
    triggered = {
        label: change.identity
        for label, change in stack.pending.items()
        if change.is_triggered and label not in stack.journal.ledger.forced
        if _may_be_triggered(stack, change, changes)
    }
    stack.journal.write([ledger.forced(triggered)] if triggered and changes else [])
    stack.ready = None
    try:
        project.apply(plan, run.events)
    except ApplyError as error:
        # Half of a replacement is reported as a deletion or a creation.
        finished = [one for one in changes if one.label in error.done.get(_RESULT_KEYS.get(one.kind, ""), ())]
        _record(stack, error.done, finished, plan, run)
        raise
    stack.moves = {}
    _record(stack, plan.addresses(), changes, plan, run)


def _plan(
    stack: Stack,
    project: Project,
    run: Run,
    targets: list[str],
    replace: Collection[str],
    *,
    destroy: bool,
    known: KnownChanges | None = None,
) -> Plan:
    plan = project.plan(
        project.private_file("plan"),
        run.events,
        destroy=destroy,
        targets=targets,
        replace=list(replace),
        variables=stack.variables | stack.counts,
        known=known,
    )
    plan.outlast_project(stack.workplace.folder)
    check_counts_kept(plan.document, stack.count_origins)
    if stack.is_saved and (edited := edited_files(stack.approved_plan, plan)):
        raise HandoffError(
            f"The approved plan is stale: {listing(edited)} of {stack.label} has been edited since it was made. "
            "Check out the commit that it was made from, or plan again."
        )
    return plan


def _record(stack: Stack, done: Mapping[str, list[str]], finished: list[Change], plan: Plan, run: Run) -> None:
    aside = stack.set_aside()
    stack.cleared |= {home_address(one) for one in done.get("destroyed", ()) if is_aside(one)}
    for kind, addresses in done.items() if finished else ():
        for address in addresses:
            # With the old one aside, Terraform calls a replacement a creation.
            known = stack.applied["replaced" if address in aside and kind == "created" else kind]
            if address not in known and not is_aside(address):
                known.append(address)
    labels = {change.label for change in finished}
    labels |= {action_label(action) for action in plan.actions if action.trigger in labels or not action.trigger}
    stack.spent |= labels
    stack.settle(labels)
    stack.read_state(run)
    unforced = dict.fromkeys(labels & stack.journal.ledger.forced.keys() - aside)
    events = [ledger.spent(labels), *([ledger.forced(unforced)] if unforced else [])] if labels else []
    stack.journal.write(events, lineage=stack.state.lineage)


def _may_be_triggered(stack: Stack, change: Change, applied: Collection[Change]) -> bool:
    """Tell whether these changes may trigger a replacement. The batch of another machine triggers no follower."""
    ownership = stack.ownership
    if not (own := ownership.follows.get(change.address)) or change.depends_on is None:
        return True
    kinds = {ownership.changes[machine].resource for machine in own}
    for cause in (one for one in applied if one.resource in change.depends_on):
        theirs = {cause.address} if cause.address in ownership.machines else ownership.owners(cause.address)
        if own & theirs or kinds.isdisjoint(ownership.changes[machine].resource for machine in theirs):
            return True
    return False
