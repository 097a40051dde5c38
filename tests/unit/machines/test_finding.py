"""Members of groups, what cannot be listed, logins, and secrets among tags and attributes."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._machines import secrets
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.clouds import TABLES
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.find import find_machines
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.table import Table
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.unlisted import find_unlisted
from support.machines import machines_in, parsed
from support.states import ec2, marked, resource

SCALE_SET = resource("azurerm_linux_virtual_machine_scale_set", "it", id="/Set", admin_username="ops", tags={"a": "b"})
MEMBERS = resource(
    "azurerm_virtual_machine_scale_set",
    "it",
    mode="data",
    id="/set",
    instances=[{"name": f"set_{number}", "virtual_machine_id": f"vm{number}"} for number in (0, 1)],
)


def unlisted(*resources, tables=TABLES):
    state = parsed(*resources)
    return find_unlisted(state, tables, find_machines(state, tables))


def test_members_have_their_own_name_and_id_and_their_groups_login_and_tags():
    found = [(one.member, one.name, one.user, one.tags) for one in machines_in(SCALE_SET, MEMBERS)]
    assert found == [("vm0", "set_0", "ops", {"a": "b"}), ("vm1", "set_1", "ops", {"a": "b"})]
    assert unlisted(SCALE_SET, MEMBERS) == []


def test_a_member_is_listed_once():
    managed = resource("azurerm_linux_virtual_machine", "it", id="/vm", name="own", virtual_machine_id="vm0")
    assert [one.name for one in machines_in(managed, MEMBERS, MEMBERS | {"name": "again"})] == ["own", "set_1"]


def test_a_member_that_is_being_deleted_is_skipped():
    members = [{"name": "old", "status": "DELETING_INSTANCE"}, {"name": "new", "status": "RUNNING_ACTUAL"}]
    skipped = []
    (machine,) = machines_in(resource("yandex_compute_instance_group", "it", instances=members), skipped=skipped.append)
    assert (machine.name, len(skipped), "instances" in machine.resource.attributes) == ("new", 1, False)


@pytest.mark.parametrize(
    ("kind", "fix"),
    [
        ("aws_autoscaling_group", "autoscaling: true"),
        ("azurerm_windows_virtual_machine_scale_set", "add a data source"),
        ("google_compute_region_instance_group_manager", "own inventory plugin"),
        ("oci_core_instance_pool", "own inventory plugin"),
        ("exoscale_instance_pool", "own inventory plugin"),
        ("harvester_virtual_machine", "machine_types"),
        ("acme_server", "machine_types"),
    ],
)
def test_what_cannot_be_listed_is_named_beside_other_machines(kind, fix):
    group = resource(kind, "it", id="x", nic=[{"ip_address": "192.0.2.1"}])
    (found,) = unlisted(ec2("jump"), group)
    assert f"{kind}.it" in found.message
    assert fix in found.message
    assert unlisted(group, tables=TABLES | {kind: TABLES.get(kind, Table())._replace(skip_if="id")}) == []


def test_services_that_sound_like_machines_are_not_named():
    kinds = "aws_db_instance azurerm_mssql_virtual_machine google_sql_database_instance scaleway_rdb_instance"
    services = [resource(kind, "it", ip_address="192.0.2.1") for kind in kinds.split()]
    assert unlisted(*services, resource("ibm_resource_instance", "it", name="x")) == []


@pytest.mark.parametrize(("user", "login"), [("1000", ""), ("1000:1000", ""), ("app:staff", "app"), ("", "")])
def test_a_numeric_docker_user_is_no_login(user, login):
    assert machines_in(resource("docker_container", "it", user=user))[0].user == login


def test_secret_tags_are_left_out_unless_asked_for():
    tags = {"role": "web", "admin_pass": "hunter2", "db": "postgres://a:hunter2@db/x", "HasToken": "true"}
    server = resource("openstack_compute_instance_v2", "it", metadata=tags, tags=["web", "token:hunter2"])
    (machine,) = machines_in(server)
    assert (machine.tags, machine.tag_list) == ({"role": "web", "HasToken": "true"}, ["web"])
    assert machine.hidden_tags == ["admin_pass", "db"]
    assert machines_in(server, named_tags=["admin_pass"])[0].hidden_tags == ["db"]
    assert machines_in(server, include_sensitive=True)[0].tags == tags


def test_vsphere_tags_have_their_category():
    (machine,) = machines_in(
        resource("vsphere_virtual_machine", "it", tags=["urn:1", "urn:2"]),
        resource("vsphere_tag", "a", id="urn:1", name="web", category_id="c1"),
        resource("vsphere_tag", "b", id="urn:2", name="hunter2", category_id="c2"),
        resource("vsphere_tag_category", "a", id="c1", name="role"),
        resource("vsphere_tag_category", "b", id="c2", name="password"),
    )
    assert (machine.tag_list, machine.category_tags) == (["web"], ["role:web"])


def test_a_tag_resource_corrects_the_tags():
    (machine,) = machines_in(
        ec2("it", tags={"a": "old"}), resource("aws_ec2_tag", "it", resource_id="i-it", key="a", value="new")
    )
    assert (machine.tags, machine.corrections["tags"]) == ({"a": "new"}, {"a": "new"})


def test_no_secret_is_among_the_public_attributes():
    secret = "hunter2"
    attributes = {
        "apikey": secret,
        "db_pwd": secret,
        "nested": [{"secret_value": secret, "size": 1}],
        "env": [f"A={secret}"],
        "command": ["run", f"PASSWORD={secret}", "--requirepass", secret, "--port", "1"],
        "labels": [{"label": "token", "value": secret}, {"label": "env", "value": "prod"}],
        "tags": f"web;token:{secret}",
        "note": secret,
        "user_data": "",
        "key_name": "deploy",
    }
    (container,) = parsed(resource("docker_container", "it", record=marked(["note"]), **attributes)).resources
    assert secrets.public_attributes(container) == {
        "nested": [{"size": 1}],
        "command": ["run", None, "--requirepass", None, "--port", "1"],
        "labels": [{"label": "token"}, {"label": "env", "value": "prod"}],
        "key_name": "deploy",
    }
    assert secrets.named_attributes(container, ["apikey", "nested"]) == {"apikey": secret, "nested": [{"size": 1}]}


def test_types_that_are_there_to_keep_a_secret():
    kinds = ["aws_ssm_parameter", "tls_private_key", "aws_instance"]
    assert [secrets.keeps_secrets(kind) for kind in kinds] == [True, True, False]
