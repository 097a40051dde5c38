# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which state a lookup reads, in a repository with `inventory/` and `terraform/` side by side."""

import json

import pytest

from support.front_door import Ansible
from support.states import ec2, resource, state_of


def machine_state(name, **outputs):
    return state_of(
        ec2("web", tags={"Name": name}, subnet_id="subnet-1"),
        ec2("db", tags={"Name": f"{name}-db"}, subnet_id="subnet-1", private_ip="192.0.2.2"),
        resource("aws_subnet", "shared", id="subnet-1"),
        resource("aws_ebs_volume", "web", id=f"vol-{name}"),
        resource("aws_ebs_volume", "db", id=f"vol-{name}-db"),
        resource("aws_volume_attachment", "web", instance_id="i-web", volume_id=f"vol-{name}"),
        resource("aws_volume_attachment", "db", instance_id="i-db", volume_id=f"vol-{name}-db"),
        resource("aws_lb_target_group", "idle", id="arn:idle"),
        **outputs,
    )


def with_password(state):
    state["outputs"]["password"] = {"value": "canary", "sensitive": True}
    return state


STATES = {
    "terraform/shop/terraform.tfstate": machine_state("plain", db="db-default"),
    "terraform/shop/terraform.tfstate.d/prod/terraform.tfstate": with_password(machine_state("prod", db="db-prod")),
    "terraform/shop/terraform.tfstate.d/test/terraform.tfstate": machine_state("test", db="db-test"),
    "terraform/network/terraform.tfstate": state_of(db="db-network"),
}
SOURCES = [
    {"project_path": "../terraform/shop", "workspace": ["prod", "test"]},
    {"project_path": "../terraform/network"},
    {"name": "later", "state_file": "../terraform/later.tfstate", "missing_state": "empty"},
]
DB = "lookup('handoff.terraform.output', 'db'"
VOLUMES = "query('handoff.terraform.resource', 'aws_ebs_volume.*', attribute='id'"
VALUES = {
    ("prod", f"[tf_outputs.db, {DB})]"): ["db-prod", "db-prod"],
    ("test", f"{DB})"): "db-test",
    ("prod", f"{DB}, workspace='default')"): "db-default",
    ("prod", f"{DB}, source='network')"): "db-network",
    ("prod", f"{DB}, source='shop')"): "db-prod",
    ("prod", f"{DB}, source='later', default='none yet')"): "none yet",
    ("prod", f"{DB}, project_path='terraform/shop')"): "db-default",
    ("prod", "lookup('handoff.terraform.output', 'password')"): "canary",
    ("localhost", f"{DB}, source='shop', workspace='test')"): "db-test",
    ("prod", f"{VOLUMES}, related_to=inventory_hostname)"): ["vol-prod"],
    ("prod", f"{VOLUMES}, related_to='test-db')"): ["vol-test-db"],
    ("prod", f"{VOLUMES}, related_to='aws_instance.db')"): ["vol-prod-db"],
    ("localhost", f"{VOLUMES}, related_to='test')"): ["vol-test"],
    ("prod", "query('handoff.terraform.resource', 'aws_subnet.*', attribute='id', related_to='prod')"): ["subnet-1"],
    ("prod", "query('handoff.terraform.resource', 'aws_lb_target_group.*', related_to='prod')"): [],
}
ERRORS = {
    ("localhost", f"{DB})"): "Choose one with source=: shop, network",
    ("localhost", f"{DB}, source='shop')"): "'db' differs between",
    ("prod", f"{DB}, source='netwrok')"): "Did you mean 'network'",
    ("prod", f"{DB}, source='shop', project_path='.')"): "source and project_path both say",
    ("prod", f"{DB}, source='later', workspace='prod')"): "has no workspaces",
    ("prod", f"{VOLUMES}, related_to='nobody')"): "neither a host of the Terraform inventory nor a resource",
    ("prod", f"{VOLUMES}, related_to=none)"): "neither a host of the Terraform inventory nor a resource",
    ("prod", f"{VOLUMES}, related_to='test', workspace='prod')"): "which the other options leave out",
    ("prod", "tf_outputs.password"): "no attribute 'password'",
}


def show(host, expression):
    # The prefix keeps ansible-core 2.16 from reading the JSON as a Python literal.
    task = {"debug": {"msg": "={{ (" + expression + ") | to_json }}"}, "ignore_errors": True}
    return {"hosts": host, "gather_facts": False, "tasks": [task]}


def messages(run):
    return [line["result"]["msg"] for line in run.results]


def repository(ansible):
    for name, content in STATES.items():
        ansible.write(name, json.dumps(content))
    return ansible


@pytest.fixture(scope="module")
def run(core, tmp_path_factory):
    ansible = repository(Ansible(core, tmp_path_factory.mktemp("following")))
    config = ansible.configure("inventory/terraform.yml", sources=SOURCES, hostnames=["tag:Name"])
    return ansible.playbook([show(*case) for case in VALUES | ERRORS], inventory=config)


@pytest.fixture(scope="module")
def results(run):
    return dict(zip(VALUES | ERRORS, messages(run), strict=True))


@pytest.mark.parametrize("case", VALUES, ids=" ".join)
def test_value(results, case):
    assert results[case] == f"={json.dumps(VALUES[case])}"


@pytest.mark.parametrize("case", ERRORS, ids=" ".join)
def test_error(results, case):
    assert ERRORS[case] in results[case]


@pytest.mark.every_core
def test_a_sensitive_output_in_tf_outputs_draws_a_warning_that_shows_the_way(ansible):
    config = repository(ansible).configure(project_path="terraform/shop", workspace="prod")
    ansible.write("group_vars/all.yml", {"secret": "{{ tf_outputs['password'] }}"})
    run = ansible.playbook([show("prod", "secret"), show("localhost", f"{DB})")], inventory=config)
    assert "is sensitive, so tf_outputs leaves it out. Read it with lookup('handoff.terraform.output'" in run.output
    assert "canary" not in run.output
    assert messages(run)[1] == '="db-prod"'


def test_a_playbook_in_a_project_keeps_reading_it_unless_the_inventory_reads_it_too(ansible):
    config = repository(ansible).configure("inventory/terraform.yml", **SOURCES[0] | {"workspace": "prod"})
    plays = [show("prod", f"{DB})"), show("localhost", f"{DB})")]
    network, shop = (ansible.write(f"terraform/{name}/site.yml", plays) for name in ("network", "shop"))
    assert messages(ansible.playbook(network, shop, inventory=config)) == ['="db-network"'] * 2 + ['="db-prod"'] * 2


def test_an_ad_hoc_command_follows_the_inventory(ansible):
    config = repository(ansible).configure("inventory/terraform.yml", **SOURCES[0] | {"workspace": "prod"})
    assert (
        '"db-prod"'
        in ansible.run("ansible", "-i", config, "prod", "-m", "debug", "-a", f'msg="{{{{ {DB}) }}}}"').stdout
    )
