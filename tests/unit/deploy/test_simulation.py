"""The six promises of a deployment, in simulated histories. HANDOFF_FUZZ=N lives through 4 N of them."""

import inspect
import os
import textwrap
from collections import Counter

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy import model, refusals
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.ledger import Ledger
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.life import Life
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.observation import Observed
from support.simulation.cloud import BAD, MEMBERSHIP, RECORD, Values
from support.simulation.history import FAIL, FAULTS, KILL, STALL, History
from support.simulation.playbooks import LAUNCH, REPLACE, SURPLUS, Playbook
from support.simulation.promises import PROMISES, Broken
from support.simulation.world import World

HISTORIES = max(800, 4 * int(os.environ.get("HANDOFF_FUZZ", 0)))


def test_generated_histories_keep_every_promise_and_converge():
    seen = Counter()
    for seed in range(HISTORIES):
        with History(seed) as history:
            history.unfold()
        seen.update(history.seen)
    expected = {*model.Verb, *FAULTS["step"], "apply", "taint", "break", "vanish"}
    assert {one for one in expected if seen[one] < HISTORIES / 200} == set()


@pytest.mark.parametrize(
    ("play", "route", "image"),
    [(REPLACE, MEMBERSHIP, "2"), (LAUNCH, MEMBERSHIP, "2"), (LAUNCH, MEMBERSHIP, BAD), (LAUNCH, RECORD, "2")],
    ids=["replace", "launch", "launch of a bad image", "launch behind a record"],
)
def test_one_more_run_finishes_after_a_fault_at_any_moment(play, route, image):
    def history():
        made = History(0, "ab", route, Playbook((play, SURPLUS)))
        made.want(dict.fromkeys("ac", Values(image, "small")), is_approved=True)
        return made

    with history() as undisturbed:
        assert undisturbed.deploy() == (image != BAD)
    for number, kind in enumerate(undisturbed.moments):
        for fault in (one for one in FAULTS[kind] if one in (KILL, FAIL, STALL)):
            with history() as disturbed:
                disturbed.deploy({number: fault})
                disturbed.converge()


# Each has the promise that it breaks, a function, a change to its source, and a seed from which to look for the harm.
MUTANTS = {
    "the apply asks for no proof of a drain": (
        "Prepared", refusals._undrained, "if one.needs_drain", "if False", 41,
    ),
    "the old machine goes before the new one has traffic": (
        "Prepared", model._retire, "_leave(request, chosen, machines)", "Decision()", 41,
    ),
    "a launch that was cut short is never undone": (
        "Resumable", model.cannot_go_on, "return life.is_beside_old and", "return False and", 0,
    ),
    "the apply changes what a batch has skipped": (
        "Bounded", refusals.of_apply, "if rolled:", "if False:", 197,
    ),
    "a vanished machine is not made first": (
        "Bounded", Observed.comes_first.fget, "self.is_missing or ", "", 95,
    ),
    "a rerun drains a healthy machine before the sick one": (
        "Bounded", Observed.comes_first.fget, "return is_out and", "return self.is_missing and", 0,
    ),
    "the apply gives traffic to a machine that has failed": (
        "Bounded", refusals.of_apply, "one.life.never_served and one.is_held", "False", 495,
    ),
    "a launch destroys the old machine first": (
        "Approved", Life.never_served.fget, "return self.in_batch and", "return self.is_sick or True or", 0,
    ),
    "a run goes on without its lease": (
        "Alone", World.write, "record.holder is not self.run", "False", 0,
    ),
    "what a plain apply has replaced is not configured": (
        "Honest", model._caught_up, "(Phase.WAITING, Phase.DRAINING, Phase.CHANGING) and", "(Phase.CHANGING,) and", 64,
    ),
    "a machine that was drained and then kept is forgotten": (
        "Honest", model._drained, "drained=True", "drained=False", 720,
    ),
    "a new machine that --limit leaves out counts as done": (
        "Honest", model._finish, "one.failed or one.excluded", "one.failed", 296,
    ),
    "handoff_replace replaces a machine again": (
        "Resumable", Ledger.to_replace, "set(requested) == self.requested.keys()", "False", 74,
    ),
    "a failed machine is never cleared away": (
        "Resumable", model._begin, "if one.has_failed]", "if False]", 88,
    ),
    "every batch is refused": (
        "Resumable", refusals.of_batch, "keys = {", "return STOPPED; {", 0,
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", MUTANTS)
def test_the_simulation_finds_a_fault_that_is_put_back(name, monkeypatch):
    promise, function, right, wrong, first_seed = MUTANTS[name]
    source = textwrap.dedent(inspect.getsource(function)).removeprefix("@property\n")
    assert source.count(right) == 1
    exec(source.replace(right, wrong), dict(function.__globals__), mutated := {})
    monkeypatch.setattr(function, "__code__", mutated[function.__name__].__code__)
    for seed in range(first_seed, first_seed + 5000):
        try:
            History(seed).unfold()
        except Broken as broken:
            if broken.promise == promise:
                monkeypatch.undo()
                History(seed).unfold()  # The harm must be the mutant's.
                return
    pytest.fail(f"No history breaks the promise {promise}.")


def test_each_promise_has_a_mutant():
    assert {mutant[0] for mutant in MUTANTS.values()} == set(PROMISES)
