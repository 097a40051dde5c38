# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Opening an approved plan, and finding what is left of it from the plan and the current state alone."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._common.errors import HandoffError, listing
from .._common.text import to_text
from .._state.identity import without_blanks
from .._state.model import State
from .._terraform.plan import Plan
from .._terraform.project import Project
from .approval import foreign_changes, lost_changes, remade_objects, spent_changes
from .changes import Change, ChangeKind, read_changes
from .planning import follow_counts
from .run import Run
from .saved_plan import SavedPlan
from .stack import Stack, managed_resources
from .state_proof import Version, planned_on, prove_same_state


def open_approved(stack: Stack, project: Project, saved: SavedPlan, state: State, run: Run, *, rolls: bool) -> set[str]:
    """Make what is left of the plan the stack's work, or refuse it.

    Return the machines that a run on another runner has begun to change. Nothing here says how they fared.
    """
    notes = saved.notes
    made_on = Version(notes.lineage, notes.serial) if notes else planned_on(saved.path)
    _check_place(stack, saved, made_on, state)
    approved = project.show(saved.path, own_variables=True)
    stack.approve(approved, run)
    stack.is_saved, stack.variables = True, dict(approved.overrides)
    _take_options(stack, saved, approved, run)
    if stack.options["check_destroy"]:
        approved.refuse_to_destroy()

    # A first apply that fails before it has made anything still writes a state, and Terraform then refuses the file.
    is_fresh = made_on == Version.of(state) or (made_on == Version("", 0) and not (state.serial or state.resources))
    known_here = stack.progress.plan == saved.digest
    if not known_here:
        stack.progress.plan, stack.progress.spent, stack.progress.requested = saved.digest, set(), []
    # A batch is planned from this clone's files, so those are checked before the first one.
    if not follow_counts(stack, run) and is_fresh and not rolls:
        prove_same_state(stack, project, None, state, run)
        stack.shown, stack.inputs_changed = approved, bool(notes and notes.follows_changes)
    else:
        stack.shown = _plan_the_rest(stack, project, saved, state, run, is_fresh=is_fresh)
        if made_on and not known_here:
            _refuse_replay(stack, saved, state.serial - made_on.serial)
    stack.outputs = project.outputs(None if stack.shown is approved else stack.shown)
    return _adopt_spent(stack)


def _check_place(stack: Stack, saved: SavedPlan, made_on: Version | None, state: State) -> None:
    notes = saved.notes
    if made_on and made_on.lineage:
        is_elsewhere = made_on.lineage != state.lineage
    else:
        is_elsewhere = bool(notes and (notes.place, notes.workspace) != (stack.place, stack.source.workspace))
    if is_elsewhere:
        theirs = f" ({notes.place}, workspace {notes.workspace})" if notes else ""
        raise HandoffError(
            f"{saved.path} was made for another state{theirs} than {stack.source.origin}. Nothing was changed. "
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
        stack.targets, stack.counts = notes.targets, notes.counts
        stack.services = notes.services | stack.services
    else:
        stack.targets = [] if approved.document.get("complete", True) else [one.address for one in changes]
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


def _plan_the_rest(stack: Stack, project: Project, saved: SavedPlan, state: State, run: Run, *, is_fresh: bool) -> Plan:
    approved, resources = stack.approved, managed_resources(state)
    if not is_fresh:
        stack.spent = spent_changes(approved, resources) | stack.progress.spent
        foreign = list(remade_objects(approved, resources))
        if not (stack.targets or stack.destroy):
            foreign += foreign_changes(approved, resources)
        if foreign:
            raise _stale(saved, f"since it was made, {listing(foreign)}")
    replace = [label for label in stack.forced() if label not in stack.spent]
    plan = stack.plan(project, run, targets=stack.targets, replace=replace)
    prove_same_state(stack, project, plan, state, run)
    planned = read_changes(plan.document)
    if faults := [*stack.unapproved(planned).values(), *lost_changes(planned, approved, resources)]:
        raise _stale(saved, f"the configuration and the state would now {listing(faults)}")
    stack.follow(plan, run)
    updates = {label for label, change in approved.items() if change.kind is ChangeKind.UPDATE}
    stack.spent |= updates - stack.pending.keys()
    if not is_fresh and not _has_begun(stack) and (others := _changed_meanwhile(stack, planned)):
        raise _stale(saved, f"another apply has changed {listing(others)}")
    return plan


def _refuse_replay(stack: Stack, saved: SavedPlan, writings: int) -> None:
    """Refuse a plan that may have been applied and then undone, which takes two writings of the state.

    One is no sign of that: an apply that fails at its first change still stores what it has refreshed.
    """
    if writings < 2 or not stack.shown.changes or _has_begun(stack):
        return
    # These are applied with the first batch or before it, and leave nothing in `spent`.
    moved = any(change.previous_address and label not in stack.moves for label, change in stack.approved.items())
    if not moved and not any(change.imported for change in stack.approved.values()):
        raise HandoffError(
            f"The plan {saved.path} is stale: the state has been written {writings} times since, and has none of its "
            "changes. They have failed, or a later apply has undone them. Nothing was changed. Plan again."
        )


def _has_begun(stack: Stack) -> bool:
    left = stack.pending.keys() & stack.approved.keys()
    return bool(stack.spent) or any(_is_half_done(stack.approved[label], stack.pending[label]) for label in left)


def _is_half_done(approved: Change, planned: Change) -> bool:
    return approved.makes_object and (planned.kind is not approved.kind or planned.tainted != approved.tainted)


def _changed_meanwhile(stack: Stack, planned: Mapping[str, Change]) -> list[str]:
    return [
        label
        for label, change in planned.items()
        if label in stack.approved
        and not (stack.services and change.type == "aws_ecs_service")
        and without_blanks(change.before) != without_blanks(stack.approved[label].before)
    ]


def _adopt_spent(stack: Stack) -> set[str]:
    """Note the changes that another runner has applied as not yet configured."""
    progress, unseen = stack.progress, stack.spent - stack.progress.spent
    progress.spent |= unseen
    progress.addresses |= {label for label in unseen if stack.approved[label].makes_object}
    progress.updated |= {label for label in unseen if stack.approved[label].kind is ChangeKind.UPDATE}
    half_done = {
        label
        for label, change in stack.pending.items()
        if label in stack.approved and label not in progress.begun and _is_half_done(stack.approved[label], change)
    }
    return {
        label
        for label in (unseen | half_done) & stack.machines
        if stack.approved[label].kind in (ChangeKind.REPLACE, ChangeKind.UPDATE)
    }


def _stale(saved: SavedPlan, reason: str) -> HandoffError:
    return HandoffError(
        f"The plan {saved.path} is stale: {reason}. Nothing was changed. Check out the commit that it was made from, "
        "or plan again."
    )
