"""One run of a playbook, from the lease to the exit status."""

from typing import NamedTuple

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy import ledger
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.batches import largest_batch, split
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.life import Phase, Way
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.model import Step
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.refusals import STOPPED, standing
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.roster import (
    CREATING,
    REPLACING,
    UPDATING,
    ManagedHost,
    Roster,
    StackRoster,
)
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.groups import CREATED, UPDATED
from support.simulation.cloud import BAD, CREATE, DESTROY, NONE, OLD, REPLACE, UPDATE
from support.simulation.playbooks import CONFIGURE, DRAIN, LAST_WORDS, NAMES, Play
from support.simulation.world import STACK, World

_AFTER_APPLY = Play(frozenset(), (CONFIGURE,))


class SavedPlan(NamedTuple):
    digest: str
    serial: int
    changes: dict


class Command(NamedTuple):
    """What someone has asked for."""

    wanted: dict
    replace: tuple = ()
    saved: SavedPlan | None = None


class Run:
    def __init__(self, history, command, playbook):
        self.history, self.command, self.playbook = history, command, playbook
        self.plays, self.excluded = playbook.plays, playbook.excluded
        self.cloud, self.promises = history.cloud, history.promises
        self.approved = {}
        self.rolled, self.missing, self.adopted, self.counted = {}, set(), set(), {}
        self.failed, self.failed_steps, self.unprepared, self.revisited = set(), set(), set(), set()
        self.is_done = self._has_begun = False
        self._creates = any(CREATING in play.groups for play in self.plays)

        # What the promises are judged by.
        self.batch_play = None
        self.down_before = set()
        """The hosts outside the batch that were out of service when it began, without leave."""
        self.counted_on, self.rolled_when_shown, self.launched = set(), set(), set()
        """The hosts for which the summary shows a drain, a batch, and a launch."""
        self.made = set()
        self.disturbed, self.unseen = set(), set()
        """The hosts that others have changed during the run, and those of them that the run need not have noticed."""

    def play(self):
        """Return whether the exit status is 0."""
        record = self.history.record
        if record.holder:
            return False
        record.holder, self.world = self, World(self.history, self)
        is_finished = False
        try:
            self._plan()
            self._run_plays()
            self._apply_and_finish()
            is_finished = True
        except HandoffError as error:
            self.history.say("error", error, standing(self.world.observe()))
        try:
            self.world.write(*([ledger.ended()] if is_finished else []))
            record.holder = None
        except HandoffError:
            pass
        return is_finished and not self.failed and not self.failed_steps

    # The role `plan`.

    def _plan(self):
        world, (wanted, replace, saved) = self.world, self.command
        if saved:
            self._open_approved(saved)
        else:
            world.follow(self.cloud.plan(wanted, world.ledger.to_replace(list(replace), self.cloud.state)))
            self.approved = world.changes
        self.promises.answered_for |= {name for name in wanted if self._has_vanished(name)}
        self.history.owed &= self._due()
        world.take(Step.PLAN, ())
        self._schedule()
        world.take(Step.PLAN, NAMES)

    def _open_approved(self, saved):
        world, record = self.world, self.world.ledger
        self.approved = saved.changes
        world.follow(saved.changes | {one: change for one, change in self.cloud.plan({}).items() if "~" in one})
        if saved.serial != self.cloud.serial:
            if record.plan != saved.digest:
                raise HandoffError("The plan is stale.")
            world.spent = world.spent_by_state() | record.spent
        plan = self.cloud.plan(self.command.wanted, [one for one in world.forced() if one not in world.spent])
        if plan and record.has_ended and saved.serial != self.cloud.serial:
            raise HandoffError("The plan is stale.")
        world.check(plan)
        world.follow(plan)

    def _has_vanished(self, name):
        return name in self.cloud.state and self.cloud.state[name].has_vanished

    def _due(self):
        """Return each machine that is to be made, with the one that it replaces."""
        due = (name for name in NAMES if self._fate(name) in (CREATE, REPLACE))
        return {(name, self.cloud.state.get(name)) for name in due}

    # The inventory.

    def is_host(self, name):
        return name in self.cloud.state or (self._creates and self._fate(name) is CREATE)

    def _fate(self, name):
        return self.world.pending[name].kind if name in self.world.pending else NONE

    def _inventory(self):
        fates, state = {address: change.kind for address, change in self.world.pending.items()}, self.cloud.state
        stack = StackRoster(STACK, (), 0, {}, fates, self.world.ledger.lives, {}, (), (), self.is_done)
        hosts = {
            name: ManagedHost(name, stack, (name,), ("",) * 4, "", False, name in state and state[name].tainted)
            for name in filter(self.is_host, NAMES)
        }
        extra = {REPLACING: {(STACK, name) for name in self.adopted}} if self.adopted else {}
        return hosts, Roster("", [stack], plays=self.plays, extra=extra).groups(hosts.values())

    def _hosts_of(self, play, hosts, groups):
        named = {name for group in play.groups for name in groups[group]}
        if not play.groups:  # Such a play fails on any host that has vanished, whatever we do.
            named = {name for name in hosts if not self._has_vanished(name) or name in self.command.wanted}
        return [name for name in hosts if name in named and name in play.among]

    # The schedule.

    def _schedule(self):
        self.adopted = set()
        self._match()
        machines = self.world.observe()
        if any(play.rolls for play in self.plays):
            will_roll = any(one.is_rolled and one.change not in (NONE, CREATE) for one in machines)
            self.adopted = {
                one.name
                for one in machines
                if one.life.is_out_of_service and not one.is_rolled and one.change in (NONE, UPDATE)
                if will_roll or one.life.is_sick or (one.life.drained and not one.changes)
            }
        if self.adopted:
            self._match()
            self.adopted &= self.rolled.keys()
            self._match()
        self.missing = set(filter(self._is_missing, NAMES))
        machines = self.world.observe()
        is_open = any(one.is_missing and not one.launches for one in machines)
        watched = [play for play in self.plays if play.rolls or play.groups]
        early = [play for play in watched if play.rolls and (is_open or self._first(play, machines))]
        self._early = early if any(play is not watched[0] for play in early) else []
        self.rolled_when_shown = {name for name in self.rolled if self._fate(name) in (REPLACE, UPDATE)}
        self.counted_on = {name for names in self.counted.values() for name in names}
        self.counted_on |= {name for name in self.rolled_when_shown if DRAIN in self.rolled[name].tasks}
        self.launched = {name for name, play in self.rolled.items() if play.launches and self._fate(name) is REPLACE}

    def _match(self):
        hosts, groups = self._inventory()
        self._hosts = {play: self._hosts_of(play, hosts, groups) for play in self.plays}
        rolling = reversed([play for play in self.plays if play.rolls])
        self.rolled = {name: play for play in rolling for name in self._hosts[play] if self._fate(name) is not DESTROY}
        self.counted = {
            play: {
                name
                for name in names
                if not (play.rolls and self._fate(name) is not DESTROY)
                if hosts[name].is_doomed or (self._fate(name) is UPDATE and UPDATING in play.groups)
            }
            for play, names in self._hosts.items()
        }

    def _is_missing(self, name):
        if self._fate(name) is not CREATE:
            return False
        was_in_batch = any(play.rolls for play in self.plays) and self.world.ledger.life(name).in_batch
        needs_address = name in self.rolled and not self.rolled[name].launches
        is_rolling = any(self._fate(other) not in (NONE, CREATE) for other in self.rolled)
        has_vanished = (is_rolling or name in self.rolled) and name in self.cloud.state
        return was_in_batch or needs_address or has_vanished or (is_rolling and not self.excluded)

    def _first(self, play, machines):
        """Return the hosts of a play that must come before all others of any play."""
        leads = next((other for other in self.plays if self._hosts[other]), play) is play
        return [
            one.name
            for one in machines
            if one.comes_first and one.name in self._hosts[play] and self.rolled.get(one.name, play) is play
            if not (leads and one.way is Way.CREATE and one.changes)
            if one.name not in self.excluded and one.name not in self.failed
        ]

    def _batches(self, play, hosts):
        machines = {one.name: one for one in self.world.observe()}

        def cut(names, serial):
            places = {
                name: (not one.life.is_sick, one.change is not CREATE, not one.tainted)
                for name, one in machines.items()
            }
            return split(sorted(names, key=places.get), serial) if names else []

        self._hosts[play] = hosts
        first = self._first(play, machines.values())
        again = {name for name in first if (one := machines[name]).life.phase is Phase.RETIRING and one.has_old}
        rest = [name for name in hosts if name not in first or (name in again and machines[name].changes)]
        rest = [name for name in rest if name not in self.excluded and name not in self.failed]
        unmade = sum(one.is_missing and not one.is_rolled for one in machines.values())
        return cut(first, [largest_batch(play.serial, len(hosts) + unmade)]), cut(rest, play.serial)

    # The plays.

    def _begin(self):
        if self._has_begun:
            return
        self._has_begun, world, (_, replace, saved) = True, self.world, self.command
        world.look()
        before, state, record = (self.cloud.serial, len(world.pending)), self.cloud.state, world.ledger
        digest = saved.digest if saved else ""
        if not (saved and record.has_ended and record.plan == digest and not world.pending):
            requested = {name: state[name].identity if name in state else None for name in (() if saved else replace)}
            world.write(ledger.began(digest, requested))
        if any(one.is_missing or one.has_old or one.has_failed or one.life.is_beside_old for one in world.observe()):
            self._get_ready()
        world.take(Step.BEGIN, NAMES)
        self.history.owed |= {(name, old) for name, old in self._due() if name not in self.disturbed}
        if self.rolled or any(self.counted.values()):
            self._get_ready()
        if before != (self.cloud.serial, len(world.pending)):
            self._schedule()

    def _get_ready(self):
        if self.world.was_written_by_others:
            self.world.take(Step.PLAN, ())
            self.world.plan_again()

    def _run_plays(self):
        for play, is_copy in [*((play, True) for play in self._early), *((play, False) for play in self.plays)]:
            self._begin()
            hosts = self._hosts_of(play, *self._inventory())
            if play.rolls:
                first, rest = self._batches(play, hosts)
                passed = {name for names in (first if is_copy else first + rest) for name in self._roll(play, names)}
            else:
                passed = self._run_plain(play, hosts)
            if not is_copy:
                self.unprepared |= self.counted[play].intersection(hosts) - passed

    def _run_plain(self, play, hosts):
        if not (names := [name for name in hosts if name not in self.excluded and name not in self.failed]):
            return set()
        if play.groups:
            self.world.look()
            self.down_before = self._down(names) & self.rolled.keys()
            self.world.take(Step.DRAIN, names)
        self._run_tasks(play, names)
        self.down_before, passed = set(), set(names) - self.failed
        if not self.is_done:
            self._excuse_the_dead(names)
        if self.failed.issuperset(names):
            raise HandoffError("No more hosts left.")
        return passed

    def _down(self, batch):
        """Return the hosts whose being out of service should hold back a batch."""
        down = self.promises.down(self.command.wanted) - set(batch) - self.disturbed
        within_reach = {name for play in self.plays if play.rolls for name in play.among}
        return (down & within_reach) - (self.failed | self.failed_steps)

    def _roll(self, play, names):
        """Run one batch, and return the hosts that have passed."""
        world, passed, excused = self.world, set(), set()
        world.look()
        self.down_before = self._down(names)
        if play.percentage is None:
            self.down_before |= self.promises.down(self.command.wanted) & self.rolled.keys() - {*names, *self.disturbed}
        self._open(names, tolerant=play.percentage is not None)
        self.batch_play = play
        # What is not known to serve may be taken, whatever else is out.
        self.down_before = set() if self.promises.unproven.issuperset(names) else self.down_before
        self.promises.unproven.update(name for name in names if not play.launches or self._fate(name) is UPDATE)
        while names:
            self._run_tasks(play, names)
            passed |= set(names) - self.failed
            dead = self._excuse_the_dead([name for name in names if name not in excused])
            excused.update(dead)
            world.look()
            self.failed_steps |= self.failed.intersection(names)
            sick = self.failed_steps.intersection(names)
            tolerant = bool(sick) and 100 * len(sick) <= (play.percentage or 0) * len(names)
            again = [name for name in dead if self._fate(name) is not DESTROY]
            closing = [name for name in names if name in self._rolling and name not in again]
            world.take(Step.CLOSE, closing, tolerant=tolerant, configured=self._configured if play.settles else ())
            if sick and not tolerant:
                raise HandoffError(STOPPED)
            for name in self.cloud.state.keys() & set(closing) - sick:
                self.cloud.state[name].is_on_trial = False
                self.promises.unproven.discard(name)
                if name in self.made and name not in self.disturbed:
                    self.cloud.state[name].passed_for = self.command
            if names := again:
                world.take(Step.CHANGE, set(names) - self.failed_steps)
                self._open(names, tolerant=True)
        self.batch_play, self.down_before = None, set()
        return passed

    def _open(self, names, *, tolerant):
        self._rolling = [name for name in names if self.is_host(name) and self._fate(name) is not DESTROY]
        if self._rolling:
            self._get_ready()
        if going := set(names).difference(self._rolling):
            self.world.take(Step.DRAIN, going)
        self.world.take(Step.OPEN, self._rolling, tolerant=tolerant)

    def _excuse_the_dead(self, names):
        hosts = self._inventory()[0] if self._unreachable else {}
        dead = [name for name in names if name in self._unreachable and name in hosts and hosts[name].can_go_undrained]
        self.failed.difference_update(dead)
        return dead

    def _run_tasks(self, play, batch):
        names, self._unreachable, self._configured = list(batch), set(), set()
        for task in play.tasks:
            if isinstance(task, Step):
                role = Step.RETIRE if task is Step.LEAVE else task
                arrived = [name for name in names if play.skips != (role, name)]
                lost = self._take_role(play, task, arrived) if arrived else []
            else:
                lost = [name for name in names if not self._run_task(play, task, name)]
                self.failed.update(lost)
            names = [name for name in names if name not in lost]
            failures = len(self.failed.intersection(batch) - self._unreachable)
            if play.percentage is not None and 100 * failures > play.percentage * len(batch):
                self.failed.update(names)
                return

    def _take_role(self, play, step, names):
        """Return the hosts that fail."""
        for name in self.cloud.state.keys() & names if play.switches_first else ():
            self.cloud.state[name].is_on_trial = False  # The playbook asks to give it traffic unchecked.
        try:
            self.world.look()
            self.world.take(step, [name for name in names if name in self._rolling and name not in self.failed_steps])
        except HandoffError as error:
            self.history.say("error", error)
            self.failed_steps.update(names)
            self.failed.update(() if play.rescues else names)
            return names
        return []

    def _run_task(self, play, task, name):
        """Return whether one of the user's tasks passes on a host."""
        try:
            self.history.moment("task", self)
        except HandoffError:
            fails = True
        else:
            fails = False
        machine = self.cloud.state.get(name + OLD if task == LAST_WORDS else name)
        if task == LAST_WORDS and (not machine or machine.tainted or play.skips == (Step.RETIRE, name)):
            return True
        self.history.say("  task", task, name, "fails" if fails else "")
        if not (machine and machine.is_reachable):
            self._unreachable.add(name)
            return False
        if self.history.record.holder is not self:  # Its next step will stop it.
            return False
        if task in (DRAIN, LAST_WORDS):
            if self.cloud.serves(machine) and self._fate(name) is not NONE:
                self.promises.drains(self, name)
            self.promises.answered_for.add(name)
            machine.is_drained, machine.is_prepared = True, not fails
        elif task == CONFIGURE and self._fate(name) is not DESTROY:
            if fails := fails or BAD in machine.values:
                return False
            machine.is_configured, machine.is_drained, machine.is_prepared, machine.in_batch = True, False, False, False
            self._configured.add(name)
        return not fails

    def _apply_and_finish(self):
        world = self.world
        self._begin()
        world.look()
        world.take(Step.REVIEW, NAMES)
        if world.ready is None:
            world.plan_again()
        self.promises.unproven.update(name for name in NAMES if self._fate(name) in (REPLACE, DESTROY))
        world.take(Step.APPLY, NAMES)
        world.take(Step.PLAN, ())
        groups = self._inventory()[1]
        for name in () if self.playbook.revisits else groups[UPDATED]:
            # Who writes no play for it trusts the change itself, such as a restart, to put a machine back.
            self.cloud.state[name].is_drained &= not world.ledger.life(name).is_updated
        for group in (CREATED, UPDATED) if self.playbook.revisits else (CREATED,):
            self.revisited |= self._run_plain(_AFTER_APPLY, groups[group])
        world.look()
        world.take(Step.FINISH, NAMES)
        self.promises.unproven.clear()
        for machine in self.cloud.state.values():
            machine.is_on_trial = False
