# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Carrying out the model's verbs with Terraform. Each method is named after its verb, and is for one stack."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .._common.errors import HandoffError, listing
from .._machines.traffic import TRAFFIC, Traffic
from .._state.aside import FAILED, OLD, aside_address
from .._terraform.plan import Plan
from .._terraform.project import Project
from .aside_actions import AsideActions
from .balancing import Balancing
from .batch_planner import BatchPlanner, is_unmade, own_changes
from .blocks import declared_resources
from .changes import read_changes
from .commands import apply_plan, plan_part
from .deployment import Deployment
from .planning import UnapprovedError, follow_counts, plan_again, plan_at_last
from .roster import CREATING, UPDATING
from .run import Run
from .stack import Stack


class Actions(AsideActions):
    def __init__(self, deployment: Deployment, run: Run) -> None:
        super().__init__(deployment, run)
        self._planner = BatchPlanner(deployment, run)

    def plan_again(self, stack: Stack, machines: Collection[str] = ()) -> None:
        foreseen = set(stack.pending)
        with stack.opened() as project:
            plan = plan_at_last if stack.waits_for else plan_again
            plan(stack, project, self._run, guarded=self.guarded(stack))
        new = [one for one in stack.ownership.machines - foreseen - stack.put_back if is_unmade(stack, one)]
        if new and any(CREATING in play.groups for play in self._deployment.schedule.plays):
            raise UnapprovedError(
                f"{stack.label} would now create {listing(sorted(new))}, which the play on {CREATING} has not had, "
                "so it was not applied. Run again."
            )

    def plan_batch(self, stack: Stack, machines: Collection[str]) -> None:
        with stack.opened() as project:
            plan = self._planner.plan_change(stack, project, machines)
        self._deployment.keep_plan(stack, machines, plan)

    def detach(self, stack: Stack, machines: Collection[str]) -> None:
        ownership = stack.ownership
        memberships = [
            address
            for machine in machines
            for address in ownership.owned.get(machine, ())
            if address in stack.resources and (change := stack.pending.get(address)) and change.ends_object
            if ownership.follows.get(address) == {machine} and stack.holding.is_membership(change)
            if stack.holding.says(address) is not False
        ]
        if not memberships:
            return
        balancing = Balancing(stack, self._run)
        targets = balancing.targets(machines)
        with stack.opened() as project, self._run.events.own_targets():
            plan = plan_part(stack, project, self._run, memberships, destroy=True)
            drags = any(one.changes and one.address not in memberships for one in read_changes(plan.document).values())
            if plan.needs_apply and not drags:
                apply_plan(stack, project, plan, self._run, is_approved_work=False)
        # Terraform would also destroy all that depends on them, and nothing depends on what is set aside.
        if drags:
            provisioned = {name for name, has_any in declared_resources(stack.approved_plan.document) if has_any}
            # Set aside, one would skip its destroy-time provisioner. So it stays until its successor is due.
            if any(ownership.changes[address].resource in provisioned for address in memberships):
                return
            self._move(stack, [(address, aside_address(address, FAILED)) for address in memberships])
            self._apply_exactly(stack, [aside_address(address, FAILED) for address in memberships])
        balancing.wait_until_unused(targets)

    def change(self, stack: Stack, machines: Collection[str]) -> None:
        deployment = self._deployment
        plan = deployment.kept_plan(stack, machines)
        held = self._planner.held(stack, machines)
        with stack.opened() as project:
            if follow_counts(stack, self._run) or not plan:
                plan = self._planner.plan_change(stack, project, machines)
            try:
                self._apply(stack, project, plan)
            finally:
                # What lists several machines was applied for the last batch, and is due again for this one.
                stack.reopen(held)
        owned = {address for machine in machines for address in self.own(stack, machine)}
        stack.settle([*machines, *(one for one in owned - held if len(stack.ownership.owners(one)) == 1)])
        deployment.switched -= {(stack.label, machine) for machine in machines}

    def switch(self, stack: Stack, machines: Collection[str]) -> None:
        _refuse_lost(one for one in machines if one not in stack.resources or stack.resources[one].tainted)
        held = self._planner.held(stack, machines)
        waiting = {address: others for address in held if (others := self._planner.not_ready(stack, address, machines))}
        beside_old = [one for one in machines if stack.journal.ledger.life(one).is_beside_old]
        for address in self._planner.held(stack, beside_old) & waiting.keys():
            raise HandoffError(
                f"{address} cannot be switched to {listing(beside_old)}, since it would also list "
                f"{listing(waiting[address])}, which has not passed. Mend that, and run again."
            )
        if due := sorted(held - waiting.keys()):
            with stack.opened() as project:
                follow_counts(stack, self._run)
                plan = self._planner.plan_own(stack, project, machines, due)
                _refuse_lost(
                    one.address
                    for one in read_changes(plan.document).values()
                    if one.makes_object and one.address in machines
                )
                self._apply(stack, project, plan)
                stack.settle(due)
                if any(TRAFFIC.get(stack.ownership.changes[one].type) is Traffic.ADDRESS for one in due):
                    self._deployment.has_moved_address = True
                    self._refresh(stack, project, [*machines, *(aside_address(one, OLD) for one in beside_old)])
        balancing = Balancing(stack, self._run)
        balancing.wait_until_healthy(balancing.targets(machines))
        self._deployment.switched |= {(stack.label, machine) for machine in machines}

    def apply(self, stack: Stack, machines: Collection[str]) -> None:
        """Apply the stack with no batch's targets, so that its outputs are right too."""
        if not stack.ready:
            self.plan_again(stack)
        plan, run = stack.ready or Plan({}), self._run
        with stack.opened() as project:
            if plan.needs_apply:
                apply_plan(stack, project, plan, run)
                sensitive = stack.options["include_sensitive"]
                stack.outputs = project.outputs_after_apply(run.events, include_sensitive=sensitive)
            elif plan is not stack.shown:
                stack.outputs = project.outputs(plan)
        stack.is_done = True
        # Before the first apply there is no lineage to compare, so look afterwards.
        if stack.applied["created"] and not stack.state.resources:
            raise HandoffError(
                f"The apply is done, but {stack.source.origin} is still empty, so Terraform wrote another state. Do "
                "not run again before the inventory file names the project's own backend."
            )
        if plan.changes:
            self._deployment.outdate_stacks_after(stack)

    def record_moves(self, stack: Stack) -> None:
        """Apply the `moved` blocks alone. Terraform refuses a targeted plan that would leave any of them out."""
        with stack.opened() as project:
            self._refresh(stack, project, [])

    def guarded(self, stack: Stack) -> set[str]:
        """Return the machines that a play would have prepared even for a change in place."""
        schedule = self._deployment.schedule
        rolled = {address for label, address in schedule.rolled if label == stack.label}
        if not any(UPDATING in play.groups for play in schedule.plays):
            return rolled
        return rolled | {machine.resource.address for machine in stack.machines_now(self._run)}

    def own(self, stack: Stack, machine: str) -> list[str]:
        return own_changes(stack, machine)

    def _apply(self, stack: Stack, project: Project, plan: Plan) -> None:
        if plan.changes:
            with self._run.events.own_targets():
                apply_plan(stack, project, plan, self._run)
            self._deployment.outdate_stacks_after(stack)


def _refuse_lost(machines: Iterable[str]) -> None:
    if lost := listing(machines):
        raise HandoffError(f"{lost} has vanished or been tainted since it was made, so it gets no traffic. Run again.")
