# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The real world as the model sees it: what is observed of each machine, and who carries out each verb."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from .._aws.targets import instance_id
from .._inventory.learned_keys import forget_keys
from .._inventory.records import find_host
from .._state.aside import FAILED, OLD, aside_address, home_address
from .._state.identity import Identity
from . import ledger
from .actions import Actions
from .changes import ChangeKind
from .deployment import Deployment
from .life import Life, Parts, Phase, Way
from .model import Request, Step, Verb, take_step
from .observation import Found, Key, Observed
from .roster import ManagedHost
from .run import Run
from .stack import Stack
from .stages import StagedActions


class RealWorld:
    """One step's view of the deployment. It serves as `model.World`."""

    def __init__(self, deployment: Deployment, run: Run) -> None:
        self.deployment, self.run = deployment, run
        self.hosts = {host.name: host for host in deployment.hosts(run.records)}
        self._hosts_of: dict[Key, list[ManagedHost]] = defaultdict(list)
        for host in self.hosts.values():
            for key in host.keys:
                self._hosts_of[key].append(host)
        # A host whose machine is gone is no longer in the inventory.
        self._failed = {key for name, keys in deployment.batch.items() if name in run.failed for key in keys}
        self._actions = (StagedActions if deployment.schedule.has_stages else Actions)(deployment, run)
        self._chosen: frozenset[Key] = frozenset()
        self._applying: Stack | None = None

    def take(self, step: Step, keys: Iterable[Key], *, tolerant: bool = False, configured: Iterable[Key] = ()) -> None:
        self._chosen = frozenset(keys)
        take_step(Request(step, self._chosen, tolerant, frozenset(configured)), self)

    def apply(self, stack: Stack) -> None:
        """Take the step that applies all that is left of a stack's plan."""
        self._applying = stack
        self.take(Step.APPLY, self.keys([stack]))
        self.take(Step.PLAN, ())

    def keys(self, stacks: Collection[Stack]) -> list[Key]:
        return [(stack.label, address) for stack in stacks for address in self._addresses(stack)]

    def keys_of(self, names: Iterable[str]) -> list[Key]:
        return [key for name in names if name in self.hosts for key in self.hosts[name].keys]

    def observe(self) -> Sequence[Observed]:
        return [machine for stack in self.deployment.stacks for machine in self._observe(stack)]

    def note(self, lives: Mapping[Key, Life]) -> None:
        for stack, addresses in self._by_stack(lives).items():
            stack.journal.check_place()
            stack.journal.write(ledger.entered(address, lives[stack.label, address]) for address in addresses)

    def do(self, verb: Verb, keys: Sequence[Key]) -> None:
        stacks = {self._applying: []} if verb is Verb.APPLY and self._applying else self._by_stack(keys)
        for stack, addresses in stacks.items():
            stack.journal.write()
            if verb in (Verb.CHANGE, Verb.APPLY):
                self._forget_host_keys(keys)
            getattr(self._actions, verb.name.lower())(stack, addresses)

    def _forget_host_keys(self, keys: Iterable[Key]) -> None:
        """A replacement may have the id of the old machine, and it has other keys."""
        for host in (host for key in keys for host in self._hosts_of.get(key, ()) if host.fate is ChangeKind.REPLACE):
            if (found := find_host(self.run.records, host.name)) and found.learned_keys:
                forget_keys(found)

    def _by_stack(self, keys: Iterable[Key]) -> dict[Stack, list[str]]:
        found: dict[Stack, list[str]] = defaultdict(list)
        for label, address in keys:
            found[self.deployment.stack(label)].append(address)
        return found

    def _addresses(self, stack: Stack) -> list[str]:
        if stack.waits_for:
            return []
        hosted = (address for label, address in self._hosts_of if label == stack.label)
        changing = (address for address in (*stack.order, *stack.pending) if address in stack.machines)
        aside = (home_address(resource.address) for resource in stack.state.aside)
        addresses = [*hosted, *changing, *stack.journal.ledger.lives, *(one for one in aside if one in stack.machines)]
        moved_away = set(stack.moves.values()) - stack.moves.keys()
        return [address for address in dict.fromkeys(addresses) if address not in moved_away]

    def _observe(self, stack: Stack) -> Iterator[Observed]:
        deployment, run, schedule = self.deployment, self.run, self.deployment.schedule
        record, resources = stack.journal.ledger, stack.resources
        failed_parts = {home_address(one.address) for one in stack.state.aside if one.name.endswith(FAILED)}
        # A run may have ended while it took these out of their balancers.
        detaching = {machine for one in failed_parts for machine in stack.ownership.follows.get(one, ())}
        for address in self._addresses(stack):
            key, life, change = (stack.label, address), record.life(address), stack.pending.get(address)
            kind = change.kind if change and change.kind is not ChangeKind.FORGET else ChangeKind.NONE
            now = resources.get(stack.moves.get(address, address))
            names = [host.name for host in self._hosts_of.get(key, ())]
            play = schedule.rolled.get(key)
            machine = Observed(
                key=key,
                name=names[0] if names else life.host or address,
                life=life,
                change=kind,
                tainted=bool(now and now.tainted),
                has_old=bool(stack.state.aside) and aside_address(address, OLD) in resources,
                has_failed=not failed_parts.isdisjoint([address, *life.parts.aside]) or address in detaching,
                was_applied=address in record.spent,
                is_rolled=play is not None,
                launches=bool(play and play.launches),
                is_missing=kind is ChangeKind.CREATE and key in schedule.missing,
                is_prepared=not any(name in run.unprepared for name in names),
                is_revisited=all(name in run.revisited for name in names),
                failed=key in deployment.failed or key in self._failed or any(name in run.failed for name in names),
                excluded=any(name in run.excluded for name in names),
                is_switched=key in deployment.switched,
            )
            if kind is ChangeKind.NONE and life.phase is Phase.SETTLED and key not in schedule.rolled:
                yield machine
                continue
            found, identity = Found.NOTHING, None
            if now:
                paths = change.identity.paths if change and change.identity else ()
                identity = Identity.of(now.attributes, paths, now.tainted)
                # A machine that someone has tainted since is still the old one.
                is_old = life.old and (
                    life.old == identity or life.old.matches(now._replace(tainted=False)) or life.old.matches(now)
                )
                found = Found.OLD if is_old else Found.ANOTHER
            yield self._with_links(stack, machine._replace(found=found, identity=identity))

    def _with_links(self, stack: Stack, machine: Observed) -> Observed:
        """Add what belongs to the machine, and what it waits for."""
        address, life = machine.key[1], machine.life
        now = stack.resources.get(address)
        may_be_target = life.is_sick and bool(now and instance_id(now))
        if address not in stack.ownership.machines:
            return machine._replace(has_traffic=may_be_target)
        if machine.change is ChangeKind.DESTROY:
            is_watched = any(play.launches for play in self.deployment.schedule.plays) and not stack.destroy
            return machine._replace(has_traffic=is_watched and bool(now and instance_id(now)))
        is_launch = life.is_beside_old or (machine.changes and machine.way is Way.LAUNCH)
        held = stack.holding.held(address, beside_old=is_launch)
        left = [one for one in self._actions.own(stack, address) if one in stack.pending and one not in held]
        # Only an instance that is no machine is replaced where it stands by a play that launches.
        can_launch = machine.launches and address not in self.deployment.schedule.in_place.get(stack.label, ())
        needs_parts = can_launch and machine.change is ChangeKind.REPLACE and machine.key in self._chosen
        return machine._replace(
            launches=can_launch or (machine.launches and machine.change is not ChangeKind.REPLACE),
            parts=stack.launching.parts(address, stack.resources) if needs_parts else Parts(),
            has_parts_left=life.is_sick and any(len(stack.ownership.owners(one)) == 1 for one in left),
            has_traffic=bool(held) or may_be_target,
            is_held=any(one in stack.pending for one in held),
            waits=self.deployment.schedule.has_stages or bool(stack.needs.replacements(address)),
        )
