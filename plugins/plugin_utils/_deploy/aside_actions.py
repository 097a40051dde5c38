# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The model's verbs for what is set aside: moving it there and back, and destroying it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from .._common.errors import listing
from .._state.aside import FAILED, OLD, aside_address, home_address
from .._terraform.plan import Plan
from .._terraform.project import ApplyError, Project
from . import ledger
from .approval import action_label
from .balancing import Balancing
from .batch_planner import lives_of
from .commands import apply_plan, plan_refresh
from .deployment import Deployment
from .launching import digest
from .life import Life
from .run import Run
from .scope import exact_scope, plan_within
from .stack import Stack


class AsideActions:
    """Each public method is named after its verb, and is for one stack. `Actions` adds the other verbs."""

    def __init__(self, deployment: Deployment, run: Run) -> None:
        self._deployment, self._run = deployment, run

    def set_aside(self, stack: Stack, machines: Collection[str]) -> None:
        # The machines go first: that one of them is aside is what shows that its launch has begun.
        addresses = [*machines, *(address for life in lives_of(stack, machines) for address in life.parts.aside)]
        triggered = {one: change.identity for one, change in stack.pending.items() if change.is_triggered}
        stack.journal.write([ledger.forced(triggered)] if triggered else [])
        movable = [one for one in dict.fromkeys(addresses) if aside_address(one, OLD) not in stack.resources]
        self._move(stack, [(one, aside_address(one, OLD)) for one in movable if one in stack.resources])

    def retire(self, stack: Stack, machines: Collection[str]) -> None:
        balancing = Balancing(stack, self._run)
        targets = balancing.old_targets(machines)
        old_machines = {aside_address(machine, OLD) for machine in machines}
        for addresses in self._stages(stack, lives_of(stack, machines), OLD):
            if targets and old_machines.intersection(addresses):
                self._plan_ahead(stack, addresses)  # The drain goes on meanwhile.
                balancing.wait_until_unused(targets)
                targets = []
            self._apply_exactly(stack, addresses)

    def plan_retirement(self, stack: Stack, machines: Collection[str]) -> None:
        """Make the first plan that `retire` will need."""
        for addresses in self._stages(stack, lives_of(stack, machines), OLD)[:1]:
            self._plan_ahead(stack, addresses)

    def go_back(self, stack: Stack, machines: Collection[str]) -> None:
        record, lives = stack.journal.ledger, lives_of(stack, machines)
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

    def _apply_exactly(self, stack: Stack, addresses: list[str]) -> None:
        """Destroy what is set aside, and bring what is not in line with the machines as they stand."""
        if early := self._deployment.kept_plan(stack, addresses):
            try:
                with stack.opened() as project:
                    self._apply_unapproved(stack, project, early)
            except ApplyError as error:
                # Since that plan an object may have gone, or a provider's token expired. A new plan allows for both.
                self._run.events.warn(f"A plan that was made earlier has failed, so a new one is tried. {error}")
            addresses = [address for address in addresses if address in stack.resources]
        if addresses:
            with stack.opened() as project:
                self._apply_unapproved(stack, project, self._plan_exactly(stack, project, addresses))

    def _plan_ahead(self, stack: Stack, addresses: list[str]) -> None:
        """Plan for `_apply_exactly`. This serves only deletions, whose check rests on no value that could go stale."""
        if not self._deployment.kept_plan(stack, addresses):
            with stack.opened() as project:
                self._deployment.keep_plan(stack, addresses, self._plan_exactly(stack, project, addresses))

    def _plan_exactly(self, stack: Stack, project: Project, addresses: list[str]) -> Plan:
        subject = listing(map(home_address, addresses))
        return plan_within(stack, project, exact_scope(stack, addresses), self._run, subject=subject)[0]

    def _apply_unapproved(self, stack: Stack, project: Project, plan: Plan) -> None:
        if plan.needs_apply:
            with self._run.events.own_targets():
                apply_plan(stack, project, plan, self._run, is_approved_work=False)

    def _refresh(self, stack: Stack, project: Project, targets: list[str]) -> None:
        with self._run.events.own_targets():
            apply_plan(
                stack, project, plan_refresh(stack, project, self._run, targets), self._run, is_approved_work=False
            )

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


def _moves_back(stack: Stack, address: str) -> list[tuple[str, str]]:
    """Return the moves that give an old object its address again, and set aside its successor."""
    clearing = [(address, aside_address(address, FAILED))] if address in stack.resources else []
    return [*clearing, (aside_address(address, OLD), address)]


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
