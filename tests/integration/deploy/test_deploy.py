"""What deploy and destroy do when something goes wrong. test_story.py has the good case."""

import json

import pytest

from support.sshd import serve_sshd
from support.terraform import Terraform

MAIN = """
variable "nodes" { default = 1 }
resource "terraform_data" "node" {
  count = var.nodes
  input = { ip = "127.0.0.1" }
}
"""


class Site:
    def __init__(self, ansible, project, machine):
        self.ansible, self.project, self.machine = ansible, project, machine

    def run(self, *arguments, playbook="deploy", check=True, **variables):
        extra = json.dumps(variables)
        playbook = f"handoff.terraform.{playbook}"
        return self.ansible.playbook(playbook, "-e", extra, *arguments, inventory="terraform.yml", check=check)

    @property
    def history(self):
        return (self.machine.home / "history").read_text().splitlines()

    @property
    def resources(self):
        return self.project.run("state", "list", check=False).stdout.split()


@pytest.fixture
def site(ansible, tmp_path):
    project = Terraform(tmp_path)
    ansible.env |= project.env
    ansible.write("main.tf", MAIN)
    types = {"terraform_data": {"private_ip": "input.ip"}}
    ansible.configure(missing_state="empty", machine_types=types, binary_path=str(project.binary))
    for name, word in {"roles/welcome/tasks/main.yml": "welcome", "drain.yml": "drain"}.items():
        lines = [f"test {{{{ fail | default('-') }}}} != {word} && echo {word} {{{{ inventory_hostname }}}} >> history"]
        ansible.write(name, [{"name": word, "handoff.terraform.remote_exec": {"inline": lines}}])
    with serve_sshd(tmp_path / "machine") as machine:
        settings = {"handoff_roles": {"tf_created": ["welcome"]}, "handoff_destroy_tasks": "drain.yml"}
        ansible.write("group_vars/all.yml", settings | {"handoff_gather_facts": False})
        ansible.write("group_vars/terraform.yml", machine.variables)
        yield Site(ansible, project, machine)


@pytest.mark.every_core
def test_a_second_run_finishes_the_job(site):
    assert site.run(fail="welcome", check=False).code == 2
    assert site.resources == ["terraform_data.node[0]"]
    site.run()
    site.run(handoff_variables={"nodes": 2})
    assert site.history == ["welcome node-0", "welcome node-1"]


def test_a_failed_destroy_time_task_stops_the_apply(site):
    site.run(handoff_variables={"nodes": 2})
    assert site.run(fail="drain", check=False).code == 2
    assert len(site.resources) == 2
    site.run()
    assert (site.resources, site.history[2:]) == (["terraform_data.node[0]"], ["drain node-1"])


def test_check_mode_changes_nothing(site):
    assert site.run("--check").result("Make the plan")["created"] == ["terraform_data.node[0]"]
    assert site.resources == []
    site.run()
    before = (site.project.folder / "terraform.tfstate").read_text()
    site.run("--check", handoff_replace="terraform_data.node[0]")
    site.run("--check", playbook="destroy", handoff_confirm_destroy=True)
    assert ((site.project.folder / "terraform.tfstate").read_text(), site.history) == (before, ["welcome node-0"])


def test_destroy_needs_a_confirmation(site):
    site.run()
    assert "add `-e handoff_confirm_destroy=true`" in site.run(playbook="destroy", check=False).output
    assert site.resources
    site.run(playbook="destroy", handoff_confirm_destroy=True)
    assert (site.resources, site.history) == ([], ["welcome node-0", "drain node-0"])


@pytest.mark.parametrize("strict", ["true", "false"])
def test_a_failed_refresh_fails_the_run(site, strict):
    site.ansible.env["ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"] = strict
    with (site.project.folder / "terraform.yml").open("a") as file:
        file.write("strict: true\ncompose: {broken: no_such_attribute}\n")
    run = site.run(check=False)
    assert (run.code != 0, site.resources) == (True, ["terraform_data.node[0]"])
    assert "no_such_attribute" in run.output


def test_a_limit_cannot_skip_the_destroy_time_tasks(site):
    site.run(handoff_variables={"nodes": 2})
    run = site.run("--limit", "localhost,node-0", check=False)
    assert "the destroy-time tasks failed or did not run on node-1" in run.output
    assert len(site.resources) == 2
