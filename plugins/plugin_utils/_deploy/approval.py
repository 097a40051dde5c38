# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Comparing a state, or a later plan, with the plan that was approved."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._state.aside import home_address
from .._state.identity import is_same_object, without_blanks
from .._state.model import Resource
from .._terraform.plan import ActionInvocation
from .changes import Change, ChangeKind, has_unknown


def spent_changes(approved: Mapping[str, Change], resources: Mapping[str, Resource]) -> set[str]:
    """Return the creations, replacements and deletions that the state shows to be done.

    An update leaves no such trace: it is spent when a new plan no longer has it.
    """
    spent = set()
    for label, change in approved.items():
        now = _find(change, resources)
        if change.makes_object:
            if now and not now.tainted and not (change.identity and change.identity.matches(now)):
                spent.add(label)
        elif change.kind in (ChangeKind.DESTROY, ChangeKind.FORGET) and not change.deposed and not now:
            spent.add(label)
    return spent


def foreign_changes(
    approved: Mapping[str, Change], resources: Mapping[str, Resource], excused: Collection[str]
) -> Iterator[str]:
    """Describe each resource that was created, replaced or destroyed since the plan, and not by the plan.

    The plan must be untargeted, so that it has an entry for every resource. The `excused` ones may have come and gone.
    """
    expected = {address for change in approved.values() for address in (change.address, change.previous_address)}
    yield from (f"{address} was created" for address in resources if home_address(address) not in expected)
    for change in approved.values():
        if change.deposed or change.imported or change.kind not in (ChangeKind.NONE, ChangeKind.UPDATE):
            continue
        if change.address in excused:
            continue
        if not (now := _find(change, resources)):
            yield f"{change.address} was destroyed"
            continue
        has_new_id = now.attributes.get("id") != change.before.get("id") and not change.unknown.get("id")
        if has_new_id and not (change.identity and change.identity.matches(now)):
            yield f"{change.address} was replaced"


def remade_objects(approved: Mapping[str, Change], resources: Mapping[str, Resource]) -> Iterator[str]:
    """Describe each address at which the plan destroys an object, but where a later one stands now."""
    for change in approved.values():
        if change.kind is ChangeKind.DESTROY and not change.deposed:
            found = [resources[one] for one in (change.address, change.previous_address or "") if one in resources]
            if found and not any(_is_planned_object(change, now) for now in found):
                yield f"{change.address} was made anew"


def _is_planned_object(change: Change, now: Resource) -> bool:
    then = now._replace(attributes=change.before)
    return is_same_object(then, now) or bool(change.identity and change.identity.matches(now))


class Leeway(NamedTuple):
    """How a later plan may differ from the approved one, since it is applied a batch at a time. These are labels."""

    spent: Collection[str] = ()
    """Applied already."""
    repeatable: Collection[str] = ()
    """These follow machines, and so may happen once for each batch."""
    unfinished: Collection[str] = ()
    """Those of them that list machines that are still old, and so do not reach their approved values yet."""
    launched: Collection[str] = ()
    """Set aside or put back, so that they may reach their approved values in another way."""
    droppable: Collection[str] = ()
    """Memberships that a drain may have removed, so that they must be made again."""
    live_counts: bool = False
    """Whether an ECS service may have any count."""


def unapproved_changes(planned: Mapping[str, Change], approved: Mapping[str, Change], leeway: Leeway) -> dict[str, str]:
    """Describe, by label, each change of a later plan that does not lie within the approved one."""
    faults = {}
    for label, change in planned.items():
        allowed = approved.get(label)
        if not change.changes:
            if change.imported and not (allowed and allowed.imported):
                faults[label] = f"import {label}"
            continue
        if change.deposed and not allowed:
            # What `create_before_destroy` leaves when it is interrupted.
            if not (change.address in approved and approved[change.address].makes_object):
                faults[label] = f"destroy {label}"
            continue
        is_remade = label in leeway.launched or (label in leeway.droppable and change.kind is ChangeKind.CREATE)
        is_remade = is_remade and (change.makes_object or change.kind is ChangeKind.UPDATE)
        if not allowed or not (is_remade or _is_part_of(change, allowed)):
            faults[label] = f"{change.kind} {label}"
        elif label in leeway.spent and label not in leeway.repeatable and not is_remade:
            faults[label] = f"{change.kind} {label} a second time"
        else:
            names = set() if label in leeway.unfinished else _other_values(change, allowed, is_remade=is_remade)
            if not is_remade:
                names |= _overwritten(change, allowed, is_repeatable=label in leeway.repeatable)
            if leeway.live_counts and change.type == "aws_ecs_service":
                names.discard("desired_count")
            if names:
                faults[label] = f"{change.kind} {label} with another {', '.join(sorted(names))}"
    return faults


def action_label(action: ActionInvocation) -> str:
    return f"{action.address} {action.event} of {action.trigger}" if action.trigger else action.address


def unapproved_actions(
    planned: Sequence[ActionInvocation], approved: Sequence[ActionInvocation], spent: Collection[str]
) -> Iterator[str]:
    """Describe each action of a later plan that was not approved, or has run already."""
    allowed = {action_label(action): action for action in approved}
    for action in planned:
        if not (shown := allowed.get(label := action_label(action))):
            yield f"run {label}"
        elif label in spent:
            yield f"run {label} a second time"
        elif not _agrees(action.config, action.unknown, shown.config, shown.unknown):
            yield f"run {label} with other arguments"


def unapproved_outputs(
    planned: Mapping[str, Any], approved: Mapping[str, Any], follows_changes: Callable[[str], bool]
) -> Iterator[str]:
    """Describe each output to which a later plan gives a value that was not approved. These are `output_changes`.

    `follows_changes` tells whether an output is made from a resource that the approved plan changes.
    """
    for name, change in planned.items():
        if change["actions"] == ["no-op"]:
            continue
        allowed = approved.get(name)
        sides = [one.get(side) for one in (change, allowed or {}) for side in ("after", "after_unknown")]
        # A batch may leave an output of its machines half changed, but only another apply gives others a third value.
        is_third = allowed and change.get("before") not in (None, allowed.get("before"))
        is_third = is_third and not has_unknown(sides[3]) and not follows_changes(name)
        if not allowed or is_third or not (has_unknown(sides[1]) or _agrees(*sides)):
            yield f"change the output {name}"


def lost_changes(
    planned: Mapping[str, Change], approved: Mapping[str, Change], resources: Mapping[str, Resource]
) -> Iterator[str]:
    """Describe each approved change that a later plan lacks, although the state does not have its result."""
    for label, change in approved.items():
        if not change.changes or change.deposed or (label in planned and planned[label].changes):
            continue
        now = _find(change, resources)
        if change.kind in (ChangeKind.DESTROY, ChangeKind.FORGET):
            is_done = not now
        else:
            # A provider may store a value in another form than it planned, so only what is as it was counts as lost.
            is_done = bool(now) and not any(_is_as_before(change, name, now) for name in changed_attributes(change))
        if not is_done:
            yield f"no longer {change.kind} {label}"


def _is_as_before(change: Change, name: str, now: Resource | None) -> bool:
    if not now or not change.before or has_unknown(change.unknown.get(name)):
        return False
    return bool(without_blanks(now.attributes.get(name)) == without_blanks(change.before.get(name)))


def changed_attributes(change: Change) -> set[str]:
    """Return the names of the attributes whose value changes, or is not known yet."""
    names = {*change.before, *change.after, *change.unknown}
    return {
        name
        for name in names
        if has_unknown(change.unknown.get(name))
        or without_blanks(change.before.get(name)) != without_blanks(change.after.get(name))
    }


def _find(change: Change, resources: Mapping[str, Resource]) -> Resource | None:
    return resources.get(change.address) or resources.get(change.previous_address or "")


def _is_part_of(change: Change, allowed: Change) -> bool:
    if allowed.kind is ChangeKind.REPLACE:
        # Half done, it is a creation. And once unknown values are known, an update may do.
        return change.makes_object or change.kind is ChangeKind.UPDATE
    if allowed.kind is ChangeKind.CREATE:
        return change.kind is ChangeKind.CREATE or (change.kind is ChangeKind.REPLACE and change.tainted)
    return change.kind is allowed.kind


def _other_values(change: Change, allowed: Change, *, is_remade: bool) -> set[str]:
    """Return the attributes that the change sets to something other than what was approved."""
    if change.kind is ChangeKind.UPDATE:
        names = changed_attributes(change)
    else:
        names = {*change.after, *change.unknown} if change.makes_object else set()
    if is_remade:  # It has a new id, and so may what it refers to.
        names = {name for name in names if not has_unknown(change.unknown.get(name))}
    return {
        name
        for name in names
        if not _agrees(
            change.after.get(name), change.unknown.get(name), allowed.after.get(name), allowed.unknown.get(name)
        )
    }


def _overwritten(change: Change, allowed: Change, *, is_repeatable: bool) -> set[str]:
    """Return the attributes that someone has set meanwhile to a value that the approver never saw being overwritten."""
    if change.kind not in (ChangeKind.UPDATE, ChangeKind.REPLACE) or change.tainted or not allowed.before:
        return set()
    names = changed_attributes(change) - (changed_attributes(allowed) if is_repeatable else set())
    return {
        name
        for name in names
        if not has_unknown(allowed.unknown.get(name))
        and without_blanks(change.before.get(name)) != without_blanks(allowed.before.get(name))
    }


def _agrees(value: Any, unknown: Any, approved: Any, approved_unknown: Any) -> bool:
    """Tell whether a planned value is the approved one, wherever that was known."""
    if approved_unknown is True:
        return True
    if not has_unknown(approved_unknown):
        return not has_unknown(unknown) and bool(without_blanks(value) == without_blanks(approved))
    if isinstance(approved_unknown, dict):
        parts = [part if isinstance(part, dict) else {} for part in (value, unknown, approved, approved_unknown)]
        return all(_agrees(*(part.get(key) for part in parts)) for key in {key for part in parts for key in part})
    # A list may be a set, whose members change places as they become known. Only a single block can be followed.
    if isinstance(value, list) and isinstance(approved, list) and len(value) == len(approved) == 1:
        marks = unknown[0] if isinstance(unknown, list) and unknown else None
        return _agrees(value[0], marks, approved[0], approved_unknown[0])
    return True
