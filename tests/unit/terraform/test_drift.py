import json
import zipfile

from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.drift import real_drift


def state(**instances):
    resources = [
        {"mode": "managed", "type": "vm", "name": name, "instances": [{"attributes": attributes}]}
        for name, attributes in instances.items()
    ]
    return json.dumps({"version": 4, "resources": resources})


def test_only_another_form_of_a_blank_is_no_drift(tmp_path):
    pairs = {
        "blank": ({"tags": None, "disks": [{"name": ""}]}, {"tags": {}, "disks": [{"name": None}]}),
        "stopped": ({"ip": "127.0.0.2"}, {"ip": ""}),
        "off": ({"on": None}, {"on": False}),
        "tagged": ({"tags": None}, {"tags": {"quarantine": ""}}),
        "tagged_again": ({"tags": {"a": "b"}}, {"tags": {"a": "b", "quarantine": ""}}),
        "listed": ({"tags": []}, {"tags": [""]}),
    }
    stored = state(**{name: before for name, (before, _) in pairs.items()}, gone={})
    found = state(**{name: after for name, (_, after) in pairs.items()})
    with zipfile.ZipFile(tmp_path / "plan", "w") as archive:
        archive.writestr("tfstate-prev", stored)
        archive.writestr("tfstate", found)
    drifted = [f"vm.{name}" for name in (*pairs, "gone")]
    assert real_drift(tmp_path / "plan", drifted) == drifted[1:]


def test_a_plan_that_hides_its_states_keeps_all_drift(tmp_path):
    (tmp_path / "plan").write_text('{"encrypted_data": ""}')
    assert real_drift(tmp_path / "plan", ["vm.blank"]) == ["vm.blank"]
