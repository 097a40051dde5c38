# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a batch changes and what it holds back, and the plans that do exactly that."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from .._common.errors import HandoffError, listing
from .._machines.traffic import TRAFFIC
from .._terraform.plan import Plan
from .._terraform.project import Project
from .changes import Change, ChangeKind
from .deployment import Deployment
from .life import Life, Phase, Way
from .run import Run
from .scope import batch_scope, plan_within
from .stack import Stack


class BatchPlanner:
    """Each plan is checked against the approved one."""

    def __init__(self, deployment: Deployment, run: Run) -> None:
        self._deployment, self._run = deployment, run

    def plan_change(self, stack: Stack, project: Project, machines: Collection[str]) -> Plan:
        held = self.held(stack, machines)
        own = [address for machine in machines for address in own_changes(stack, machine) if address not in held]
        own = [address for address in own if not self.not_ready(stack, address, machines, made_will_do=True)]
        if any(life.way in (Way.CREATE, Way.LAUNCH) for life in lives_of(stack, machines)):
            own += _free_creations(stack)
        return self.plan_own(stack, project, machines, list(dict.fromkeys(own)))

    def plan_own(self, stack: Stack, project: Project, machines: Collection[str], own: list[str]) -> Plan:
        ownership = stack.ownership
        # What lists a new machine that no play has cannot be planned without that.
        unmade = {one for address in own for one in ownership.follows.get(address, ()) if is_unmade(stack, one)}
        scope = batch_scope(stack, machines, [*own, *sorted(unmade.difference(machines))])
        # With the old machine aside, Terraform sees no replacement that could trigger that of a follower.
        is_launch = any(life.way is Way.LAUNCH for life in lives_of(stack, machines))
        triggered = [one for one in own if is_launch and ownership.changes[one].forced and one in ownership.follows]
        replace = [*stack.forced(), *(one for one in triggered if len(ownership.follows[one]) > 1)]
        plan, planned = plan_within(
            stack, project, scope, self._run, subject=listing(sorted(machines)), replace=replace
        )
        if again := [
            one for one in machines if one not in stack.pending and one in planned and planned[one].ends_object
        ]:
            raise HandoffError(
                f"Terraform would replace {listing(again)} once more, by a machine that has passed no check. Find the "
                "attribute that differs in every `terraform plan`, and mend it or add it to `ignore_changes`."
            )
        if faults := stack.unapproved(plan, planned, batch=machines):
            raise HandoffError(
                f"The batch would {listing(faults.values())}, which the plan did not show. Something has changed "
                f"since. {'Plan' if stack.is_saved else 'Run'} again."
            )
        return plan

    def held(self, stack: Stack, machines: Collection[str]) -> set[str]:
        known = stack.ownership.machines.intersection(machines)
        held = {
            address
            for machine in known
            for address in stack.holding.held(machine, beside_old=stack.journal.ledger.life(machine).is_beside_old)
        }
        # What a machine of the batch is built from cannot wait, unless it has been built.
        needed = {name for one in known if one in stack.pending for name in stack.pending[one].depends_on or ()}
        return {address for address in held if stack.ownership.changes[address].resource not in needed}

    def not_ready(self, stack: Stack, address: str, batch: Collection[str], *, made_will_do: bool = False) -> list[str]:
        """Return the machines outside the batch that something lists, and whose turn has not come or has failed."""
        rolled, record = self._deployment.schedule.rolled, stack.journal.ledger

        def is_waiting(machine: str) -> bool:
            if is_unmade(stack, machine):
                return (stack.label, machine) in rolled
            life = record.life(machine)
            return not made_will_do and life.in_batch and life.phase in (Phase.CHANGING, Phase.UNCONFIGURED)

        return sorted(one for one in stack.ownership.follows.get(address, ()) if one not in batch and is_waiting(one))


def own_changes(stack: Stack, machine: str) -> list[str]:
    """Return what is made or changed along with a machine. What goes for good waits for the last apply."""
    changes = (stack.ownership.changes[address] for address in stack.ownership.owned.get(machine, ()))
    return [change.address for change in changes if change.makes_object or change.kind is ChangeKind.UPDATE]


def lives_of(stack: Stack, machines: Iterable[str]) -> list[Life]:
    return list(map(stack.journal.ledger.life, machines))


def is_unmade(stack: Stack, machine: str) -> bool:
    return machine in stack.pending and stack.pending[machine].kind is ChangeKind.CREATE


def _free_creations(stack: Stack) -> list[str]:
    """Return the new resources that wait for no machine. A new one may need them, as it does a route, to be reached."""
    ownership, pending = stack.ownership, stack.pending.values()
    slow = {one.resource for one in pending if one.kind is not ChangeKind.CREATE or one.address in stack.machines}
    # One that has only got another name may be unable to exist twice.
    renamed = {one.type for one in pending if one.kind is ChangeKind.DESTROY and one.address not in stack.machines}
    machines = {ownership.changes[address].resource for address in ownership.machines}

    def is_free(change: Change) -> bool:
        if change.kind is not ChangeKind.CREATE or change.depends_on is None or change.address in stack.machines:
            return False
        follows_machine = change.address in ownership.follows or (
            change.type in TRAFFIC and machines & change.depends_on
        )
        is_held = follows_machine or stack.holding.waits_for_held(change)
        return not (is_held or change.type in renamed or slow & change.depends_on)

    return [change.address for change in pending if is_free(change)]
