"""Each project is applied with its provisioners, then without them and with the playbook. The files must be equal."""

import json
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.command import handoff_terraform
from support.programs import free_port
from support.sshd import serve_sshd
from support.steps import read_tree
from support.terraform import Terraform

PROJECTS = Path(__file__).with_name("projects")
NAMES = sorted(path.name for path in PROJECTS.iterdir())
HOSTS, BASTION = ["127.21.0.10", "127.21.0.11"], "127.21.0.12"
RIG = f"""
variable "port" {{ type = number }}
variable "user" {{}}
variable "key" {{}}
locals {{
  hosts   = {json.dumps(HOSTS)}
  bastion = "{BASTION}"
}}
"""


def copy_project(name, folder, port=22, user="deploy", key="key"):
    shutil.copytree(PROJECTS / name, folder)
    (folder / "out").mkdir()
    (folder / "rig.tf").write_text(RIG)
    (folder / "rig.auto.tfvars.json").write_text(json.dumps({"port": port, "user": user, "key": str(key)}))
    return folder


def delete_provisioners(folder):
    for path in folder.rglob("*.tf"):
        path.write_text(re.sub(r"(?ms)^  (?:provisioner|connection) .*?^  }\n", "", path.read_text()))
    for path in folder.rglob("*.tf.json"):
        path.write_text(path.read_text().replace('"connection"', '"//"').replace('"provisioner"', '"//"'))


class Site:
    def __init__(self, name, folder, servers, endpoint):
        port, key = free_port(), folder / "key"
        self.machines = [servers.enter_context(serve_sshd(folder / ip, address=ip, port=port, key=key)) for ip in HOSTS]
        hop = serve_sshd(folder / "hop", address=BASTION, port=port, key=folder / "key.bastion", config="MaxSessions 0")
        self.bastion = servers.enter_context(hop)
        project = copy_project(name, folder / "my project", port, self.bastion.user, key)
        self.terraform = Terraform(project, providers=["aws", "external", "null"], env={"AWS_ENDPOINT_URL": endpoint})
        self.places = [project / "out", *(machine.home for machine in self.machines)]

    def files(self):
        return [
            {name: entry for name, entry in read_tree(place).items() if not name.startswith((".ansible", ".local"))}
            for place in self.places
        ]

    def wipe(self):
        for place in self.places:
            shutil.rmtree(place)
            place.mkdir()


def check(name, ansible, tmp_path, moto, output):
    with ExitStack() as servers:
        site = Site(name, tmp_path, servers, moto)
        terraform, output = site.terraform, site.terraform.folder / output
        terraform.init()
        terraform.apply()
        expected = site.files()
        converted = handoff_terraform("convert", terraform.folder, "--output", output)
        assert (converted.code, any(expected)) == (0, True), converted.output
        if destroys := any(output.glob("destroy-*.yml")):
            terraform.run("destroy", "-auto-approve")
            after_destroy = site.files()
        site.wipe()
        delete_provisioners(terraform.folder)
        ansible.env |= terraform.env | {"ANSIBLE_SSH_COMMON_ARGS": "-F /dev/null"}
        forwarded = site.bastion.log.read_text().count("Accepted")

        def run(*playbooks):
            settings = {"handoff_binary_path": str(terraform.binary), "handoff_confirm_destroy": True}
            return ansible.playbook(*playbooks, "-e", json.dumps(settings), inventory=output / "terraform.yml")

        run("handoff.terraform.deploy", output / "provision.yml")
        assert site.files() == expected
        assert (site.bastion.log.read_text().count("Accepted") > forwarded) == bool(forwarded)
        again = run(output / "provision.yml")
        assert [line["task"] for line in again.results if line["status"] == "ok" and line["result"]["changed"]] == []
        if destroys:
            run("handoff.terraform.destroy")
            assert site.files() == after_destroy != expected


@pytest.mark.parametrize("name", NAMES)
def test_the_playbook_leaves_the_same_files(name, ansible, tmp_path, moto):
    check(name, ansible, tmp_path, moto, ".")


@pytest.mark.every_core
@pytest.mark.parametrize("name", ["destroy", "local", "modules", "references", "templates"])
def test_from_another_folder_and_on_every_core(name, ansible, tmp_path, moto):
    check(name, ansible, tmp_path, moto, "../ansible")


def test_the_output_is_clean_under_ansible_lint(ansible, tmp_path):
    for name in NAMES:
        assert handoff_terraform("convert", copy_project(name, tmp_path / name)).code == 0
    shutil.copytree(Path(__file__).with_name("vendors"), tmp_path / "vendors")
    assert handoff_terraform("convert", tmp_path / "vendors").code == 0
    ansible.write(".ansible-lint", {"kinds": [{"tasks": "**/destroy-*.yml"}]})
    run = ansible.run("ansible-lint", "--offline", "--strict", "--profile", "production", *tmp_path.glob("*/*.yml"))
    assert "0 failure(s), 0 warning(s)" in run.output
