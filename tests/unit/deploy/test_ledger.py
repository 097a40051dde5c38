import json
from random import Random

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy import ledger
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.journal import read_ledger
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.ledger import Ledger
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.life import Life, Parts, Phase, Way
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.contents import Contents
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.identity import Identity
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.model import Resource

OLD = Identity.of({"id": "i-1", "disk": [{"image": "1"}]}, [("disk", 0, "image")], False)
PARTS = Parts({"vm.a": 0, "member.a": 1}, ("member.a",), {"dns.a": "f00d"})
LAUNCHED = Life(Phase.SWITCHING, Way.LAUNCH, "web-ä", OLD, True, True, True, True, PARTS)


def stored(record):
    return Ledger(json.loads(json.dumps(record.events)))


def meaning(record):
    return {name: value for name, value in vars(record).items() if name != "events"}


def machines(**ids):
    return {f"vm.{name}": Resource("", True, "vm", name, None, {"id": number}) for name, number in ids.items()}


def identities(resources):
    return {address: Identity.of(one.attributes, (), False) for address, one in resources.items()}


def test_the_stored_form_of_each_event_opens():
    text = """[
        {"event": "begin", "plan": "p1", "requested": {"vm.a": [[], "d1"], "vm.gone": null}},
        {"event": "spend", "labels": ["vm.a", "vm.b"]},
        {"event": "unspend", "labels": ["vm.b"]},
        {"event": "force", "objects": {"vm.c": [[["tags", 0]], "d2"]}},
        {"event": "enter", "address": "vm.a", "phase": "retiring", "way": "launch", "host": "a", "old": [[], "d1"],
         "in_batch": true, "drained": true, "is_new": true, "is_updated": true,
         "parts": [{"vm.a": 0, "member.a": 1}, ["member.a"], {"dns.a": "f00d"}]}
    ]"""
    assert meaning(Ledger(json.loads(text))) == {
        "plan": "p1",
        "has_ended": False,
        "requested": {"vm.a": Identity([], "d1"), "vm.gone": None},
        "spent": {"vm.a"},
        "forced": {"vm.c": Identity([["tags", 0]], "d2")},
        "lives": {"vm.a": Life(Phase.RETIRING, Way.LAUNCH, "a", Identity([], "d1"), True, True, True, True, PARTS)},
    }


@pytest.mark.parametrize("phase", [one for one in Phase if one is not Phase.SETTLED])
def test_a_life_comes_back_whole_until_it_is_settled(phase):
    lives = {way: LAUNCHED._replace(phase=phase, way=way) for way in Way} | {"plain": Life(phase)}
    record = stored(Ledger(ledger.entered(address, life) for address, life in lives.items()))
    assert record.lives == lives
    assert all(life.phase is phase for life in record.lives.values())
    record.add(ledger.entered(address, Life()) for address in lives)
    assert (stored(record).lives, record.life("plain")) == ({}, Life())


@pytest.mark.parametrize("seed", range(3))
def test_shortening_the_list_loses_nothing(seed):
    random, record, every = Random(seed), Ledger(), []
    for _ in range(400):
        address = f"vm.{random.randrange(8)}"
        events = [
            ledger.began(random.choice(["p1"] * 20 + ["p2"]), {"vm.1": OLD}),
            random.choice([ledger.spent, ledger.spent, ledger.unspent])([address]),
            ledger.forced({address: random.choice([OLD, None])}),
            ledger.entered(address, LAUNCHED._replace(phase=random.choice(list(Phase)))),
            *([ledger.ended()] if random.random() < 0.01 else []),
        ]
        record.add(events)
        every += events
        assert len(record.events) < 120
        if len(record.events) < 20:
            assert meaning(stored(record)) == meaning(record)
    assert meaning(stored(record)) == meaning(Ledger(every))


@pytest.mark.parametrize("ends", [True, False], ids=["that end", "that fail"])
def test_the_size_is_bounded_after_10000_deployments(ends):
    record, longest = Ledger(), 0
    for number in range(10_000):
        address = f"vm.web[{number}]"
        events = [ledger.began(f"plan {number}", {}), ledger.entered(address, Life(Phase.WAITING))]
        events += [ledger.spent([address]), ledger.entered(address, Life())]
        record.add([*events, ledger.ended()] if ends else events)
        longest = max(longest, len(record.events))
    assert longest <= (2 if ends else 100)
    assert len(json.dumps(record.events)) < (100 if ends else 8000)
    assert (stored(record).plan, stored(record).has_ended) == ("plan 9999", ends)


def test_what_is_spent_counts_only_while_the_same_deployment_goes_on():
    def spent_after(*events):
        return Ledger([ledger.began("p1", {}), ledger.spent(["vm.a"]), *events]).spent

    assert spent_after(ledger.began("p1", {})) == {"vm.a"}
    assert spent_after(ledger.began("p2", {})) == set()
    assert spent_after(ledger.began("p1", {"vm.a": OLD})) == set()
    assert spent_after(ledger.ended(), ledger.began("p1", {})) == set()


def test_a_ledger_that_has_ended_still_means_what_it_stores():
    record = Ledger([ledger.began("plan", {}), ledger.ended()])
    record.add([ledger.spent(["vm.a"])])
    assert meaning(record) == meaning(stored(record))


def test_the_same_command_replaces_no_machine_twice():
    both, halfway = ["vm.a", "vm.b"], machines(a=3, b=2)
    record = Ledger([ledger.began("", identities(machines(a=1, b=2))), ledger.began("", identities(halfway))])
    assert record.to_replace(both, halfway) == ["vm.b"]
    assert record.to_replace(["vm.a"], halfway) == ["vm.a"]
    record.add([ledger.ended()])
    assert record.to_replace(both, halfway) == both


def test_a_forced_replacement_outlasts_the_deployment_but_not_its_object():
    record = stored(Ledger([ledger.forced(identities(machines(a=1, b=2, c=3))), ledger.ended()]))
    assert record.to_replace([], machines(a=1, b=4)) == ["vm.a"]
    record.add([ledger.forced({"vm.a": None})])
    assert record.to_replace([], machines(a=1)) == []


@pytest.mark.parametrize(
    "event",
    [
        {"event": "pause"},
        {},
        "end",
        {"event": "begin", "plan": "p1"},
        {"event": "spend", "labels": "vm.a"},
        {"event": "force", "objects": {"vm.a": ["d1"]}},
        {"event": "enter", "address": "vm.a", "phase": "baking"},
        {"event": "enter", "address": "vm.a", "phase": "waiting", "way": "clone"},
        {"event": "enter", "address": "vm.a", "phase": "waiting", "is_canary": True},
        {"event": "enter", "address": "vm.a", "phase": "waiting", "parts": [{}, []]},
    ],
    ids=str,
)
def test_an_event_that_is_not_understood_is_an_error(event):
    with pytest.raises(HandoffError, match="The record here has an event that this release does not know"):
        read_ledger(Contents(events=[ledger.began("", {}), event]), "here")
