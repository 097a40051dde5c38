"""What a plan's JSON means."""

import json
import stat

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.documents import find_document, find_outputs
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.plan import Plan
from support.converge import changes


def resource(actions, address="a.b", mode="managed", change=None, **more):
    return {"address": address, "mode": mode, "change": {"actions": actions, **(change or {})}, **more}


def plan_of(*resources, **options):
    return Plan({"resource_changes": list(resources)}, **options)


@pytest.mark.parametrize(
    ("entry", "is_change", "expected"),
    [
        (resource(["no-op"]), False, {}),
        (resource(["read"], "data.a.b", "data"), False, {}),
        (resource(["open"], "ephemeral.a.b", "ephemeral"), False, {}),
        (resource(["no-op"], change={"importing": {"id": "i-1"}}), True, {}),
        (resource(["no-op"], previous_address="a.old"), True, {}),
        (resource(["forget"]), True, {}),
        (resource(["create", "forget"]), True, {"created": ["a.b"]}),
        (resource(["update"]), True, {"updated": ["a.b"]}),
        (resource(["create", "delete"]), True, {"replaced": ["a.b"]}),
        (resource(["delete"], deposed="00ff"), True, {"destroyed": ["a.b (deposed object 00ff)"]}),
        (resource(["delete"], "data.a.b", "data"), True, {}),
    ],
)
def test_each_action_has_its_kind(entry, is_change, expected):
    plan = plan_of(entry)
    assert (plan.changes, changes(plan.addresses())) == (is_change, expected)


def test_half_a_replacement_is_reported_as_the_half_that_was_done():
    plan = plan_of(resource(["delete", "create"]), resource(["create"], "a.untouched"))
    assert changes(plan.addresses({"a.b": {"delete"}})) == {"destroyed": ["a.b"]}


def test_drift_alone_is_applied_unless_the_plan_is_on_a_server(tmp_path):
    (local := tmp_path / "local").write_bytes(b"PK")
    (bookmark := tmp_path / "bookmark").write_text('{"remote_plan_format": 1, "run_id": "run-1"}')
    assert [Plan({}, path, ["a.b"]).needs_apply for path in (local, bookmark, None)] == [True, False, False]
    assert not Plan({}, local).needs_apply


def test_a_plan_saved_over_a_readable_file_is_private(tmp_path):
    (source := tmp_path / "plan").write_bytes(b"PK")
    (kept := tmp_path / "kept").touch(0o644)
    Plan({}, source).save(kept)
    assert (kept.read_bytes(), stat.S_IMODE(kept.stat().st_mode)) == (b"PK", 0o600)
    with pytest.raises(HandoffError, match="Cannot write the plan to"):
        Plan({}, source).save(tmp_path / "missing/kept")


def test_the_diff_masks_the_unmarked_copy_of_a_secret():
    change = {
        "before": {"tags": {"Key": "old-s3cret"}, "tags_all": {"Key": "old-s3cret"}, "id": "1"},
        "after": {"tags": {"Key": "new-s3cret"}, "tags_all": {"Key": "new-s3cret"}},
        "before_sensitive": {"tags": {"Key": True}},
        "after_sensitive": {"tags": {"Key": True}},
        "after_unknown": {"id": True},
    }
    (entry,) = plan_of(resource(["update"], change=change)).diff()
    new = {"Key": "(new sensitive value)"}
    assert json.loads(entry["after"]) == {"tags": new, "tags_all": new, "id": "(known after apply)"}
    assert "s3cret" not in entry["before"]


def test_a_document_is_found_among_the_lines_of_hooks():
    noise = b'hook {not JSON\n{}\n{"other": 1}\n'
    assert find_document(noise + b'{"format_version": "1.2"}\ndone', "format_version") == {"format_version": "1.2"}
    assert find_outputs(noise + b'{"url": {"value": 1}}') == {"url": {"value": 1}}
    with pytest.raises(HandoffError, match="printed no JSON"):
        find_document(noise, "format_version")


def test_what_is_forgotten_is_listed():
    entries = [["forget"], ["create", "forget"], ["forget", "create"], ["create"]]
    result = plan_of(*(resource(actions, f"a.b{n}") for n, actions in enumerate(entries))).result(diff=False)
    assert (result["forgotten"], result["created"]) == (["a.b0", "a.b1", "a.b2"], ["a.b1", "a.b2", "a.b3"])
    assert result["unknown_parts"] == []


def test_an_action_alone_is_a_change_and_its_arguments_stay_out_of_the_result():
    invoked = {"address": "action.x.y", "type": "x", "config_values": {"key": "s3cret"}, "invoke_action_trigger": {}}
    trigger = {"triggering_resource_address": "a.b[0]", "action_trigger_event": "AfterUpdate"}
    triggered = {"address": "action.x.z", "type": "x", "config_unknown": {"id": True}}
    plan = Plan({"action_invocations": [invoked, triggered | {"lifecycle_action_trigger": trigger}]})
    assert plan.actions == [
        ("action.x.y", "x", {"key": "s3cret"}, {}, None, None),
        ("action.x.z", "x", {}, {"id": True}, "a.b[0]", "after_update"),
    ]
    result = plan.result(diff=True)
    assert (result["changed"], result["actions"][1]["event"]) == (True, "after_update")
    assert "s3cret" not in json.dumps(result)


def test_what_we_do_not_know_is_named():
    plan = Plan({"resource_changes": [resource(["hibernate"])], "deferred_changes": [{}], "empty_novelty": []})
    assert plan.result(diff=False)["unknown_parts"] == [
        "a.b has the actions hibernate, which this release does not know.",
        "The plan has deferred_changes, which this release does not know.",
    ]


def test_check_destroy_is_named_as_the_user_set_it():
    with pytest.raises(HandoffError, match=r"^handoff_check_destroy is on.* turn handoff_check_destroy off"):
        plan_of(resource(["delete"]), option_prefix="handoff_").refuse_to_destroy()
