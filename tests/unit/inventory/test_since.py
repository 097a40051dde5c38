import json
import re
import zipfile

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.options import with_since_gathered
from support.inventory import list_inventory
from support.states import ESTATE, SAMPLES, ec2, resource, state_of, write_state


def changes(run):
    return run.groups["tf_created"], run.groups["tf_updated"]


@pytest.fixture
def since(tmp_path, listed):
    """Build the inventory of the resources `after`, since a state with those `before`."""

    def run(before, after, *, outputs_before=None, **options):
        (tmp_path / "before").write_text(json.dumps(state_of(*before, **(outputs_before or {}))))
        return listed(*after, since="before", **options)

    return run


def gce(instance_id, **more):
    return resource(
        "google_compute_instance", "a", id="projects/p/instances/a", name="a", instance_id=instance_id, **more
    )


def proxmox(name, *macs):
    return resource("proxmox_virtual_environment_vm", name, id="100", mac_addresses=["00:00:00:00:00:00", *macs])


def container(*macs):
    return resource("proxmox_lxc", "a", id="pve/lxc/100", network=[{"hwaddr": mac} for mac in macs])


def attachment(machine):
    return resource("aws_volume_attachment", "data", id=f"vai-{machine}", instance_id=f"i-{machine}", volume_id="vol-1")


A, B = ec2("a"), ec2("b")
ADDRESS = resource("aws_eip", "a", id="eipalloc-1", instance="i-a", public_ip="192.0.2.8")
VOLUME = resource("aws_ebs_volume", "data", id="vol-1")
SERVER = resource("hcloud_server", "a", id="7", name="a")
CASES = {
    "nothing": ([A], [A], [], []),
    "new": ([A], [A, B], ["b"], []),
    "destroyed": ([A, B], [A], [], []),
    "replaced": ([A], [ec2("a", id="i-2")], ["a"], []),
    "replaced under the same id": ([gce("1")], [gce("2")], ["a"], []),
    "replaced with the same number": ([proxmox("a", "0A")], [proxmox("a", "0B")], ["a"], []),
    "a container replaced with the same number": ([container("0A")], [container("0B")], ["a"], []),
    "a container with another interface": ([container("0A")], [container("0A", "0B")], [], ["a"]),
    "replaced for its taint": ([gce(None, record={"status": "tainted"})], [gce(None)], ["a"], []),
    "another interface": ([proxmox("a", "0A")], [proxmox("a", "0A", "0B")], [], ["a"]),
    "a number that another cluster has": ([proxmox("b")], [proxmox("a"), proxmox("b")], ["a"], []),
    "resized": ([ec2("a", instance_type="s"), B], [ec2("a", instance_type="l"), B], [], ["a"]),
    "tagged": ([A], [ec2("a", tags={"Role": "web"})], [], ["a"]),
    "tagged from outside": ([A], [A, resource("aws_ec2_tag", "t", resource_id="i-a", key="k", value="v")], [], ["a"]),
    "moved": ([A], [ec2("b", id="i-a", module="module.m")], [], []),
    "moved, with a new one in its place": ([A], [ec2("a", id="i-2"), ec2("b", id="i-a")], ["a"], []),
    "moved and changed": ([A], [ec2("b", id="i-a", private_ip="192.0.2.2")], [], ["b"]),
    "an Elastic IP": ([A, B], [A, B, ADDRESS], [], ["a"]),
    "an Elastic IP, refreshed": (
        [ec2("a", public_ip="192.0.2.7"), ADDRESS],
        [ec2("a", public_ip="192.0.2.8"), ADDRESS],
        [],
        [],
    ),
    "a disk attached": ([A, B, VOLUME], [A, B, VOLUME, attachment("a")], [], ["a"]),
    "a disk moved": ([A, B, VOLUME, attachment("a")], [A, B, VOLUME, attachment("b")], [], ["a", "b"]),
    "a disk, refreshed": (
        [ec2("a", ebs_block_device=[]), attachment("a")],
        [ec2("a", ebs_block_device=[{"volume_id": "vol-1"}]), attachment("a")],
        [],
        [],
    ),
    "a disk that names its server": (
        [SERVER],
        [SERVER, resource("hcloud_volume", "v", id="8", server_id=7)],
        [],
        ["a"],
    ),
    "an alarm": ([A], [A, resource("aws_cloudwatch_metric_alarm", "a", dimensions={"InstanceId": "i-a"})], [], []),
    "a newer provider": ([ec2("a", spot=None)], [ec2("a", tags={}, spot=False, created_at="2020")], [], []),
}


@pytest.mark.parametrize("case", CASES)
def test_what_happened_to_a_machine(since, case):
    before, after, created, updated = CASES[case]
    assert changes(since(before, after)) == (created, updated)


def test_the_members_of_a_group_are_compared_one_by_one(since):
    def group(*names):
        return resource(
            "yandex_compute_instance_group", "g", id="g", instances=[{"instance_id": n, "name": n} for n in names]
        )

    assert changes(since([group("x", "y")], [group("y", "z")])) == (["z"], [])


def test_declared_hosts_and_those_of_outputs(since):
    def declared(name, **variables):
        return resource("ansible_host", name, name=name, variables=variables)

    run = since(
        [A, declared("app", ansible_host="192.0.2.1"), declared("same"), declared("far", ansible_host="192.0.2.5")],
        [
            A,
            declared("app", ansible_host="192.0.2.1", tier="1"),
            declared("same"),
            declared("far", ansible_host="192.0.2.6"),
            declared("new"),
        ],
        outputs_before={"ips": ["192.0.2.20"]},
        state_outputs={"ips": ["192.0.2.21", "192.0.2.20"]},
        hosts_from_outputs="ips",
    )
    assert changes(run) == (["new", "192.0.2.21"], ["app", "far"])


def test_the_groups_exist_only_with_since(listed, since, tmp_path):
    assert "tf_created" not in listed(A, since="").groups
    assert since([A], [A]).values("tf_since") == {"a": str(tmp_path / "before")}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_show_json_is_known_by_its_ids(tmp_path, encoding):
    (tmp_path / "before").write_text((SAMPLES / "estate.show.json").read_text(), encoding=encoding)
    assert changes(list_inventory(tmp_path, state_file=str(ESTATE), since="before")) == ([], [])


def test_each_state_finds_its_own_file(tmp_path):
    for name, before in (("a", [ec2("a")]), ("b", [ec2("b", id="i-old")])):
        (tmp_path / f"{name}.json").write_text(json.dumps(state_of(ec2(name)) | {"lineage": name}))
        (tmp_path / f"{name}.old").write_text(json.dumps(state_of(*before) | {"lineage": name}))
    (tmp_path / "c.json").write_text(json.dumps(state_of(ec2("c"))))
    (tmp_path / "0.old").write_text('{"format_version": "1.0"}')
    assert changes(list_inventory(tmp_path, state_file="*.json", since="*.old")) == (["b", "c"], [])

    entries = [{"state_file": "a.json", "since": "a.old"}, {"state_file": "b.json", "since": "b.old"}]
    assert changes(list_inventory(tmp_path, **with_since_gathered({"sources": entries}))) == (["b"], [])
    with pytest.raises(HandoffError, match=r"since has no file for .*b\.json"):
        list_inventory(tmp_path, state_file=["a.json", "b.json"], since="a.old")
    assert "b.old, which no state" in list_inventory(tmp_path, state_file="a.json", since=["b.old", "a.old"]).output


def test_an_empty_file_stands_for_no_state_only_if_that_is_allowed(tmp_path, listed):
    (tmp_path / "before").write_text("\n")
    assert changes(listed(A, since="before", missing_state="empty")) == (["a"], [])


FAULTS = {
    "another lineage": (state_of(A) | {"lineage": "other"}, "its lineage is other, and the state's is test"),
    "newer": (state_of(A) | {"serial": 2}, "is newer than"),
    "another project's JSON": ((SAMPLES / "plan.json").read_bytes(), "too few of its resources"),
    "only outputs": ({"ip": {"value": "192.0.2.1"}}, "is not from"),
    "a damaged plan": ({"format_version": "1.2", "resource_changes": [{}]}, "is a damaged plan"),
    "a cut plan": (b"PK\x03\x04", "is a damaged plan"),
    "a log": (b'{"@level":"info"}\n{"@level":"info"}', "is the log"),
    "empty": (b"", "set `missing_state: empty`"),
    "missing": (None, "No such file"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_wrong_file_is_an_error(tmp_path, listed, fault):
    content, message = FAULTS[fault]
    if content is not None:
        (tmp_path / "before").write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(HandoffError, match=re.escape(message)):
        listed(A, since="before")


def test_a_data_source_is_compared_with_the_last_apply_and_not_with_the_plan(tmp_path, listed):
    def declaring(*names):
        hosts = {"web": {"hosts": {name: {} for name in names}}}
        return resource("ansible_inventory", "it", mode="data", json=json.dumps(hosts))

    with zipfile.ZipFile(tmp_path / "plan", "w") as plan:
        plan.writestr("tfstate", json.dumps(state_of(declaring("old", "new"))))
        plan.writestr("tfstate-prev", json.dumps(state_of(declaring("old"))))
    assert changes(listed(declaring("old", "new"), since="plan")) == (["new"], [])

    (tmp_path / "plan.json").write_text('{"format_version": "1.2", "planned_values": {}}')
    (warning,) = listed(declaring("old", "new"), since="plan.json").warnings
    assert "lacks the hosts that data.ansible_inventory.it gave before" in warning


def test_a_plan_that_unpacks_past_the_limit_is_refused(tmp_path):
    write_state(tmp_path, A)
    with zipfile.ZipFile(tmp_path / "plan", "w") as plan:
        plan.writestr("tfstate", "{}")
        plan.getinfo("tfstate").file_size = 2**30 + 1
    with pytest.raises(HandoffError, match="larger than 1 GiB"):
        list_inventory(tmp_path, since="plan")
