"""What happens to one fleet: deployments with faults, other people's changes, and at last a deployment with none."""

from random import Random

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.ledger import Ledger
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.life import Life
from support.simulation.cloud import (
    BAD,
    DEAD,
    DESTROY,
    FAILED,
    MEMBERSHIP,
    NONE,
    OLD,
    RECORD,
    ROUTE,
    UPDATE,
    Cloud,
    Values,
    home,
)
from support.simulation.playbooks import NAMES, sound_playbook, with_mistake
from support.simulation.promises import Broken, Promises
from support.simulation.runner import Command, Run, SavedPlan
from support.simulation.world import Record

FIRST = Values("1", "small")
KILL, FAIL, STALL, RIVAL, MEDDLE = "kill", "fail", "stall", "rival", "meddle"
FAULTS = {
    "step": (KILL, FAIL, STALL, RIVAL, MEDDLE),
    "verb": (KILL, FAIL, STALL),
    "write": (KILL, FAIL),
    "command": (KILL, FAIL),
    "task": (KILL, FAIL, MEDDLE),
}
"""What can happen at each kind of moment. A step fails if it cannot read the state, and a write if the record is away.

A run that stalls loses its lease to another, and then goes on. A rival starts while the lease is held.
"""


class Killed(BaseException):
    pass


class History:
    def __init__(self, seed, names=None, route=None, playbook=None):
        self.random = random = Random(seed)
        self._first = dict.fromkeys(names or NAMES[: random.choice([0, 1, 2, 2, 3, 3])], FIRST)
        self.cloud = Cloud(self._first, route if names else random.choice([None, MEMBERSHIP, MEMBERSHIP, RECORD]))
        self.record, self.playbook = Record(), playbook or sound_playbook(random)
        self.promises = Promises(self.cloud, self.record)
        self.command = Command(self._first)
        self._surprises = -1
        """How often the values have changed since they first did, or others have changed a machine."""
        self.owed = set()
        """Each machine that a deployment has begun to make, with the one that it replaces."""
        self.seen, self.moments = set(), []
        """The verbs and faults that there have been, and the kind of each moment of the last run."""
        self._faults, self._lines, self._runs = {}, [(f"seed {seed}, route {self.cloud.route}",)], []

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        if error:
            error.add_note(self.story())

    def unfold(self):
        """Live through a generated history. Raise `Broken` at the first promise that is broken."""
        random = self.random
        self._want_something()
        for _ in range(random.choice([1, 1, 2, 3])):
            playbook = with_mistake(random, self.playbook) if random.random() < 0.25 else self.playbook
            succeeded = self.deploy(
                {int(random.expovariate(1 / 15)): None for _ in range(random.randrange(3))}, playbook
            )
            if random.random() < 0.3:
                self._meddle()
            if succeeded or random.random() < 0.35:
                self._want_something()
            if random.random() < 0.05 and not any(OLD in address for address in self.cloud.state):
                other = sound_playbook(random)
                self.playbook = other if any(play.rolls for play in other.plays) else self.playbook
                self._surprises += 1
        self.converge()

    def deploy(self, faults=None, playbook=None):
        """Run the command with these faults, by the number of their moment. Return whether the exit status is 0."""
        run = Run(self, self.command, playbook or self.playbook)
        self.say("\nrun", self.command, *run.plays, run.playbook[1:], self.cloud.state.keys() - ())
        self._faults, self.moments = faults or {}, []
        self._runs.append(run)
        try:
            succeeded = run.play()
        except Killed:
            succeeded = False
        self._runs.pop()
        if self.record.holder is run:  # The lease runs out.
            self.record.holder = None
        if succeeded:
            self.promises.succeeds(run)
            self.command = Command(*self.command)  # From now on, the same words ask for a new deployment.
        self.say("exit", int(not succeeded))
        return succeeded

    def converge(self):
        """With good values and no more faults, the command must succeed."""
        wanted, replace, _ = self.command
        good = {name: FIRST if {BAD, DEAD} & set(values) else values for name, values in wanted.items()}
        launches = [name for name, life in Ledger(self.record.events).lives.items() if life.parts.aside]
        # A machine whose predecessor is being retired cannot be removed yet.
        good |= {name: FIRST for name in launches if name not in good and name + OLD in self.cloud.state}
        if good != wanted:
            self.want(good)
        self._clear_wrecks()
        # A plan that was made during a launch, for other values or after other people's changes, may be refused.
        is_overtaken = self._surprises and (self.command.saved or launches)
        if self.deploy():
            return
        if is_overtaken:
            self.command = Command(good, replace)
            if self.deploy():
                return
        raise Broken("Resumable", "a run with no fault fails")

    def _clear_wrecks(self):
        """Do what a person must: taint a machine that is past draining, and refresh the state of a surplus one."""
        for name, machine in list(self.cloud.state.items()):
            needs_no_drain = name.endswith(FAILED) or (name in NAMES and machine.in_batch and machine.is_on_trial)
            is_refreshed = name in NAMES and machine.has_vanished
            if is_refreshed and name not in self.command.wanted:
                self.cloud.remove(name)
                self._surprises += 1
            elif ROUTE not in name and not (machine.is_reachable or is_refreshed or needs_no_drain):
                machine.tainted, self.cloud.serial = True, self.cloud.serial + 1
                self._surprises += 1

    def moment(self, kind, run):
        """Let a fault happen, if one is due."""
        self.moments.append(kind)
        if len(self.moments) > 400:
            raise Broken("Resumable", "the run never ends")
        if (number := len(self.moments) - 1) not in self._faults:
            return
        fault = self._faults[number] or self.random.choice(FAULTS[kind])
        self.say("FAULT", fault, "at a", kind)
        self.seen.add(fault)
        if fault == KILL:
            raise Killed
        if fault == FAIL:
            raise HandoffError("It failed.")
        if fault == MEDDLE:
            self._meddle()
            return
        moments, is_fresh = self.moments, self.cloud.serial
        if fault == STALL:
            self.record.holder = None
        has_succeeded = self.deploy({self.random.randrange(40): KILL})
        if fault == RIVAL and (has_succeeded or is_fresh != self.cloud.serial):
            raise Broken("Alone", "a second run has deployed")
        if fault == STALL:
            run.unseen.update(NAMES)
        self._faults, self.moments = {}, moments

    def say(self, *words):
        self._lines.append(words)

    def story(self):
        return "\n".join(" ".join(map(_spelled, words)) for words in self._lines)

    def _want_something(self):
        random, wanted, replace = self.random, dict(self.command.wanted), ()
        for _ in range(random.choice([1, 1, 2, 3])):
            names = list(wanted) if random.random() < 0.7 else [name for name in wanted if random.random() < 0.5]
            match random.randrange(10) if wanted else 0:
                case 0 | 1:
                    wanted |= dict.fromkeys(random.sample(NAMES, 2), next(iter(wanted.values()), FIRST))
                case 2:
                    del wanted[random.choice(list(wanted))]
                case 3:
                    size = random.choice(["large", "large", BAD])
                    wanted |= {name: wanted[name]._replace(size=size) for name in names}
                case 4:
                    replace = tuple(names)
                case 5 if wanted != self._first:
                    wanted = dict(self._first)
                case _:
                    image = random.choice(["2", "2", "2", "3", "3", BAD, DEAD])
                    wanted |= {name: wanted[name]._replace(image=image) for name in names}
        self.want(dict(sorted(wanted.items())), replace, is_approved=random.random() < 0.25)

    def want(self, wanted, replace=(), *, is_approved=False):
        replace = tuple(name for name in replace if name in wanted)
        changes = {address: one for address, one in self.cloud.plan(wanted, replace).items() if "~" not in address}
        saved = SavedPlan(f"plan {len(self._lines)}", self.cloud.serial, changes) if is_approved else None
        self.promises.answered_for &= {*self.command.wanted, *self.cloud.state}
        self.command = Command(wanted, replace, saved)
        self._surprises += 1

    def _meddle(self):
        """Do what someone might without this collection."""
        cloud, random = self.cloud, self.random
        self._surprises += 1
        self.promises.down(self.command.wanted)  # What serves now, and breaks later, is not out by our doing.
        names = [name for name in NAMES if name in cloud.state]
        what = random.choice(["apply", "apply", "taint", "break", "vanish"]) if names else "apply"
        self.seen.add(what)
        if what == "apply":
            touched = self._apply_plainly()
        else:
            touched = {name := random.choice(names)}
            machine = cloud.state[name]
            machine.is_reachable &= what == "taint"
            machine.has_vanished |= what == "vanish"
            machine.tainted |= what != "vanish"
            cloud.serial += what != "vanish"
        self.say("MEDDLE", what, sorted(touched))
        for run in self._runs:
            run.disturbed |= touched
            run.unseen |= set() if what == "apply" else touched

    def _apply_plainly(self):
        cloud, wanted = self.cloud, self.command.wanted
        plan = cloud.plan(wanted)
        if any({BAD, DEAD} & set(values) for values in wanted.values()):
            return set()
        for address, change in plan.items():
            if change.kind in (DESTROY, NONE):
                cloud.remove(address)
            elif ROUTE in address:
                cloud.point(address)
                cloud.state[address].in_batch = False
            elif change.kind is UPDATE:
                cloud.state[address].values = wanted[address]
                cloud.serial += 1
            else:
                # Whoever makes a machine that no deployment was to make must also configure it.
                is_owed = (address, cloud.state.get(address)) in self.owed
                cloud.make(address, wanted[address]).is_configured = not is_owed
                self.promises.unproven.add(address)
        return set(map(home, plan))


def _spelled(word):
    if isinstance(word, dict) and all(isinstance(life, Life) for life in word.values()):
        return "; ".join(f"{name}: {_spelled(life)}" for (_, name), life in word.items())
    if isinstance(word, Life):
        flags = [name for name, value in word._asdict().items() if value is True]
        return " ".join([word.phase, word.way, *flags])
    return str(word)
