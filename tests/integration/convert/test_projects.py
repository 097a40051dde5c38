"""Each project lives twice, with its provisioners and then with the playbook, and must leave the same files.

The life is: created, changed, destroyed. In between, the playbook adopts what Terraform made, and must do nothing.
A project's change is to copy the files of its folder `changed`, or else to replace its last instance. In those named
`kept_*`, some provisioners stay in Terraform.

Most projects run only with the slow tests. tests/unit/convert compares the output for all of them with the files that
have passed.
"""

import json
import re
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.command import handoff_terraform
from support.converted import BASTION, HOSTS, NAMES, copy_project, listed_under
from support.programs import free_port
from support.sshd import serve_sshd
from support.steps import read_tree
from support.terraform import Terraform

CASES = [name if name == "triggers" else pytest.param(name, marks=pytest.mark.slow) for name in NAMES]


def delete_provisioners(folder, summary):
    """Follow the summary's advice."""
    places = {tuple(line.split(":")[:2]) for line in listed_under("Delete these", summary)}
    for path in folder.rglob("*.tf"):
        text = path.read_text()
        for block in reversed(list(re.finditer(r"(?ms)^  provisioner .*?^  }\n", text))):
            place = (str(path.relative_to(folder)), str(text.count("\n", 0, block.start()) + 1))
            if place in places or path.parent.name == "changed":  # A later edit does not bring the blocks back.
                text = text[: block.start()] + text[block.end() :]
        path.write_text(text if "provisioner" in text else re.sub(r"(?ms)^  connection .*?^  }\n", "", text))
    for path in folder.rglob("*.tf.json"):
        path.write_text(path.read_text().replace('"connection"', '"//"').replace('"provisioner"', '"//"'))


class Site:
    """A repository with `terraform/` and `ansible/`, two machines and a bastion."""

    def __init__(self, name, folder, servers, environment):
        self.name, self.port, self.key = name, free_port(), folder / "key"
        self.machines = [
            servers.enter_context(serve_sshd(folder / ip, address=ip, port=self.port, key=self.key)) for ip in HOSTS
        ]
        hop = {"address": BASTION, "port": self.port, "key": folder / "key.bastion", "config": "MaxSessions 0"}
        self.bastion = servers.enter_context(serve_sshd(folder / "hop", **hop))
        self.public_key = Path(f"{self.key}.pub").read_text()
        self.project, self.output = folder / "my terraform", folder / "ansible"
        self.places = [self.project / "out", *(machine.home for machine in self.machines)]
        self.environment = environment

    def start_over(self):
        for place in (self.project, *self.places):
            shutil.rmtree(place, ignore_errors=True)
        for machine in self.machines:
            machine.home.mkdir()
        Path(f"{self.key}.pub").write_text(self.public_key)
        copy_project(self.name, self.project, self.port, self.bastion.user, self.key)
        self.terraform = Terraform(self.project, providers=["aws", "external", "null"], env=self.environment)
        self.terraform.init()

    def change(self):
        """Edit the project, and return the addresses to replace."""
        if not (changed := self.project / "changed").is_dir():
            return self.terraform.run("state", "list").stdout.splitlines()[-1:]
        shutil.copytree(changed, self.project, dirs_exist_ok=True)
        return [line for path in changed.glob("replace") for line in path.read_text().splitlines()]

    def files(self):
        return [
            {name: entry for name, entry in read_tree(place).items() if not name.startswith((".ansible", ".local"))}
            for place in self.places
        ]

    def logins_to_the_bastion(self):
        return self.bastion.log.read_text().count("Accepted")


@pytest.fixture
def site(name, tmp_path, request):
    uses_aws = name.startswith("machine")
    environment = {"AWS_ENDPOINT_URL": request.getfixturevalue("moto")} if uses_aws else {}
    with ExitStack() as servers:
        yield Site(name, tmp_path, servers, environment)


@pytest.mark.parametrize("name", CASES)
def test_the_playbook_does_what_terraform_did(name, site, ansible, tmp_path):
    at_once = 1 if name == "one_at_a_time" else 10

    def run(*playbooks, user="me", **settings):
        settings |= {"handoff_binary_path": str(site.terraform.binary)}
        personal = {"ANSIBLE_HOME": str(tmp_path / user), "ANSIBLE_SSH_COMMON_ARGS": "-F /dev/null"}
        arguments = (*playbooks, "--forks", at_once, "-e", json.dumps(settings))
        return ansible.playbook(*arguments, inventory=site.output / "terraform.yml", env=site.terraform.env | personal)

    site.start_over()
    site.terraform.apply(f"-parallelism={at_once}")
    created = site.files()
    converted = handoff_terraform("convert", site.project, "--output", site.output)
    assert (converted.code, any(created)) == (3 if name.startswith("kept") else 0, True), converted.output

    playbook = site.output / "provision.yml"
    run(playbook, user="adopter", handoff_adopt=True)
    run(playbook, user="teammate")
    assert site.files() == created

    logins = site.logins_to_the_bastion()
    site.terraform.apply(f"-parallelism={at_once}", *(f"-replace={address}" for address in site.change()))
    changed = site.files()
    site.terraform.run("destroy", "-auto-approve")
    destroyed = site.files()

    site.start_over()
    delete_provisioners(site.project, converted.stdout)
    with (site.output / "terraform.yml").open("a") as inventory:
        inventory.write("missing_state: empty\n")
    before = site.logins_to_the_bastion()
    run("handoff.terraform.deploy", playbook)
    assert (site.files(), site.logins_to_the_bastion() > before) == (created, logins > 0)
    run("handoff.terraform.deploy", playbook, user="teammate", handoff_replace=site.change())
    assert site.files() == changed
    run("handoff.terraform.destroy", handoff_confirm_destroy=True)
    assert site.files() == destroyed
