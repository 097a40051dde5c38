"""Whether a later plan lies within the approved one."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.approval import (
    Leeway,
    unapproved_actions,
    unapproved_changes,
    unapproved_outputs,
)
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.changes import read_changes
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.plan import ActionInvocation

OLD = {"id": "i-1", "ami": "old", "size": "small"}
REPLACE, CREATE, UPDATE, DELETE, KEEP = ["delete", "create"], ["create"], ["update"], ["delete"], ["no-op"]


def plan(actions, before=OLD, unknown=None, entry=None, **after):
    change = {"actions": actions, "before": before, "after": (before or {}) | after, "after_unknown": unknown or {}}
    return read_changes(
        {"resource_changes": [{"address": "vm.a", "mode": "managed", "change": change, **(entry or {})}]}
    )


@pytest.mark.parametrize(
    ("approved", "planned", "fault"),
    [
        (plan(REPLACE, ami="new"), plan(REPLACE, ami="new"), None),
        (plan(REPLACE, ami="new"), plan(CREATE, ami="new"), None),
        (plan(REPLACE, ami="new"), plan(UPDATE, ami="new"), None),
        (plan(REPLACE, ami="new"), plan(KEEP), None),
        (plan(REPLACE, ami="new"), plan(DELETE, entry={"deposed": "00"}), None),
        (plan(REPLACE, unknown={"ami": True}), plan(REPLACE, ami="any"), None),
        (plan(UPDATE, tags=None, size="large"), plan(UPDATE, tags={}, size="large"), None),
        (
            plan(UPDATE, disk=[{"gb": 1}], unknown={"disk": [{"id": True}]}),
            plan(UPDATE, disk=[{"gb": 1, "id": "d"}]),
            None,
        ),
        (plan(REPLACE, ami="new"), plan(REPLACE, ami="other"), "replace vm.a with another ami"),
        (plan(REPLACE, ami="new"), plan(REPLACE, unknown={"ami": True}), "replace vm.a with another ami"),
        (plan(REPLACE, ami="new"), plan(DELETE), "destroy vm.a"),
        (plan(UPDATE, size="large"), plan(REPLACE, size="large"), "replace vm.a"),
        (
            plan(UPDATE, size="large"),
            plan(UPDATE, OLD | {"size": "huge"}, size="large"),
            "update vm.a with another size",
        ),
        (plan(CREATE, None), plan(REPLACE), "replace vm.a"),
        (plan(KEEP), plan(UPDATE, size="large"), "update vm.a"),
        (plan(KEEP), plan(DELETE, entry={"deposed": "00"}), "destroy vm.a (deposed object 00)"),
        ({}, plan(CREATE, None), "create vm.a"),
        (
            plan(UPDATE, disk=[{"gb": 1}], unknown={"disk": [{"id": True}]}),
            plan(UPDATE, disk=[{"gb": 2, "id": "d"}]),
            "update vm.a with another disk",
        ),
    ],
)
def test_a_change_needs_the_same_action_and_values(approved, planned, fault):
    assert list(unapproved_changes(planned, approved, Leeway()).values()) == ([fault] if fault else [])


def test_only_what_follows_machines_may_change_twice():
    change = plan(REPLACE, ami="new")
    assert unapproved_changes(change, change, Leeway(spent=["vm.a"])) == {"vm.a": "replace vm.a a second time"}
    assert unapproved_changes(change, change, Leeway(spent=["vm.a"], repeatable=["vm.a"])) == {}


@pytest.mark.parametrize("repeatable", [[], ["vm.a"]])
def test_a_hotfix_is_never_overwritten(repeatable):
    later = plan(REPLACE, OLD | {"size": "hotfix"}, ami="new", size="small")
    faults = unapproved_changes(later, plan(REPLACE, ami="new"), Leeway(repeatable=repeatable, unfinished=repeatable))
    assert faults == {"vm.a": "replace vm.a with another size"}


def test_a_membership_that_a_drain_has_removed_may_be_made_again_as_it_was():
    leeway, again = Leeway(droppable=["vm.a"]), {"unknown": {"id": True}, "ami": "old"}
    assert unapproved_changes(plan(CREATE, None, size="small", **again), plan(KEEP), leeway) == {}
    assert unapproved_changes(plan(CREATE, None, size="large", **again), plan(KEEP), leeway)
    assert unapproved_changes(plan(DELETE), plan(KEEP), leeway)


def test_an_action_runs_once_and_as_it_was_approved():
    stop = ActionInvocation("action.stop.db", "stop", {"id": "i-1"}, {}, "vm.a", "after_update")
    label = "action.stop.db after_update of vm.a"
    assert list(unapproved_actions([stop], [stop], ())) == []
    assert list(unapproved_actions([stop], [stop._replace(config={}, unknown={"id": True})], ())) == []
    assert list(unapproved_actions([stop], [], ())) == [f"run {label}"]
    assert list(unapproved_actions([stop], [stop], [label])) == [f"run {label} a second time"]
    assert list(unapproved_actions([stop._replace(config={"id": "i-2"})], [stop], ())) == [
        f"run {label} with other arguments"
    ]


@pytest.mark.parametrize(
    ("approved", "planned", "is_refused"),
    [
        ((1, 2), (1, 2), False),
        (([1, 1], [2, 2]), ([3, 3], [2, 2]), True),
        ((1, 1), (None, 1), False),
        ((1, 2), (1, 3), True),
        ((1, 1), (3, 1), True),
        ((1, 2), (3, 2), True),
        (None, (None, 1), True),
    ],
)
def test_an_output_gets_only_its_approved_value(approved, planned, is_refused):
    def outputs(sides):
        return {"out": {"actions": UPDATE, "before": sides[0], "after": sides[1]}} if sides else {}

    assert bool(list(unapproved_outputs(outputs(planned), outputs(approved), lambda name: False))) == is_refused
