"""Reading what Terraform reports while it runs: events, and the words of a remote run."""

import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.events import Events
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.plan import Plan
from support.converge import changes

REMOTE_PLAN = """\
Running plan in the remote backend. Output will stream here.
Note: Objects have changed outside of Terraform
  # aws_instance.drifted has been deleted
Terraform will perform the following actions:
  # module.app["a b"].aws_instance.web[0] must be replaced
  # (moved from aws_instance.web)
  # aws_instance.old (deposed object 00ff) will be destroyed
  # aws_eip.a has moved to aws_eip.b
  # data.aws_ami.base will be read during apply
\x1b[1m  # aws_vpc.main\x1b[0m will be updated in-place
Plan: 1 to add, 1 to change, 2 to destroy.
Changes to Outputs:
  + url = (known after apply)
"""


def event(kind, **members):
    return json.dumps({"type": kind, "@message": kind, "@level": "info", **members})


def read(*lines):
    events = Events()
    for line in lines:
        events.read(line.encode())
    return events


def test_opening_an_ephemeral_resource_is_no_change():
    opening = {"resource": {"addr": "ephemeral.a.b"}, "action": "open"}
    events = read(event("planned_change", change=opening), event("apply_start", hook=opening))
    assert (events.ran, events.started, Plan(events.planned_changes()).changes) == (True, False, False)


def test_an_emergency_dump_keeps_every_digit():
    state = '{"serial": 1, "long": 12345678901234567890.5}'
    line = f'{{"type": "log", "@message": "Emergency state dump", "state": {state}, "after": 1}}'
    assert read(line).unstored_state == state.encode()


def test_the_errors_of_an_attempt_that_is_repeated_are_forgotten():
    error = event("diagnostic", diagnostic={"summary": "Timeout"}, **{"@level": "error"})
    assert read(event("version"), error).errors == ["Timeout"]
    assert not read(error, event("version")).failed


def test_a_remote_plan_is_read_from_its_words():
    plan = Plan(read(*REMOTE_PLAN.splitlines()).planned_changes())
    web = 'module.app["a b"].aws_instance.web[0]'
    assert changes(plan.addresses()) == {
        "updated": ["aws_vpc.main"],
        "replaced": [web],
        "destroyed": ["aws_instance.old (deposed object 00ff)"],
    }
    assert plan.moved == {web: "aws_instance.web", "aws_eip.b": "aws_eip.a"}
    assert plan.document["output_changes"] == {"url": {"actions": ["create"]}}


def test_a_remote_plan_whose_headings_do_not_add_up_is_refused():
    events = read(*REMOTE_PLAN.replace("must be replaced", "gets a new wording").splitlines())
    with pytest.raises(HandoffError, match="its log does not say which"):
        events.planned_changes()


def test_actions_are_planned_followed_and_count_as_a_change_that_has_begun():
    invocation = {
        "action_addr": {"addr": "action.x.y", "action_type": "x"},
        "lifecycle_trigger": {"triggering_resource": {"addr": "a.b"}, "triggering_event": "BeforeCreate"},
    }
    plan = Plan(read(event("planned_action_invocation", invocation=invocation)).planned_changes())
    assert plan.actions == [("action.x.y", "x", {}, {}, "a.b", "before_create")]

    events = Events((progress := []).append)
    for kind in ("action_start", "action_progress", "action_complete"):
        events.read(event(kind).encode())
    assert (progress, events.started) == (["action_start", "action_progress", "action_complete"], True)


def test_actions_that_a_remote_log_only_counts_are_not_dropped():
    log = REMOTE_PLAN.replace("2 to destroy.", "2 to destroy. Actions: 1 to invoke.")
    (part,) = Plan(read(*log.splitlines()).planned_changes()).unknown_parts
    assert "actions to invoke" in part
