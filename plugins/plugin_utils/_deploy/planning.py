# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Making a stack's whole plan, at the start of a deployment and again when it is outdated."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, listing
from .._desired_count.variables import live_counts
from .._terraform.commands import CommandError
from .._terraform.plan import Plan
from .._terraform.project import MissingInputsError, Project
from .approval import lost_changes, unapproved_outputs
from .blocks import output_dependencies
from .changes import ChangeKind, read_changes
from .commands import plan_whole
from .life import Phase
from .run import Run
from .stack import Stack
from .state_proof import check_backend, prove_same_state

_READS_ANOTHER_STACK = r"remote.state|\bdata[. ]"
_LACKS_NAME = re.compile(r'does not have an attribute named "([^"]+)"')
_NEVER_SETTLES = " If an attribute differs in every `terraform plan`, mend it or add it to `ignore_changes`."


class UnapprovedError(HandoffError):
    """A stack's new plan goes beyond the one that was shown, and so was not applied."""


def open_stack(stack: Stack, run: Run) -> None:
    """Read the state and the record."""
    check_backend(stack, stack.read_state(run), run)
    stack.journal.read(stack.state, stack.workplace.home)


def plan_first(stack: Stack, project: Project, run: Run) -> None:
    """Make the plan that is shown."""
    requested = stack.options["replace"] or []
    replace = stack.journal.ledger.to_replace(requested, stack.resources)
    if skipped := [address for address in requested if address not in replace]:
        run.log.warning(f"This roll has replaced {listing(skipped)} already, so handoff_replace goes on with the rest.")
    stack.counts = read_counts(stack, run)
    stack.shown = plan_or_remake(stack, project, replace, run)
    if not stack.shown.mocked:
        prove_same_state(stack, project, stack.shown, run)
    stack.approve(stack.shown, project, run)
    stack.outputs = project.outputs(stack.shown)
    unmatched = [address for address in replace if address in requested and address not in stack.pending]
    if unmatched and not stack.destroy:
        run.log.warning(f"handoff_replace names {listing(unmatched)}, which the plan of {stack.label} does not have.")
    if stack.options["check_destroy"]:
        stack.shown.refuse_to_destroy()


def plan_or_remake(stack: Stack, project: Project, replace: Collection[str], run: Run) -> Plan:
    """Return a whole plan. If none can be made while some machines are unconfigured, it replaces those too."""
    try:
        return plan_whole(stack, project, run, replace)
    except CommandError as error:
        # Once a machine exists, a data source that waits for it is read, though the play that feeds it has not passed.
        lives = stack.journal.ledger.lives
        unfinished = [one for one, life in lives.items() if life.in_batch and life.phase is Phase.UNCONFIGURED]
        unfinished += [one for one, life in lives.items() if life.in_batch and life.phase is Phase.CHANGING]
        if not (unfinished := [one for one in unfinished if one in stack.resources and lives[one].way != "update"]):
            raise
        try:
            plan = plan_whole(stack, project, run, [*replace, *unfinished])
        except CommandError:
            raise error from None
    run.log.warning(f"Terraform cannot plan while {listing(unfinished)} is unconfigured, so that is made anew.")
    stack.put_back.update(unfinished)
    return plan


def lacks_inputs(error: HandoffError, earlier: Collection[Stack]) -> bool:
    """Tell whether a plan may have failed only because the earlier stacks have not been applied."""
    if isinstance(error, CommandError):
        awaited = {name for stack in earlier for name in _changing_outputs(stack.shown)}
        return bool(re.search(_READS_ANOTHER_STACK, error.reason) or awaited & set(_LACKS_NAME.findall(error.reason)))
    return isinstance(error, MissingInputsError)


def read_counts(stack: Stack, run: Run) -> dict[str, Any]:
    """Return the variables that keep each ECS service at its live count."""
    files = [
        next(filter(Path.exists, (stack.folder / path, stack.workplace.base / path)), path)
        for path in (Path(name).expanduser() for name in stack.options["variables_files"] or ())
    ]
    given = (stack.options["variables"] or {}) | stack.variables
    binary = stack.options["binary_path"]
    counts, stack.count_origins = live_counts(
        stack.services, stack.source, stack.state, given, run.log, variables_files=files, binary_path=binary
    )
    stack.count_origins.note_lookups(stack.workplace.folder.parent)
    return counts


def follow_counts(stack: Stack, run: Run) -> bool:
    """Take over the live ECS counts, and tell whether any has moved."""
    if not stack.services:
        return False
    before, stack.counts = stack.counts, read_counts(stack, run)
    if moved := [
        f"{name} from {before.get(name)} to {now}" for name, now in stack.counts.items() if now != before.get(name)
    ]:
        run.log.warning(f"Since the plan, live ECS counts have moved: {listing(moved)}. The live counts are kept.")
        stack.ready = None
    return bool(moved)


def beyond_saved_plan(stack: Stack, plan: Plan) -> list[str]:
    """Describe the outputs of a whole plan that the saved one did not have. They may follow the live ECS counts."""
    planned, approved = (one.document.get("output_changes", {}) for one in (plan, stack.approved_plan))
    changing = {change.resource for change in stack.approved.values() if change.changes or change.imported}

    def follows_changes(name: str) -> bool:
        return not changing.isdisjoint(output_dependencies(stack.configuration(), name))

    return [] if stack.services else list(unapproved_outputs(planned, approved, follows_changes))


def plan_again(stack: Stack, project: Project, run: Run, *, guarded: Collection[str] = ()) -> None:
    """Plan the whole stack anew, and refuse what goes beyond the plan that was shown.

    Without a saved plan, new inputs from an earlier stack may bring any change that no play had to prepare for.
    `guarded` are the machines that a play would have prepared even for a change in place.
    """
    again = stack.journal.ledger.to_replace(list(stack.journal.ledger.requested), stack.resources)
    if stack.put_back and not stack.is_saved:  # A trigger that has its old value again replaces nothing.
        replace = [*again, *(one for one in stack.forced() if one not in stack.put_back)]
        replace = [one for one in replace if one in again or not stack.pending[one].is_triggered]
    else:
        replace = [*stack.forced(), *(one for one in stack.put_back if one in again)]
    plan = plan_whole(stack, project, run, replace)
    plan.file_to_apply()
    planned = read_changes(plan.document)
    faults = stack.unapproved(plan, planned)
    follows_inputs = stack.inputs_changed and not stack.is_saved
    if follows_inputs:
        faults = {
            label: fault
            for label, fault in faults.items()
            if label not in planned
            or (
                (planned[label].ends_object or label in guarded) and not _is_expected(stack, label, planned[label].kind)
            )
        }
    found = list(faults.values())
    if stack.is_saved:
        found += [*lost_changes(planned, stack.pending, stack.resources), *beyond_saved_plan(stack, plan)]
    if found:
        is_repeated = not stack.spent.isdisjoint(faults)
        cause = "an earlier source has changed its inputs" if stack.inputs_changed else "something has changed"
        raise UnapprovedError(
            f"Since the plan {cause}, and {stack.label} would now {listing(found)}. That was not "
            f"{'approved' if stack.is_saved else 'shown'}, so it was not applied. "
            f"{'Plan' if stack.is_saved else 'Run'} again.{_NEVER_SETTLES if is_repeated else ''}"
        )
    if follows_inputs:
        spent = stack.spent
        stack.approve(plan, project, run)
        stack.spent = spent & stack.machines
    else:
        stack.follow(plan, run)


def plan_at_last(stack: Stack, project: Project, run: Run, *, guarded: Collection[str] = ()) -> None:
    """Plan a stack that had to wait for its inputs. `guarded` is as in `plan_again`."""
    if stack.is_saved:
        raise UnapprovedError(f"{stack.label} was not applied, since {stack.waits_for}. Now they do: plan again.")
    plan_first(stack, project, run)
    stack.shown.file_to_apply()
    unprepared = [change for label, change in stack.pending.items() if change.ends_object or label in guarded]
    if ending := [f"{change.kind} {change.label}" for change in unprepared]:
        stack.settle(list(stack.pending))
        raise UnapprovedError(
            f"{stack.label} could be planned only now, and would {listing(ending)}. No play has prepared for that, so "
            "it was not applied. Run again."
        )
    stack.waits_for = ""


def _changing_outputs(plan: Plan) -> Iterator[str]:
    """Yield the names of the outputs that a plan changes, and those of their attributes."""
    for name, change in plan.document.get("output_changes", {}).items():
        if change["actions"] != ["no-op"]:
            sides = (change.get("after"), change.get("after_unknown"))
            yield from (name, *(key for side in sides if isinstance(side, dict) for key in side))


def _is_expected(stack: Stack, label: str, kind: ChangeKind) -> bool:
    return label in stack.pending and stack.pending[label].kind is kind
