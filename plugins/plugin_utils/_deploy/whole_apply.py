# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Applying all that is left of one stack's plan."""

from __future__ import annotations

from .._common.errors import HandoffError, listing
from .._terraform.project import Project
from .deployment import Deployment
from .planning import UnapprovedError, follow_counts, open_state, plan_again, plan_first
from .run import Run
from .stack import Stack


def apply_stack(deployment: Deployment, stack: Stack, run: Run) -> None:
    """Apply the stack with no batch's targets, so that its outputs are right too."""
    with stack.opened() as project:
        if stack.waits_for:
            _plan_at_last(stack, project, run)
        else:
            follow_counts(stack, run)
            if not stack.ready or stack.inputs_changed:
                plan_again(stack, project, run, rolled=rolled_machines(deployment, stack, run))
        plan = stack.ready
        if plan is None:
            raise AssertionError("Each branch above leaves a plan")
        if plan.needs_apply:
            stack.apply(project, plan, run)
            shown = None if stack.options["include_sensitive"] else run.events.outputs
            stack.outputs = project.outputs() if shown is None else shown
        elif plan is not stack.shown:
            stack.outputs = project.outputs(plan)
    stack.progress.begun, stack.progress.forced = {}, {}
    stack.is_done = True
    if not stack.progress.lineage and plan.changes:
        _check_first_state(stack, run)
    stack.save_progress()
    if plan.changes:
        deployment.outdate_stacks_after(stack)


def rolled_machines(deployment: Deployment, stack: Stack, run: Run) -> frozenset[str]:
    """Return the machines of a stack that the playbook changes only in batches."""
    hosts = deployment.hosts(run.records)
    rolled = [host for host in hosts if host.stack is stack and host.name in deployment.roll.covered]
    return frozenset(address for host in rolled for address in host.addresses)


def _plan_at_last(stack: Stack, project: Project, run: Run) -> None:
    if stack.is_saved:
        raise UnapprovedError(f"{stack.label} was not applied, since {stack.waits_for}. Now they do: plan again.")
    plan_first(stack, project, open_state(stack, run), run)
    stack.shown.file_to_apply()
    if ending := [f"{change.kind} {label}" for label, change in stack.pending.items() if change.ends_object]:
        stack.pending = {}
        raise UnapprovedError(
            f"{stack.label} could be planned only now, and would {listing(ending)}. No play has prepared for that, so "
            "it was not applied. Run again."
        )
    stack.waits_for = ""


def _check_first_state(stack: Stack, run: Run) -> None:
    """Before the first apply there is no lineage to compare, so look afterwards."""
    state = stack.read_state(run)
    stack.progress.lineage = state.lineage
    if stack.applied["created"] and not state.resources:
        raise HandoffError(
            f"The apply is done, but {stack.source.origin} is still empty, so Terraform wrote another state. Do not "
            "run again before the inventory file names the project's own backend."
        )
