"""The six promises. They are told of each thing that a run does, just before it happens."""

from support.simulation.cloud import CREATE, FAILED, NONE, OLD, REPLACE, ROUTE, UPDATE, home
from support.simulation.playbooks import LAST_WORDS

PROMISES = ("Prepared", "Bounded", "Approved", "Alone", "Honest", "Resumable")


class Broken(AssertionError):
    def __init__(self, promise, why):
        assert promise in PROMISES
        super().__init__(f"{promise}: {why}")
        self.promise = promise


class Promises:
    def __init__(self, cloud, record):
        self._cloud, self._record = cloud, record
        self.answered_for = set()
        """The hosts that a deployment has taken out of service, made, or found missing."""
        self.unproven = set()
        """The hosts that were made, or whose drain was begun, and that have not passed since. They may well serve."""

    def down(self, wanted):
        """Return the hosts that are sick, missing or half done."""
        self.answered_for = {name for name in self.answered_for if not self._cloud.serving(name)}
        return self.answered_for & wanted.keys()

    def acts(self, run):
        if self._record.holder is not run:
            raise Broken("Alone", "a run goes on without its lease")

    def drains(self, run, name):
        """A machine is drained, or loses its traffic, or is destroyed."""
        self.acts(run)
        if len(self._cloud.serving(name)) == 1 and (others := run.down_before - {name}):
            raise Broken("Bounded", f"{name} is taken out of service while {sorted(others)} is out")

    def changes(self, run, address, kind):
        """A machine is destroyed or changed in place, or a route no longer leads where it did."""
        self.acts(run)
        cloud, name = self._cloud, home(address)
        machine = cloud.state[address]
        if ROUTE not in address and "~" not in address:
            self._is_approved(run, name, kind)
            if kind is REPLACE and machine.passed_for is run.command and not machine.tainted:
                raise Broken("Resumable", f"{name} has passed, and is replaced again")
        play = run.batch_play
        has_last_words = play and LAST_WORDS in play.tasks and not (play.skips or play.switches_first)
        if address == name + OLD and has_last_words and not (machine.is_prepared or machine.tainted):
            raise Broken("Prepared", f"the old {name} is destroyed without its destroy-time tasks")
        if machine.is_on_trial or not (machine.works and cloud.has_traffic(machine)):
            return
        successor = cloud.state.get(name)
        if any(one is not machine for one in cloud.serving(name)):
            return
        if address == name + ROUTE and kind is UPDATE and (successor.works or machine.is_drained):
            return
        if address.endswith(FAILED):  # Going back is right even if the old machine has broken down.
            return
        is_launched = name in run.launched - run.disturbed - self.unproven
        if address == name and kind is REPLACE and is_launched and cloud.serves(machine):
            raise Broken("Approved", f"{name} was to be launched, and is destroyed first")
        if address.endswith(OLD):
            if not (name in run.disturbed or machine.tainted or machine.is_drained):
                raise Broken("Prepared", f"{address} goes, and no other machine serves for {name}")
        elif name in run.counted_on and not (machine.is_prepared or machine.tainted or name in run.disturbed):
            raise Broken("Prepared", f"{address} is changed without its drain")
        if cloud.serves(machine) and name in run.rolled_when_shown and name not in run.disturbed:
            if not run.batch_play:
                raise Broken("Bounded", f"{address} is changed in no batch")
            self.drains(run, name)

    def makes(self, run, name):
        self.acts(run)
        self._is_approved(run, name, CREATE)
        if name in run.made and name not in run.disturbed:
            raise Broken("Approved", f"{name} is made twice")

    def routes(self, run, name):
        self.acts(run)
        machine = self._cloud.state[name]
        is_held = self._cloud.route == "membership" or name + OLD in self._cloud.state
        is_asked_for = run.batch_play and run.batch_play.switches_first
        if is_held and machine.in_batch and name not in run.disturbed and not is_asked_for:
            raise Broken("Bounded", f"{name} gets requests before it has passed")

    def succeeds(self, run):
        cloud, wanted = self._cloud, run.command.wanted
        if left := [address for address in cloud.plan(wanted) if home(address) not in run.unseen]:
            raise Broken("Honest", f"the run succeeds, and the plan still has {left}")
        if out := [name for name in wanted if name not in run.unseen and not cloud.serving(name)]:
            raise Broken("Honest", f"the run succeeds, and {out} does not serve")

    def _is_approved(self, run, name, kind):
        approved = run.approved[name].kind if name in run.approved else NONE
        if name in run.world.put_back:  # The plan showed that its old machine is to go.
            return
        # A machine that is half made is tainted, and so must be replaced to be made.
        if approved is not kind and approved is not REPLACE and (approved, kind) != (CREATE, REPLACE):
            raise Broken("Approved", f"the plan did not show that {name} is to {kind}")
