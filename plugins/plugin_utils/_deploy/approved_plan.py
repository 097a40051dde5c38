# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Opening an approved plan. It must be of the state as it is now, unless the record says that it was begun."""

from __future__ import annotations

from typing import Any

from .._common.errors import HandoffError, listing
from .._common.text import to_text
from .._state.identity import without_blanks
from .._terraform.plan import Plan
from .._terraform.project import Project
from .approval import foreign_changes, lost_changes, remade_objects, spent_changes
from .changes import ChangeKind, read_changes
from .planning import beyond_saved_plan, follow_counts, plan_or_remake
from .run import Run
from .saved_plan import SavedPlan
from .stack import Stack
from .state_proof import Version, planned_on, prove_same_state


def open_approved(stack: Stack, project: Project, saved: SavedPlan, run: Run) -> None:
    """Make what is left of the plan the stack's work, or refuse it."""
    notes, state = saved.notes, stack.state
    made_on = Version(notes.lineage, notes.serial) if notes else planned_on(saved.path)
    _check_place(stack, saved, made_on)
    approved = project.show(saved.path, own_variables=True)
    project.check_can_apply(approved)
    stack.approve(approved, project, run)
    stack.is_saved, stack.digest, stack.variables = True, saved.digest, dict(approved.overrides)
    _take_options(stack, saved, approved, run)
    if stack.options["check_destroy"]:
        approved.refuse_to_destroy()

    # A first apply that fails before it has made anything still writes a state, and Terraform then refuses the file.
    is_fresh = made_on == Version.of(state) or (made_on == Version("", 0) and not (state.serial or state.resources))
    is_begun = stack.journal.ledger.plan == saved.digest
    if not is_fresh:
        _refuse_other_writers(stack, saved, is_begun=is_begun, is_known=made_on is not None)
    if not follow_counts(stack, run) and is_fresh:
        prove_same_state(stack, project, None, run)
        stack.shown, stack.inputs_changed = approved, bool(notes and notes.follows_changes)
    else:
        stack.shown = _plan_the_rest(stack, project, saved, run, is_begun=is_begun and not is_fresh)
    stack.outputs = project.outputs(None if stack.shown is approved else stack.shown)


def _check_place(stack: Stack, saved: SavedPlan, made_on: Version | None) -> None:
    notes, source = saved.notes, stack.source
    if made_on and made_on.lineage:
        is_elsewhere = made_on.lineage != stack.state.lineage
    else:
        is_elsewhere = bool(notes and (notes.place, notes.workspace) != (source.place, source.workspace))
    if is_elsewhere:
        theirs = f" ({notes.place}, workspace {notes.workspace})" if notes else ""
        raise HandoffError(
            f"{saved.path} was made for another state{theirs} than {source.origin}. Nothing was changed. "
            "Give the inventory file that it was made with."
        )


def _take_options(stack: Stack, saved: SavedPlan, approved: Plan, run: Run) -> None:
    """Take from the plan what it has settled, and say which of the given settings that overrules."""
    notes, changes = saved.notes, stack.approved.values()
    # Terraform gives a reason for each deletion, except in a plan that destroys everything.
    only_deletes = bool(changes) and all(change.kind is ChangeKind.DESTROY and not change.reason for change in changes)
    destroys = notes.destroy if notes else only_deletes
    if destroys != stack.destroy:
        meant = (
            "destroys everything. Use the playbook destroy" if destroys else "is no destroy. Use the playbook deploy"
        )
        raise HandoffError(f"The plan {saved.path} {meant}, or in your own playbook set handoff_destroy to match.")
    given = stack.options
    overruled = [
        f"handoff_variables.{name}"
        for name, value in (given["variables"] or {}).items()
        if name in stack.variables and name not in stack.services and _differ(value, stack.variables[name])
    ]
    overruled += [f"handoff_replace {address}" for address in given["replace"] or () if address not in stack.pending]
    if notes:
        stack.targets, stack.counts, stack.turns = notes.targets, notes.counts, notes.turns
        stack.services = notes.services | stack.services
    else:
        stack.targets = approved.targets or ([one.address for one in changes] if approved.is_targeted else [])
    stack.counts = {name: stack.variables.get(name) for name in stack.services} | stack.counts
    if given["targets"] and given["targets"] != stack.targets:
        overruled.append("handoff_targets")
    if overruled:
        run.log.warning(f"The approved plan was made with other values, and they count: {listing(overruled)}.")


def _differ(given: Any, planned: Any) -> bool:
    if isinstance(given, dict) and isinstance(planned, dict):
        return any(_differ(value, planned.get(key)) for key, value in given.items())
    if isinstance(given, list) and isinstance(planned, list):
        return len(given) != len(planned) or any(map(_differ, given, planned))
    return to_text(given) != to_text(planned)


def _refuse_other_writers(stack: Stack, saved: SavedPlan, *, is_begun: bool, is_known: bool) -> None:
    """`is_known` says whether the plan tells which writing of the state it was made on. An encrypted one does not."""
    record = stack.journal.ledger
    if is_begun:
        stack.spent = spent_changes(stack.approved, stack.resources) | record.spent
    foreign = list(remade_objects(stack.approved, stack.resources))
    if not (stack.targets or stack.destroy):
        launched = {address for life in record.lives.values() for address in life.parts.aside}
        foreign += foreign_changes(stack.approved, stack.resources, stack.spent | stack.droppable() | launched)
    if foreign and not (is_begun and record.has_ended):
        raise _stale(saved, f"since it was made, {listing(foreign)}")
    if is_known and not is_begun:
        raise _stale(
            saved, "the state has been written since it was made, and the record does not say that it was begun"
        )


def _plan_the_rest(stack: Stack, project: Project, saved: SavedPlan, run: Run, *, is_begun: bool) -> Plan:
    approved = stack.approved
    plan = plan_or_remake(stack, project, [label for label in stack.forced() if label not in stack.spent], run)
    prove_same_state(stack, project, plan, run)
    planned = read_changes(plan.document)
    if is_begun and stack.journal.ledger.has_ended:
        if plan.changes:
            raise _stale(saved, "it has been applied whole, and something has changed since")
    elif faults := [
        *stack.unapproved(plan, planned).values(),
        *lost_changes(planned, approved, stack.resources),
        *beyond_saved_plan(stack, plan),
    ]:
        raise _stale(saved, f"the configuration and the state would now {listing(faults)}")
    if not is_begun:
        counted = "aws_ecs_service" if stack.services else ""
        now = {label: without_blanks(change.before) for label, change in planned.items()}
        others = [
            label
            for label, change in approved.items()
            if change.changes and change.type != counted and now.get(label, {}) != without_blanks(change.before)
        ]
        if others:
            raise _stale(saved, f"another apply has changed {listing(others)}")
    stack.follow(plan, run)
    stack.spent |= {
        label for label, change in approved.items() if change.kind is ChangeKind.UPDATE
    } - stack.pending.keys()
    return plan


def _stale(saved: SavedPlan, reason: str) -> HandoffError:
    return HandoffError(
        f"The plan {saved.path} is stale: {reason}. Nothing was changed. Check out the commit that it was made from, "
        "or plan again."
    )
