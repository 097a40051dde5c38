# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Carrying out the model's verbs with Terraform. Each method is named after its verb, and is for one stack."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from .._common.errors import HandoffError, listing
from .._machines.traffic import TRAFFIC, Traffic
from .._state.aside import FAILED, OLD, aside_address, home_address
from .._terraform.plan import Plan
from .._terraform.project import Project
from . import ledger
from .approval import action_label
from .balancing import Balancing
from .blocks import declared_resources
from .changes import Change, ChangeKind, read_changes
from .deployment import Deployment
from .launching import digest
from .life import Life, Phase, Way
from .planning import UnapprovedError, follow_counts, plan_again, plan_at_last
from .roster import CREATING, UPDATING
from .run import Run
from .scope import batch_scope, exact_scope, plan_within
from .stack import Stack


class Actions:
    def __init__(self, deployment: Deployment, run: Run) -> None:
        self._deployment, self._run = deployment, run

    def plan_again(self, stack: Stack, machines: Collection[str] = ()) -> None:
        foreseen = set(stack.pending)
        with stack.opened() as project:
            plan = plan_at_last if stack.waits_for else plan_again
            plan(stack, project, self._run, guarded=self.guarded(stack))
        new = [one for one in stack.ownership.machines - foreseen - stack.put_back if _is_unmade(stack, one)]
        if new and any(CREATING in play.groups for play in self._deployment.schedule.plays):
            raise UnapprovedError(
                f"{stack.label} would now create {listing(sorted(new))}, which the play on {CREATING} has not had, "
                "so it was not applied. Run again."
            )

    def plan_batch(self, stack: Stack, machines: Collection[str]) -> None:
        with stack.opened() as project:
            plan = self._plan_change(stack, project, machines)
        self._deployment.batch_plans[stack.label, frozenset(machines)] = stack.state.serial, plan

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
            plan = stack.plan(project, self._run, targets=memberships, destroy=True)
            drags = any(one.changes and one.address not in memberships for one in read_changes(plan.document).values())
            if plan.needs_apply and not drags:
                stack.apply(project, plan, self._run, is_approved_work=False)
        # Terraform would also destroy all that depends on them, and nothing depends on what is set aside.
        if drags:
            provisioned = {name for name, has_any in declared_resources(stack.approved_plan.document) if has_any}
            # Set aside, one would skip its destroy-time provisioner. So it stays until its successor is due.
            if any(ownership.changes[address].resource in provisioned for address in memberships):
                return
            self._move(stack, [(address, aside_address(address, FAILED)) for address in memberships])
            self._apply_exactly(stack, [aside_address(address, FAILED) for address in memberships])
        balancing.wait_until_unused(targets)

    def set_aside(self, stack: Stack, machines: Collection[str]) -> None:
        # The machines go first: that one of them is aside is what shows that its launch has begun.
        addresses = [*machines, *(address for life in self._lives(stack, machines) for address in life.parts.aside)]
        triggered = {
            one: change.identity for one, change in stack.pending.items() if change.reason == "replace_by_triggers"
        }
        stack.journal.write([ledger.forced(triggered)] if triggered else [])
        movable = [one for one in dict.fromkeys(addresses) if aside_address(one, OLD) not in stack.resources]
        self._move(stack, [(one, aside_address(one, OLD)) for one in movable if one in stack.resources])

    def change(self, stack: Stack, machines: Collection[str]) -> None:
        deployment = self._deployment
        serial, plan = deployment.batch_plans.pop((stack.label, frozenset(machines)), (None, None))
        held = self._held(stack, machines)
        with stack.opened() as project:
            if follow_counts(stack, self._run) or not plan or serial != stack.state.serial:
                plan = self._plan_change(stack, project, machines)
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
        held = self._held(stack, machines)
        waiting = {address: others for address in held if (others := self._not_ready(stack, address, machines))}
        beside_old = [one for one in machines if stack.journal.ledger.life(one).is_beside_old]
        for address in self._held(stack, beside_old) & waiting.keys():
            raise HandoffError(
                f"{address} cannot be switched to {listing(beside_old)}, since it would also list "
                f"{listing(waiting[address])}, which has not passed. Mend that, and run again."
            )
        if due := sorted(held - waiting.keys()):
            with stack.opened() as project:
                follow_counts(stack, self._run)
                plan = self._plan_own(stack, project, machines, due)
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

    def retire(self, stack: Stack, machines: Collection[str]) -> None:
        balancing = Balancing(stack, self._run)
        targets = balancing.old_targets(machines)
        old_machines = {aside_address(machine, OLD) for machine in machines}
        for addresses in self._stages(stack, self._lives(stack, machines), OLD):
            if old_machines.intersection(addresses):
                balancing.wait_until_unused(targets)
                targets = []
            self._apply_exactly(stack, addresses)

    def go_back(self, stack: Stack, machines: Collection[str]) -> None:
        record, lives = stack.journal.ledger, self._lives(stack, machines)
        # A trigger stays as it is while a launch that has not failed needs its new value.
        needed = {
            one
            for other, life in record.lives.items()
            if other not in machines and life.is_sick
            for one in life.parts.aside
        }
        parts = [one for life in lives for one in life.parts.aside if one not in needed and one not in machines]
        restored = [one for one in dict.fromkeys([*parts, *machines]) if aside_address(one, OLD) in stack.resources]
        followers = {address: old for life in lives for address, old in life.parts.followers.items()}
        touched = {*parts, *machines, *followers}
        triggers = [one for one in parts if one not in stack.ownership.follows]
        self._forget_triggers(stack, machines, triggers, touched)

        self._move(stack, [move for address in restored for move in _moves_back(stack, address)])
        stack.put_back |= touched
        stack.reopen(touched)
        for addresses in stack.applied.values():
            addresses[:] = [address for address in addresses if address not in touched]
        traffic = [aside_address(address, FAILED) for life in lives for address in life.parts.traffic]
        pointed = [address for address, old in followers.items() if digest(stack.resources.get(address)) != old]
        self._apply_exactly(stack, [address for address in (*pointed, *traffic) if address in stack.resources])
        # The outputs still tell of the new machines, and an old one that has got its floating address back lacks that.
        if restored or pointed:
            with stack.opened() as project:
                self._refresh(stack, project, sorted(touched & stack.resources.keys()))

    def discard(self, stack: Stack, machines: Collection[str]) -> None:
        for addresses in self._stages(stack, stack.journal.ledger.lives.values(), FAILED):
            self._apply_exactly(stack, addresses)
        self._apply_exactly(stack, [one.address for one in stack.state.aside if one.name.endswith(FAILED)])

    def apply(self, stack: Stack, machines: Collection[str]) -> None:
        """Apply the stack with no batch's targets, so that its outputs are right too."""
        if not stack.ready:
            self.plan_again(stack)
        plan, run = stack.ready or Plan({}), self._run
        with stack.opened() as project:
            if plan.needs_apply:
                stack.apply(project, plan, run)
                shown = None if stack.options["include_sensitive"] else run.events.outputs
                stack.outputs = project.outputs() if shown is None else shown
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

    def undo_launches(self, stack: Stack) -> None:
        """Before a destroy, make each old machine that still serves a host again, so that it gets its drain."""
        lives = stack.journal.ledger.lives.values()
        serving = {address for life in lives if life.is_beside_old for address in life.parts.aside}
        moves = []
        for old in (one.address for one in stack.state.aside if one.name.endswith(OLD)):
            home = home_address(old)
            is_retired = home in stack.resources and home not in serving
            moves += [(old, aside_address(home, FAILED))] if is_retired else _moves_back(stack, home)
        self._move(stack, moves)

    def guarded(self, stack: Stack) -> set[str]:
        """Return the machines that a play would have prepared even for a change in place."""
        schedule = self._deployment.schedule
        rolled = {address for label, address in schedule.rolled if label == stack.label}
        if not any(UPDATING in play.groups for play in schedule.plays):
            return rolled
        return rolled | {machine.resource.address for machine in stack.machines_now(self._run)}

    def own(self, stack: Stack, machine: str) -> list[str]:
        """Return what is made or changed along with a machine. What goes for good waits for the last apply."""
        changes = (stack.ownership.changes[address] for address in stack.ownership.owned.get(machine, ()))
        return [change.address for change in changes if change.makes_object or change.kind is ChangeKind.UPDATE]

    def _plan_change(self, stack: Stack, project: Project, machines: Collection[str]) -> Plan:
        held = self._held(stack, machines)
        own = [address for machine in machines for address in self.own(stack, machine) if address not in held]
        own = [address for address in own if not self._not_ready(stack, address, machines, made_will_do=True)]
        if any(life.way in (Way.CREATE, Way.LAUNCH) for life in self._lives(stack, machines)):
            own += _free_creations(stack)
        return self._plan_own(stack, project, machines, list(dict.fromkeys(own)))

    def _plan_own(self, stack: Stack, project: Project, machines: Collection[str], own: list[str]) -> Plan:
        ownership = stack.ownership
        # What lists a new machine that no play has cannot be planned without that.
        unmade = {one for address in own for one in ownership.follows.get(address, ()) if _is_unmade(stack, one)}
        scope = batch_scope(stack, machines, [*own, *sorted(unmade.difference(machines))])
        # With the old machine aside, Terraform sees no replacement that could trigger that of a follower.
        is_launch = any(life.way is Way.LAUNCH for life in self._lives(stack, machines))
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

    def _held(self, stack: Stack, machines: Collection[str]) -> set[str]:
        known = stack.ownership.machines.intersection(machines)
        held = {
            address
            for machine in known
            for address in stack.holding.held(machine, beside_old=stack.journal.ledger.life(machine).is_beside_old)
        }
        # What a machine of the batch is built from cannot wait, unless it has been built.
        needed = {name for one in known if one in stack.pending for name in stack.pending[one].depends_on or ()}
        return {address for address in held if stack.ownership.changes[address].resource not in needed}

    def _not_ready(
        self, stack: Stack, address: str, batch: Collection[str], *, made_will_do: bool = False
    ) -> list[str]:
        """Return the machines outside the batch that something lists, and whose turn has not come or has failed."""
        rolled, record = self._deployment.schedule.rolled, stack.journal.ledger

        def is_waiting(machine: str) -> bool:
            if _is_unmade(stack, machine):
                return (stack.label, machine) in rolled
            life = record.life(machine)
            return not made_will_do and life.in_batch and life.phase in (Phase.CHANGING, Phase.UNCONFIGURED)

        return sorted(one for one in stack.ownership.follows.get(address, ()) if one not in batch and is_waiting(one))

    def _apply(self, stack: Stack, project: Project, plan: Plan) -> None:
        if plan.changes:
            with self._run.events.own_targets():
                stack.apply(project, plan, self._run)
            self._deployment.outdate_stacks_after(stack)

    def _apply_exactly(self, stack: Stack, addresses: list[str]) -> None:
        """Destroy what is set aside, and bring what is not in line with the machines as they stand."""
        if addresses:
            with stack.opened() as project:
                subject = listing(map(home_address, addresses))
                plan, _ = plan_within(stack, project, exact_scope(stack, addresses), self._run, subject=subject)
                if plan.needs_apply:
                    with self._run.events.own_targets():
                        stack.apply(project, plan, self._run, is_approved_work=False)

    def _refresh(self, stack: Stack, project: Project, targets: list[str]) -> None:
        variables, events = stack.variables | stack.counts, self._run.events
        with events.own_targets():
            plan = project.plan(
                project.private_file("plan"), events, refresh_only=True, targets=targets, variables=variables
            )
            stack.apply(project, plan, self._run, is_approved_work=False)

    def _move(self, stack: Stack, moves: list[tuple[str, str]]) -> None:
        stack.ready = None
        try:
            with stack.opened() as project:
                for old, new in moves:
                    project.move(old, new)
        finally:
            stack.read_state(self._run)

    def _forget_triggers(self, stack: Stack, machines: Collection[str], triggers: list[str], undone: set[str]) -> None:
        """Record that these changes count as not applied, and that the triggers no longer replace anything."""
        changes, record = stack.ownership.changes, stack.journal.ledger
        resources = {changes[one].resource for one in triggers if one in changes and one not in stack.ownership.serves}
        freed = [one for one in record.forced if one in changes and resources & (changes[one].depends_on or set())]
        undone = undone | {action_label(one) for one in stack.approved_plan.actions if one.trigger in undone}
        stack.spent -= undone
        freed += _left_to_their_machines(stack, machines, (stack.spent | record.spent) - undone)
        stack.journal.write([ledger.unspent(undone), ledger.forced(dict.fromkeys(freed))])

    def _stages(self, stack: Stack, lives: Iterable[Life], suffix: str) -> list[list[str]]:
        """Return what is set aside, in the order in which it can be destroyed. The state no longer knows that."""
        stages: dict[int, dict[str, None]] = defaultdict(dict)
        for life in lives:
            for address, rank in life.parts.aside.items():
                if aside_address(address, suffix) in stack.resources:
                    stages[rank][aside_address(address, suffix)] = None
        return [list(stages[rank]) for rank in sorted(stages, reverse=True)]

    def _lives(self, stack: Stack, machines: Iterable[str]) -> list[Life]:
        return list(map(stack.journal.ledger.life, machines))


def _moves_back(stack: Stack, address: str) -> list[tuple[str, str]]:
    """Return the moves that give an old object its address again, and set aside its successor."""
    clearing = [(address, aside_address(address, FAILED))] if address in stack.resources else []
    return [*clearing, (aside_address(address, OLD), address)]


def _refuse_lost(machines: Iterable[str]) -> None:
    if lost := listing(machines):
        raise HandoffError(f"{lost} has vanished or been tainted since it was made, so it gets no traffic. Run again.")


def _is_unmade(stack: Stack, machine: str) -> bool:
    return machine in stack.pending and stack.pending[machine].kind is ChangeKind.CREATE


def _left_to_their_machines(stack: Stack, returning: Collection[str], applied: set[str]) -> Iterator[str]:
    """Yield what the `returning` machines would have triggered, unless something that stays applied has done so."""
    ownership, record = stack.ownership, stack.journal.ledger
    changes = ownership.changes
    undone = {changes[one].resource for one in returning if one in changes}
    machines = applied & ownership.machines
    shared = {one for one in applied & changes.keys() - machines if not ownership.owners(one)}
    for address in record.forced.keys() & changes.keys() - ownership.machines:
        needs, own = changes[address].depends_on or frozenset(), ownership.follows.get(address)
        # A follower is replaced in the batch of each of its machines, so those that have passed are no cause.
        causes = shared | ({one for one in own.difference(returning) if record.life(one).is_sick} if own else machines)
        if needs & undone and needs.isdisjoint(changes[one].resource for one in causes):
            yield address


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
