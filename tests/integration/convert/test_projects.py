"""Each project lives twice, with its provisioners and then with the playbook, and must leave the same files.

The life is: created, changed, destroyed. In between, the playbook adopts what Terraform made, and must do nothing.
A project's change is to copy the files of its folder `changed`, or else to replace its last instance.

Most projects run only with the slow tests. tests/unit/convert compares the output for all of them with the files that
have passed.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.command import handoff_terraform
from support.converted import BASTION, HOSTS, NAMES, copy_project, listed_under
from support.programs import free_port
from support.sshd import serve_sshd
from support.steps import read_tree
from support.terraform import Terraform

AFTER_THE_APPLY = ["moved_keys", "triggers"]
"""These take the other way: an apply, and then provision.yml."""
KILLED = [
    "always_run",
    "captured_output",
    "cluster",
    "machine_provider",
    "machine_swap",
    "order",
    "pause",
    "playbook_hosts",
    "step_inputs",
    "token",
]
"""Their first deployment is killed, and another runner finishes it."""
IN_CI = ["bastion", "create_first", "destroy", "failures", "files", "token", "triggers"]
"""CI has time for these, which have both ways to run a converted project."""
CASES = [
    pytest.param("cluster", False, id="cluster at one go"),
    *(pytest.param(name, name in KILLED, id=name, marks=() if name in IN_CI else pytest.mark.slow) for name in NAMES),
]
WAIT = """
- hosts: localhost
  gather_facts: false
  tasks:
    - shell: touch {{ playbook_dir }}/reached; sleep 30
"""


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

    def outcome(self):
        """The files that the steps have left, and what the state then holds."""
        listed, outputs = (self.terraform.run(*words).stdout for words in (["state", "list"], ["output", "-json"]))
        return self.files(), listed, json.loads(outputs)

    def convert(self):
        converted = handoff_terraform("convert", self.project, "--output", self.output)
        assert converted.code == 0, converted.output
        return converted.stdout

    def switch_over(self, summary):
        """Start from nothing again, without the provisioner blocks."""
        self.start_over()
        delete_provisioners(self.project, summary)
        with (self.output / "terraform.yml").open("a") as inventory:
            inventory.write("missing_state: empty\n")

    def logins_to_the_bastion(self):
        return self.bastion.log.read_text().count("Accepted")


@pytest.fixture
def site(name, tmp_path, request):
    uses_aws = name.startswith("machine")
    environment = {"AWS_ENDPOINT_URL": request.getfixturevalue("moto")} if uses_aws else {}
    with ExitStack() as servers:
        yield Site(name, tmp_path, servers, environment)


@pytest.fixture
def run(site, ansible, tmp_path):
    def run(*playbooks, user="me", forks=10, **settings):
        settings |= {"handoff_binary_path": str(site.terraform.binary), "handoff_lease_timeout": "1m"}
        personal = {"ANSIBLE_HOME": str(tmp_path / user), "ANSIBLE_SSH_COMMON_ARGS": "-F /dev/null"}
        arguments = (*playbooks, "--forks", forks, "-e", json.dumps(settings))
        inventory, env = site.output / "terraform.yml", site.terraform.env | personal
        return ansible.playbook(*arguments, inventory=inventory, env=env)

    return run


def kill_before_the_first_steps(site, ansible, replace=()):
    """Run deploy.yml until its first stage has been made."""
    waiting, reached = site.output / "waiting.yml", site.output / "reached"
    text = (site.output / "deploy.yml").read_text()
    waiting.write_text(text.replace("\n- name: Provision ", f"{WAIT}\n- name: Provision ", 1))
    reached.unlink(missing_ok=True)
    settings = json.dumps({"handoff_binary_path": str(site.terraform.binary), "handoff_replace": list(replace)})
    command = [ansible.bin / "ansible-playbook", "-i", site.output / "terraform.yml", waiting, "-e", settings]
    env = os.environ | ansible.env | site.terraform.env
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, start_new_session=True) as process:
        while not reached.exists():
            assert process.poll() is None
            time.sleep(0.1)
        os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(("name", "is_killed"), CASES)
def test_the_playbook_does_what_terraform_did(name, is_killed, site, run, ansible):
    forks = 1 if name == "one_at_a_time" else 10
    site.start_over()
    site.terraform.apply(f"-parallelism={forks}")
    created, summary = site.outcome(), site.convert()
    assert any(site.files())

    provision, deploy = site.output / "provision.yml", site.output / "deploy.yml"
    run(provision, user="adopter", handoff_adopt=True)
    if name in AFTER_THE_APPLY:
        run(provision, user="teammate")
    assert site.files() == created[0]

    logins = site.logins_to_the_bastion()
    site.terraform.apply(f"-parallelism={forks}", *(f"-replace={address}" for address in site.change()))
    changed = site.outcome()
    site.terraform.run("destroy", "-auto-approve")
    destroyed = site.files()

    site.switch_over(summary)
    before = site.logins_to_the_bastion()
    playbooks = ["handoff.terraform.deploy", provision] if name in AFTER_THE_APPLY else [deploy]
    if is_killed:
        kill_before_the_first_steps(site, ansible)
    run(*playbooks, forks=forks)
    assert (site.outcome(), site.logins_to_the_bastion() > before) == (created, logins > 0)
    replace = site.change()
    if name == "machine_swap":  # The old machine is then set aside.
        kill_before_the_first_steps(site, ansible, replace)
    run(*playbooks, user="teammate", forks=forks, handoff_replace=replace)
    assert site.outcome() == changed
    run("handoff.terraform.destroy", forks=forks, handoff_confirm_destroy=True)
    assert site.files() == destroyed
