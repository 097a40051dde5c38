# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plans that change some instances and no others. Targets alone are no proof of that, so each plan is read."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from .._common.errors import HandoffError, listing
from .._state.aside import LAST_KEY, is_aside
from .._terraform.plan import Plan
from .._terraform.project import Project
from .changes import Change, ChangeKind, read_changes
from .commands import plan_part
from .ownership import Ownership
from .run import Run
from .stack import Stack

_NO_INSTANCE = '["handoff: no instance"]'


class Scope(NamedTuple):
    """What to plan."""

    targets: list[str]
    forbidden: set[str]
    """The instances that must not change."""


def batch_scope(stack: Stack, machines: Collection[str], own: Collection[str]) -> Scope:
    """Return the scope of `own`, which belongs to these machines. What belongs to others must not change."""
    ownership, pending = stack.ownership, stack.pending
    allowed = {*own, *machines, *stack.carried_by(machines)}
    forbidden = {
        address
        for address in ownership.changes
        if address not in allowed
        and (address in ownership.machines or (address in pending and ownership.owners(address)))
    }
    return _confined(ownership, [*machines, *own], forbidden, pending)


def exact_scope(stack: Stack, addresses: Collection[str]) -> Scope:
    """Return the scope in which these instances alone may change."""
    ownership = stack.ownership
    changing = [address for address, change in ownership.changes.items() if change.changes]
    # A plan with `handoff_targets` does not list all that exists.
    others = (ownership.changes.keys() | stack.resources.keys()) - set(addresses)
    return _confined(ownership, list(addresses), others, changing)


def plan_within(
    stack: Stack, project: Project, scope: Scope, run: Run, *, subject: str, replace: Collection[str] = ()
) -> tuple[Plan, dict[str, Change]]:
    """Return a plan that keeps to the scope, and its changes. `subject` names the scope for an error."""
    replace = [address for address in replace if address not in scope.forbidden]
    while True:
        with run.events.own_targets():
            plan = plan_part(stack, project, run, scope.targets, replace)
        planned, targets = read_changes(plan.document), set(scope.targets)
        changed = [change.address for change in planned.values() if change.changes]
        dragged = [one for one in changed if one in scope.forbidden or (is_aside(one) and one not in targets)]
        if not dragged:
            return plan, planned
        known = scope.forbidden & stack.ownership.changes.keys()
        narrower = _narrowed(scope, stack.ownership, [one for one in dragged if one in known])
        if narrower.targets == scope.targets:
            raise HandoffError(
                f"This change cannot be rolled: Terraform changes {subject} only together with {listing(dragged)}, on "
                "which they or their attachments depend. Put them in one batch, or remove that dependency."
            )
        scope = narrower


def _confined(ownership: Ownership, targets: list[str], forbidden: set[str], changing: Collection[str]) -> Scope:
    known = [ownership.changes[address] for address in targets if address in ownership.changes]
    needed = {name for change in known for name in change.depends_on or ()}
    dragged = [one for one in forbidden.intersection(changing) if ownership.changes[one].resource in needed]
    return _narrowed(Scope(targets, forbidden), ownership, dragged)


def _narrowed(scope: Scope, ownership: Ownership, dragged: Collection[str]) -> Scope:
    """Add targets that keep the `dragged` instances out of the plan.

    Terraform plans every instance of a resource that a target depends on, unless a target names an instance of that
    resource. Then it plans only those named, and the name need not exist.
    """
    named = {ownership.changes[target].resource for target in scope.targets if target in ownership.changes}
    resources = {ownership.changes[address].resource: address for address in sorted(dragged)}
    targets = [*scope.targets]
    targets += [_without_last_key(address) + _NO_INSTANCE for name, address in resources.items() if name not in named]
    # Naming one instance leaves the others out, so name those that may be needed too.
    targets += [
        address
        for address, change in ownership.changes.items()
        if change.resource in resources
        and change.kind in (ChangeKind.CREATE, ChangeKind.UPDATE, ChangeKind.REPLACE)
        and address not in scope.forbidden
        and address not in ownership.follows
    ]
    return scope._replace(targets=list(dict.fromkeys(targets)))


def _without_last_key(address: str) -> str:
    return re.sub(LAST_KEY, "", address, count=1)
