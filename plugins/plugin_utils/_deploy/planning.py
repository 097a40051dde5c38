# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Making a stack's plan, at the start of a deployment and again when it is outdated."""

from __future__ import annotations

import re

from .._common.errors import HandoffError, listing
from .._state.model import State
from .._terraform.commands import CommandError
from .._terraform.project import MissingInputsError, Project
from .approval import lost_changes
from .changes import ChangeKind, read_changes
from .run import Run
from .stack import Stack, managed_resources
from .state_proof import check_backend, prove_same_state

_READS_ANOTHER_STACK = r"remote.state|\bdata[. ]"


class UnapprovedError(HandoffError):
    """A stack's new plan goes beyond the one that was shown, and so was not applied."""


def open_state(stack: Stack, run: Run) -> State:
    """Read the state, and the progress of an earlier run."""
    state = stack.read_state(run)
    check_backend(stack, state, run)
    stack.progress = stack.progress_file.read(state.lineage)
    stack.progress.catch_up(managed_resources(state))
    return state


def plan_first(stack: Stack, project: Project, state: State, run: Run) -> State:
    """Make the plan that is shown, and return the state that it was made on."""
    progress, requested = stack.progress, stack.options["replace"] or []
    replace = progress.still_to_replace(requested)
    if skipped := [address for address in requested if address not in replace]:
        run.log.warning(f"This roll has replaced {listing(skipped)} already, so handoff_replace goes on with the rest.")
    if requested != progress.requested:
        progress.spent, progress.requested = set(), []
    progress.plan = ""
    stack.counts = stack.read_counts(state, run)
    stack.shown = stack.plan(project, run, targets=stack.targets, replace=replace)
    if not stack.shown.mocked:
        state = prove_same_state(stack, project, stack.shown, state, run)
    stack.approve(stack.shown, run)
    stack.outputs = project.outputs(stack.shown)
    unmatched = [address for address in replace if address in requested and address not in stack.pending]
    if unmatched and not stack.destroy:
        run.log.warning(f"handoff_replace names {listing(unmatched)}, which the plan of {stack.label} does not have.")
    if stack.options["check_destroy"]:
        stack.shown.refuse_to_destroy()
    return state


def lacks_inputs(error: HandoffError) -> bool:
    """Tell whether a plan may have failed only because an earlier stack has not been applied."""
    if isinstance(error, CommandError):
        return bool(re.search(_READS_ANOTHER_STACK, error.reason))
    return isinstance(error, MissingInputsError)


def follow_counts(stack: Stack, run: Run) -> bool:
    """Take over the live ECS counts, and tell whether any has moved."""
    if not stack.services:
        return False
    before, stack.counts = stack.counts, stack.read_counts(stack.read_state(run), run)
    if moved := [
        f"{name} from {before.get(name)} to {now}" for name, now in stack.counts.items() if now != before.get(name)
    ]:
        run.log.warning(f"Since the plan, live ECS counts have moved: {listing(moved)}. The live counts are kept.")
        stack.ready = None
    return bool(moved)


def plan_again(stack: Stack, project: Project, run: Run, *, rolled: frozenset[str] = frozenset()) -> None:
    """Plan the whole stack anew, and refuse what goes beyond the plan that was shown.

    Without a saved plan, new inputs from an earlier stack may bring any change that no play had to prepare for.
    `rolled` are the machines that must be changed in batches, if at all.
    """
    plan = stack.plan(project, run, targets=stack.targets, replace=stack.forced())
    plan.file_to_apply()
    planned = read_changes(plan.document)
    faults = stack.unapproved(planned)
    follows_inputs = stack.inputs_changed and not stack.is_saved
    if follows_inputs:
        faults = {
            label: fault
            for label, fault in faults.items()
            if (planned[label].ends_object or label in rolled) and not _is_expected(stack, label, planned[label].kind)
        }
    found = list(faults.values())
    if stack.inputs_changed and stack.is_saved:
        found += lost_changes(planned, stack.pending, managed_resources(stack.read_state(run)))
    if found:
        cause = "an earlier source has changed its inputs" if stack.inputs_changed else "something has changed"
        raise UnapprovedError(
            f"Since the plan {cause}, and {stack.label} would now {listing(found)}. That was not "
            f"{'approved' if stack.is_saved else 'shown'}, so it was not applied. "
            f"{'Plan' if stack.is_saved else 'Run'} again."
        )
    if follows_inputs:
        spent = stack.spent
        stack.approve(plan, run)
        stack.spent = spent & stack.machines
    else:
        stack.follow(plan, run)


def _is_expected(stack: Stack, label: str, kind: ChangeKind) -> bool:
    return label in stack.pending and stack.pending[label].kind is kind
