# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's own order, for a playbook that launches `tf_provisioning`, as the converter's `deploy.yml` does.

A provisioner held back all that depended on its resource, and nothing else. So each such play is a stage: it applies
every change that waits for no instance whose steps are still to come. Its batch stays open while the plays after it
run those steps, until the next stage or the apply. Old machines are retired last, as under `create_before_destroy`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from .._common.errors import HandoffError, listing
from .._inventory.instances import PLAYBOOK_RESOURCE
from .actions import Actions
from .batches import is_needed_while_running
from .blocks import find_dependencies
from .changes import Change, ChangeKind, recorded_resources, without_keys
from .commands import plan_refresh
from .deployment import Deployment
from .life import Phase
from .planning import UnapprovedError, beyond_saved_plan, follow_counts
from .run import Run
from .scope import exact_scope, plan_within
from .stack import Stack

Dependencies = Mapping[str, Collection[str]]

_UNFINISHED = (Phase.DRAINING, Phase.CHANGING, Phase.UNCONFIGURED)


def brings_steps(change: Change) -> bool:
    """Tell whether Terraform would run an instance's provisioners, or its playbook, with this change."""
    return change.makes_object or (change.kind is ChangeKind.UPDATE and change.type == PLAYBOOK_RESOURCE)


def instance_blocks(stack: Stack, run: Run) -> set[str]:
    """Return what the inventory's option `instances` lists."""
    return {block for record in stack.inventories(run) for block in record.instances}


def staged_instances(deployment: Deployment, stack: Stack) -> list[str]:
    """Return the instances that a stage launches."""
    schedule = deployment.schedule
    return [address for label, address in schedule.rolled if label == stack.label and schedule.has_stages]


def dependencies(stack: Stack) -> Dependencies:
    """Return all that each resource and data source needs. The state speaks only for those that the files have lost."""
    recorded = {change.resource: change.depends_on or frozenset() for change in stack.ownership.changes.values()}
    recorded |= {without_keys(address): frozenset() for address in _data_sources(stack.shown.document)}
    return recorded | find_dependencies(stack.configuration(), recorded)


class StagedActions(Actions):
    """Nothing belongs to a machine here, and nothing is held for it. A change is applied as soon as it is due."""

    def own(self, stack: Stack, machine: str) -> list[str]:
        return []

    def plan_batch(self, stack: Stack, machines: Collection[str]) -> None:
        """No play drains a stage, so there is nothing to make sure of before that."""

    def change(self, stack: Stack, machines: Collection[str]) -> None:
        self._apply_due(stack, machines)

    def switch(self, stack: Stack, machines: Collection[str]) -> None:
        """What follows these machines is due from now on, and comes with the next stage."""
        self._deployment.switched |= {(stack.label, machine) for machine in machines}

    def retire(self, stack: Stack, machines: Collection[str]) -> None:
        self._apply_due(stack)
        super().retire(stack, machines)

    def apply(self, stack: Stack, machines: Collection[str]) -> None:
        # A whole plan would change again what differs in every plan, such as an instance that timestamp() triggers.
        if staged_instances(self._deployment, stack):
            self._apply_due(stack)
            with stack.opened() as project, self._run.events.own_targets():
                stack.ready = plan_refresh(stack, project, self._run, stack.targets)
            if stack.is_saved and (faults := beyond_saved_plan(stack, stack.ready)):
                raise UnapprovedError(_unapproved(stack, faults))
        super().apply(stack, machines)

    def follow_steps(self, stack: Stack, instances: Collection[str]) -> None:
        """Plan again after the steps of instances that an earlier run made. The plan read their results too early."""
        needs, provisioned = dependencies(stack), set(map(without_keys, instances))
        readers = [*(one.address for one in stack.pending.values()), *_data_sources(stack.shown.document)]
        if all(provisioned.isdisjoint(needs[without_keys(address)]) for address in readers):
            return
        staged = staged_instances(self._deployment, stack)
        blocks = instance_blocks(stack, self._run)
        stack.inputs_changed = True
        self.plan_again(stack)
        # No play would run the steps of an instance that only this plan has.
        changes = (one for one in stack.pending.values() if one.resource in blocks and one.address not in staged)
        if faults := [f"{one.kind} {one.address}" for one in changes if brings_steps(one)]:
            raise UnapprovedError(_unapproved(stack, faults))

    def _apply_due(self, stack: Stack, batch: Collection[str] = ()) -> None:
        needs, record = dependencies(stack), stack.journal.ledger
        unprovisioned = {
            address
            for address in staged_instances(self._deployment, stack)
            if address in stack.pending or (record.life(address).is_sick and record.life(address).phase in _UNFINISHED)
        }
        awaited = set(map(without_keys, unprovisioned))
        if early := {name for address in batch for name in needs[without_keys(address)] if name in awaited}:
            raise HandoffError(f"{listing(sorted(batch))} must wait for {listing(sorted(early))}. Add that to --limit.")
        imports = [
            one for one in stack.ownership.changes.values() if one.imported and one.address not in stack.resources
        ]
        changes = [*stack.pending.values(), *imports]
        later_blocks = set(map(without_keys, unprovisioned.difference(batch))) - set(map(without_keys, batch))
        later = {one.address for one in changes if one.resource in later_blocks} | unprovisioned.difference(batch)
        awaited |= _still_in_use(stack, needs, awaited, later, batch)
        due = [one for one in changes if one.address not in later and awaited.isdisjoint(needs.get(one.resource, ()))]
        due = [one for one in due if one.resource not in awaited or one.address in stack.machines]
        if not due:
            return
        # A step may read a data source that nothing else needs.
        reads = [one for one in _data_sources(stack.shown.document) if awaited.isdisjoint(needs[without_keys(one)])]
        scope = exact_scope(stack, list(dict.fromkeys([*(one.address for one in due), *reads])))
        # Terraform goes through with a replacement even if the value that it awaited turns out to be the same.
        replace = [one.address for one in due if one.kind is ChangeKind.REPLACE and one.address in stack.resources]
        with stack.opened() as project:
            follow_counts(stack, self._run)
            subject = listing(sorted(batch)) or "the rest"
            plan, planned = plan_within(stack, project, scope, self._run, subject=subject, replace=replace)
            if faults := stack.unapproved(plan, planned):
                raise UnapprovedError(_unapproved(stack, faults.values()))
            self._apply(stack, project, plan)
        stack.settle([one.label for one in due])


def _still_in_use(
    stack: Stack, needs: Dependencies, awaited: set[str], later: set[str], batch: Collection[str]
) -> set[str]:
    """Return the resources that cannot go yet, since something that waits is attached to them or inside them."""
    ownership = stack.ownership
    needed = {name for address in batch for name in needs[without_keys(address)]}
    waiting = later | {
        one.address for one in stack.pending.values() if awaited.intersection(needs.get(one.resource, ()))
    }
    return {
        change.resource
        for change in stack.pending.values()
        if change.ends_object and not change.deposed and is_needed_while_running(change)
        if change.address not in stack.machines and change.resource not in needed
        if any(
            user in waiting and ownership.uses_id(user, change.address) for user in ownership.holders[change.address]
        )
    }


def _data_sources(document: Mapping[str, Any]) -> Iterator[str]:
    """Yield the instances of a plan's data sources: those that it has read, and those that it will read later."""
    entries = (*recorded_resources(document), *document.get("resource_changes", ()))
    return (entry["address"] for entry in entries if entry["mode"] == "data")


def _unapproved(stack: Stack, faults: Collection[str]) -> str:
    return (
        f"{stack.label} would now {listing(faults)}, which the plan did not show. Something has changed since. "
        f"{'Plan' if stack.is_saved else 'Run'} again."
    )
