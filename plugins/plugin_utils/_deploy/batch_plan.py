# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The plan that changes one batch of machines, and nothing that belongs to another."""

from __future__ import annotations

from collections.abc import Collection

from .._common.errors import HandoffError, listing
from .._terraform.plan import Plan
from .._terraform.project import Project
from .batches import batch_scope, confine
from .changes import read_changes
from .run import Run
from .stack import Stack


def record_moves(stack: Stack, project: Project, run: Run) -> None:
    """Apply the `moved` blocks alone. Terraform refuses a targeted plan that would leave any of them out."""
    variables = stack.variables | stack.counts
    plan = project.plan(stack.new_file(), run.events, refresh_only=True, targets=[], variables=variables)
    stack.apply(project, plan, run)


def has_work(stack: Stack, machines: Collection[str]) -> bool:
    """Tell whether the machines, or what belongs to them, are still to be changed."""
    known = [address for address in machines if address in stack.ownership.machines]
    return bool(known) and any(one in stack.pending for one in batch_scope(stack.ownership, known, stack.pending).own)


def plan_batch(stack: Stack, project: Project, machines: Collection[str], run: Run) -> Plan:
    """Return the batch's plan, which has been read: targets alone are no proof of what Terraform will change."""
    known = sorted(address for address in machines if address in stack.ownership.machines)
    scope = batch_scope(stack.ownership, known, stack.pending)
    replace = [address for address in stack.forced() if address not in scope.forbidden]
    while True:
        with run.events.own_targets():
            plan = stack.plan(project, run, targets=scope.targets, replace=replace)
        planned = read_changes(plan.document)
        dragged = [
            change.address for change in planned.values() if change.changes and change.address in scope.forbidden
        ]
        if not dragged:
            break
        narrower = confine(scope, stack.ownership, dragged)
        if narrower.targets == scope.targets:
            raise HandoffError(
                f"This change cannot be rolled: Terraform changes {listing(known)} only together with "
                f"{listing(dragged)}, on which they or their attachments depend. Put them in one batch, or remove that "
                "dependency."
            )
        scope = narrower
    if faults := stack.unapproved(planned, batch=known):
        raise HandoffError(
            f"The batch would {listing(faults.values())}, which the plan did not show. Something has changed since. "
            f"{'Plan' if stack.is_saved else 'Run'} again."
        )
    return plan


def apply_batch(stack: Stack, project: Project, plan: Plan, machines: Collection[str], run: Run) -> None:
    """Apply a batch's plan. A change that it lacks had waited for a value that then stayed the same."""
    if plan.changes:
        with run.events.own_targets():
            stack.apply(project, plan, run)
    for address in machines:
        stack.pending.pop(address, None)
