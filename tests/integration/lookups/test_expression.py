"""The `expression` lookup and the `function` filter in a play. `tests/integration/language` compares the language."""

import json
import shutil

import pytest

from support.console import PROJECT
from support.expressions import evaluate
from support.front_door import Ansible
from support.sources import NO_BINARY
from support.states import ec2, resource

pytestmark = pytest.mark.every_core

MACHINES = [
    ec2("app", tags={"Name": "app", "Note": "{{ 6 * 7 }}"}, public_ip="203.0.113.1"),
    resource("aws_eip", "app", instance="i-app", public_ip="203.0.113.2"),
]


def lookup(expression, options=""):
    return f"lookup('handoff.terraform.expression', {json.dumps(expression)}, {options})"


VALUES = {
    lookup("{ for k, db in terraform_data.db : k => db.input.port }"): {"a": 2222, "b": 22},
    lookup("[self.tags.Note, self.public_ip]"): ["{{ 6 * 7 }}", "203.0.113.2"],
    lookup("[var.word, var.n, var.region]", "var_files='mine.tfvars'"): ["deployed", 1, "from-tfvars"],
    lookup("[var.of_source, var.of_workspace, var.in_file]"): ["source", "workspace", "at the playbook"],
    lookup("local.double", "variables={'n': 4}"): 8,
    lookup("var.word", "variables=handoff_variables"): "deployed",
    lookup("each.value.ip", """resource='terraform_data.db["b"]'"""): "192.0.2.2",
    lookup("var.password", "include_sensitive=true"): "hunter2",
    lookup("upper(who)", "names={'who': inventory_hostname}"): "APP",
    "'10.0.0.0/16' | handoff.terraform.function('cidrsubnet', 8, 2)": "10.0.2.0/24",
    "'x' | handoff.terraform.function('tonumber') | default('none')": "none",
}
ERRORS = {
    lookup("local.login"): 'is sensitive at ["password"]',
    lookup("1 + local.doubel"): "Did you mean 'double'",
    lookup("var.n", "variables=nothing"): "'nothing' is undefined",
    lookup("1", "variable={}"): "Did you mean 'variables'",
}


@pytest.fixture(scope="module")
def results(core, tmp_path_factory):
    ansible = Ansible(core, tmp_path_factory.mktemp("expression"))
    project = shutil.copytree(PROJECT, ansible.folder / "terraform")
    state = json.loads((project / "terraform.tfstate").read_text())
    ansible.write("terraform/terraform.tfstate", json.dumps(state | {"resources": [*state["resources"], *MACHINES]}))
    ansible.write("terraform/mine.tfvars", "n = 1")
    ansible.write("terraform/more.tf", "variable of_source {}\nvariable of_workspace {}\nvariable in_file {}\n")
    ansible.write("own.tfvars", 'in_file = "at the playbook"')
    per_source = {
        "terraform": {"variables": {"of_source": "source", "of_workspace": "source"}, "variables_files": "own.tfvars"},
        "terraform/default": {"variables": {"of_workspace": "workspace"}},
        "other": {"variables": {"word": "{{ " + lookup("var.word") + " }}"}},
    }
    shared = {"word": "{{ 'deployed' }}", "n": 2, "of_source": "shared"}
    ansible.write("group_vars/all.yml", {"handoff_variables": shared, "handoff_per_source": per_source})
    config = ansible.configure("inventory/terraform.yml", project_path="../terraform")
    return evaluate(ansible, [*VALUES, *ERRORS], host="app", inventory=config, env=NO_BINARY)


def test_values(results):
    assert {expression: results[expression] for expression in VALUES} == VALUES


def test_errors(results):
    for expression, message in ERRORS.items():
        assert message in str(results[expression])
        assert "hunter2" not in str(results[expression])
