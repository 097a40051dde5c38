"""Whether a later plan lies within the approved one."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.approval import unapproved_changes
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.changes import read_changes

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
    assert list(unapproved_changes(planned, approved).values()) == ([fault] if fault else [])


def test_only_what_follows_machines_may_change_twice():
    change = plan(REPLACE, ami="new")
    assert unapproved_changes(change, change, spent=["vm.a"]) == {"vm.a": "replace vm.a a second time"}
    assert unapproved_changes(change, change, spent=["vm.a"], repeatable=["vm.a"]) == {}
