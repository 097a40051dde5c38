"""The model's `World` for one run: what it observes, and how Terraform carries out each verb, a command at a time."""

import json

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy import ledger
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.life import Life, Parts, Phase
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.model import Request, Verb, take_step
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.observation import Found, Observed
from support.simulation.cloud import (
    CREATE,
    DESTROY,
    FAILED,
    MEMBERSHIP,
    NONE,
    OLD,
    RECORD,
    REPLACE,
    ROUTE,
    UPDATE,
    home,
)
from support.simulation.playbooks import NAMES

STACK = "stack"
_SETTLED = Life()


class Record:
    """The events of the record, and the run that holds its lease."""

    def __init__(self):
        self.events, self.holder = [], None


class World:
    def __init__(self, history, run):
        self.history, self.run, self.cloud, self.promises = history, run, history.cloud, history.promises
        self.wanted = run.command.wanted
        self.ledger = ledger.Ledger(json.loads(json.dumps(history.record.events)))
        self.changes, self.pending = {}, {}
        """The changes of the last whole plan, and those of them that are still to be applied."""
        self.ready = None
        self.spent, self.put_back, self.switched = set(), set(), set()
        self.serial, self.was_written_by_others = self.cloud.serial, False

    def take(self, step, names, *, tolerant=False, configured=()):
        self.history.say("step", step.name, *names)
        take_step(Request(step, _keys(names), tolerant, _keys(configured)), self)

    def look(self):
        """Begin a step, as `Stack.look` does."""
        self.history.moment("step", self.run)
        self.write()
        if self.serial != self.cloud.serial:
            self.serial, self.ready, self.was_written_by_others = self.cloud.serial, None, True
            self.spent |= self.spent_by_state() - self._aside()

    def write(self, *events):
        record = self.history.record
        if record.holder is not self.run:
            raise HandoffError("The lease is lost.")
        if events:
            self.history.moment("write", self.run)
            self.promises.acts(self.run)
            self.ledger.add(json.loads(json.dumps(events)))
            record.events = self.ledger.events

    # What the model calls.

    def observe(self):
        state, lives = self.cloud.state, self.ledger.lives
        known = (one for one in NAMES if one in state or one in self.pending or one in lives or self._is_aside(one))
        return list(map(self._observe, known))

    def note(self, lives):
        self.history.say("  note", lives)
        self.write(*(ledger.entered(name, life) for (_, name), life in lives.items()))

    def do(self, verb, keys):
        self.history.moment("verb", self.run)
        self.history.say("  do", verb.name, *(name for _, name in keys))
        self.history.seen.add(verb)
        self.write()
        _VERBS[verb](self, [name for _, name in keys])

    def _observe(self, name):
        run, state, route = self.run, self.cloud.state, name + ROUTE
        life, now, play = self.ledger.lives.get(name, _SETTLED), state.get(name), run.rolled.get(name)
        kind = self.pending[name].kind if name in self.pending else NONE
        launches = bool(play and play.launches)
        found, identity, links = Found.OLD, None, {}
        if kind is not NONE or life.phase is not Phase.SETTLED or play:
            identity = now and now.identity
            found = Found.NOTHING if not now else Found.OLD if now.was(life.old) else Found.ANOTHER
            if kind is DESTROY:
                links["has_traffic"] = self.cloud.route == MEMBERSHIP and any(one.launches for one in run.plays)
            elif name in self.wanted:
                is_launch = life.is_beside_old or (kind is REPLACE and launches and not life.never_served)
                is_held, is_due = self._holds(is_launch), route in self.pending
                links = {"has_traffic": is_held, "is_held": is_held and is_due}
                links["has_parts_left"] = is_due and not is_held and life.is_sick
                if launches and kind is REPLACE:
                    links["parts"] = self._parts(name)
        return Observed(
            (STACK, name),
            name,
            life,
            found,
            identity,
            tainted=bool(now and now.tainted),
            has_old=name + OLD in state,
            has_failed=name + FAILED in state or (route + FAILED in state and route in life.parts.aside),
            change=kind,
            was_applied=name in self.ledger.spent,
            is_rolled=play is not None,
            launches=launches,
            is_missing=kind is CREATE and name in run.missing,
            is_prepared=name not in run.unprepared,
            is_revisited=name in run.revisited or not now,
            failed=name in run.failed_steps or name in run.failed,
            excluded=name in run.excluded and run.is_host(name),
            is_switched=name in self.switched,
            **links,
        )

    def _is_aside(self, name):
        return name + OLD in self.cloud.state or name + FAILED in self.cloud.state

    def _holds(self, is_beside_old):
        return self.cloud.route == MEMBERSHIP or (self.cloud.route == RECORD and is_beside_old)

    def _parts(self, name):
        route = name + ROUTE
        if route not in self.changes:
            return Parts({name: 0})
        if self.changes[route].kind is REPLACE:
            return Parts({name: 0, route: 1}, (route,))
        return Parts({name: 0}, (), {route: self._digest(route)})

    def _digest(self, route):
        return str(self.cloud.state[route].id) if route in self.cloud.state else ""

    # Plans.

    def follow(self, plan):
        self.ready, self.was_written_by_others = plan, False
        self.changes = {one: change for one, change in plan.items() if "~" not in one and change.kind is not NONE}
        self.pending = dict(self.changes)

    def forced(self):
        state = self.cloud.state
        forced = ((name, change) for name, change in self.pending.items() if change.is_forced)
        return [name for name, change in forced if name in state and state[name].identity == change.identity]

    def spent_by_state(self):
        spent = set()
        for address, change in self.run.approved.items():
            now = self.cloud.state.get(address)
            is_made = now and not now.tainted and not now.has_vanished and now.identity != change.identity
            if not now if change.kind is DESTROY else is_made and change.kind is not UPDATE:
                spent.add(address)
        return spent

    def check(self, plan):
        """Refuse what lies beyond the approved plan, as `approval.unapproved_changes` does."""
        launched = self._aside() | self.put_back
        for address, change in plan.items():
            if "~" in address or change.kind is NONE:
                continue
            allowed = self.run.approved.get(address)
            if ROUTE in address:
                is_dropped = change.kind is CREATE and home(address) in self.run.approved
                is_within = allowed or is_dropped or address in launched
            elif address in launched and change.kind is not DESTROY:
                is_within = address in self.wanted
            elif not allowed:
                is_within = False
            else:
                kinds = {REPLACE: (CREATE, REPLACE, UPDATE), CREATE: (CREATE, change.tainted and REPLACE)}
                is_hotfixed = change.before and allowed.before and not change.tainted
                is_hotfixed = is_hotfixed and change.before != allowed.before
                is_within = change.kind in kinds.get(allowed.kind, (allowed.kind,))
                is_within = is_within and address not in self.spent and not is_hotfixed
            if not is_within:
                raise HandoffError(f"The plan did not show that {address} is to {change.kind}.")

    def _plan(self, addresses):
        plan = self.cloud.plan(self.wanted, self.forced())
        plan = {address: change for address, change in plan.items() if address in addresses}
        self.check(plan)
        return plan

    # The verbs.

    def plan_again(self, names=()):
        again = self.ledger.to_replace(list(self.ledger.requested), self.cloud.state)
        plan = self.cloud.plan(self.wanted, [*self.forced(), *self.put_back.intersection(again)])
        self.check(plan)
        self.follow(plan)

    def plan_batch(self, names):
        self._plan(names)

    def detach(self, names):
        routes = [name + ROUTE for name in names if self.cloud.route == MEMBERSHIP]
        self._destroy([one for one in routes if one in self.pending and self.pending[one].kind is not CREATE])

    def set_aside(self, names):
        state = self.cloud.state
        addresses = dict.fromkeys([*names, *(one for name in names for one in self.ledger.life(name).parts.aside)])
        self._move([(one, one + OLD) for one in addresses if one in state and one + OLD not in state])

    def change(self, names):
        self.history.owed |= {(name, self.cloud.state.get(name)) for name in names}
        held = self._held(names)
        own = [name + ROUTE for name in names if name + ROUTE not in held and name + ROUTE in self.changes]
        plan = self._plan([*names, *own])
        try:
            self._apply(plan, in_batch=True)
        finally:
            self._reopen(held)
        self._settle([*names, *own])
        self.switched -= set(names)

    def switch(self, names):
        held = self._held(names)
        # Terraform plans what a target depends on too.
        plan = self._plan([*held, *map(home, held)])
        lost = [name for name in names if name not in self.cloud.state or self.cloud.state[name].tainted]
        if lost or any(name in plan and plan[name].kind is not UPDATE for name in names):
            raise HandoffError("The machine has vanished or been tainted since it was checked.")
        self._apply(plan, in_batch=True)
        self._settle(held)
        self.history.moment("command", self.run)  # The balancer may never call it healthy.
        self.switched |= set(names)
        for name in self.cloud.state.keys() & names:
            self.cloud.state[name].is_on_trial = False

    def retire(self, names):
        self._destroy(self._stages(names, OLD))

    def go_back(self, names):
        state, lives = self.cloud.state, [self.ledger.life(name) for name in names]
        parts = [one for life in lives for one in life.parts.aside if one not in names]
        followers = {address: old for life in lives for address, old in life.parts.followers.items()}
        touched = {*parts, *names, *followers}
        self.spent -= touched
        self.write(ledger.unspent(touched))
        moves = []
        for address in (one for one in [*parts, *names] if one + OLD in state):
            moves += [(address, address + FAILED)] if address in state else []
            moves.append((address + OLD, address))
        self._move(moves)
        self.put_back |= touched
        self._reopen(touched)
        self.run.made -= touched
        pointed = [one for one, old in followers.items() if one in state and self._digest(one) != old]
        for route in pointed:
            self._point(route)
        self._destroy([one + FAILED for life in lives for one in life.parts.traffic])

    def discard(self, names):
        self._destroy(self._stages(self.ledger.lives, FAILED))
        self._destroy([address for address in self.cloud.state if address.endswith(FAILED)])

    def apply(self, names):
        if self.ready is None:
            self.plan_again()
        self._apply(self.ready, in_batch=False)
        self.run.is_done = True

    def _held(self, names):
        known = (name for name in names if name in self.wanted)
        return [name + ROUTE for name in known if self._holds(self.ledger.life(name).is_beside_old)]

    def _aside(self):
        return {address for life in self.ledger.lives.values() for address in life.parts.aside}

    def _stages(self, names, end):
        ranks = {address: rank for name in names for address, rank in self.ledger.life(name).parts.aside.items()}
        return [address + end for address in sorted(ranks, key=ranks.get, reverse=True)]

    def _reopen(self, addresses):
        self.pending |= {address: self.changes[address] for address in addresses if address in self.changes}

    def _settle(self, addresses):
        for address in addresses:
            self.pending.pop(address, None)

    # Terraform's commands. A run can fail or be killed before each thing that they do.

    def _apply(self, plan, *, in_batch):
        finished = []
        try:
            for address, change in plan.items():
                self._carry_out(address, change.kind, in_batch=in_batch)
                finished += [] if "~" in address else [address]
        except HandoffError:
            self._record(finished)
            raise
        self._record(finished)

    def _record(self, finished):
        if finished:
            self.spent.update(finished)
            self._settle(finished)
            self.write(ledger.spent(finished))

    def _carry_out(self, address, kind, *, in_batch):
        cloud, run = self.cloud, self.run
        if kind is NONE:
            cloud.remove(address)
            self.serial = cloud.serial
            return
        if kind is DESTROY or (kind is REPLACE and ROUTE in address):
            self._destroy([address])
        if kind is DESTROY:
            return
        if ROUTE in address:
            self._point(address)
        elif kind is UPDATE:
            self._command("update", address)
            if cloud.state[address].has_vanished:
                raise HandoffError("No such machine.")
            self.promises.changes(run, address, UPDATE)
            cloud.state[address].values = self.wanted[address]
            cloud.serial = self.serial = cloud.serial + 1
        else:
            if kind is REPLACE:
                self._destroy([address], REPLACE)
            self._command("create", address)
            self.promises.makes(run, address)
            machine = cloud.make(address, self.wanted[address])
            self.serial, machine.tainted = cloud.serial, True
            machine.in_batch, machine.is_on_trial = in_batch and self.ledger.life(address).in_batch, in_batch
            run.made.add(address)
            self.promises.unproven.update(() if address + OLD in cloud.state else [address])
            if in_batch and address + OLD not in cloud.state:
                self.promises.answered_for.add(address)
            self.history.moment("command", run)
            machine.tainted = False

    def _destroy(self, addresses, kind=DESTROY):
        for address in (one for one in addresses if one in self.cloud.state):
            self._command("destroy", address)
            self.promises.changes(self.run, address, kind)
            self.cloud.remove(address)
            self.serial = self.cloud.serial

    def _point(self, route):
        self._command("point", route)
        self.promises.routes(self.run, home(route))
        if route in self.cloud.state:
            self.promises.changes(self.run, route, UPDATE)
        self.cloud.point(route)
        self.serial = self.cloud.serial

    def _move(self, moves):
        for address, to in moves:
            self._command("move", address, to)
            self.promises.acts(self.run)
            if to in self.cloud.state:
                raise HandoffError(f"Cannot move to {to}: there is already a resource instance at that address.")
            self.cloud.move(address, to)
            self.serial = self.cloud.serial

    def _command(self, *words):
        self.ready = None
        self.history.moment("command", self.run)
        self.history.say("    terraform", *words)


_VERBS = {verb: getattr(World, verb.name.lower()) for verb in Verb}


def _keys(names):
    return frozenset((STACK, name) for name in names)
