import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from support.inventory import list_inventory
from support.states import SAMPLES, ec2, write_state


def test_every_shape_of_output(listed):
    outputs = {
        "one": "192.0.2.1",
        "many": ["192.0.2.1", "2001:db8::1", None],
        "named": {"db": "db.example.com"},
        "objects": [{"label": "app", "at": "192.0.2.3", "roles": ["a", "b-c"], "user": "ops", "tags": {"x": 1}}],
        "forwarded": {name: {"ip": "192.0.2.4", "port": port} for name, port in (("p", 2201), ("q", 2202))},
    }
    entries = [
        *outputs.keys() - {"objects"},
        {"output": "objects", "name": "label", "address": "at", "groups": "roles"},
    ]
    run = listed(state_outputs=outputs, hosts_from_outputs=entries)
    assert {name: host["ansible_host"] for name, host in run.hosts.items()} == {
        "192.0.2.1": "192.0.2.1",
        "2001_db8_1": "2001:db8::1",
        "db": "db.example.com",
        "app": "192.0.2.3",
        "p": "192.0.2.4",
        "q": "192.0.2.4",
    }
    assert run.groups["many"] == sorted(run.groups["many"]) == ["192.0.2.1", "2001_db8_1"]
    assert run.groups["a"] == run.groups["b_c"] == ["app"]
    assert run.hosts["app"].items() >= {"ansible_user": "ops", "output_tags": {"x": 1}}.items()
    assert len(run.warnings) == 1
    assert "output.many[2]" in run.output


def test_saved_outputs_alone(tmp_path):
    options = {"state_file": str(SAMPLES / "estate.outputs.json")}
    assert "Name those that hold hosts in hosts_from_outputs" in list_inventory(tmp_path, **options).output
    run = list_inventory(tmp_path, hosts_from_outputs="k8s_nodes", **options)
    assert run.groups["k8s_nodes"] == ["master", "worker.eu-1"]


def test_a_private_address_in_another_state_is_another_machine(tmp_path):
    write_state(tmp_path / "a", ec2("a", private_ip="192.0.2.1"))
    write_state(tmp_path / "b", ec2("b", private_ip="192.0.2.2"), extra="192.0.2.1")
    run = list_inventory(tmp_path, project_path=["a", "b"], hosts_from_outputs="extra")
    assert run.groups["extra"] == ["192.0.2.1"]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ([{"label": "a"}], "has no field that we know for an address; it has label"),
        (["a b"], "is no IP address or DNS name"),
    ],
)
def test_an_output_that_holds_no_address_is_refused(listed, value, message):
    with pytest.raises(HandoffError, match=message):
        listed(state_outputs={"nodes": value}, hosts_from_outputs="nodes")


def test_an_address_that_two_machines_have_needs_an_id(listed):
    nodes = {"unclear": {"ip": "192.0.2.1"}, "clear": {"ip": "192.0.2.1", "id": "i-b"}}
    run = listed(ec2("a"), ec2("b"), state_outputs={"nodes": nodes}, hosts_from_outputs="nodes")
    assert run.groups["nodes"] == ["b"]
    assert "Add each machine's id to the output" in run.output
