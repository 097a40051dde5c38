"""What users wrote for release 1.0.0, and what that release stored, under this version. See v1_0_0/README.md."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.command import handoff_terraform
from support.programs import require
from support.released import AnsibleInSrv, changed_tasks, pin_to, serve_every_machine
from support.sshd import write_program
from support.states import ESTATE
from support.steps import read_tree

RELEASE = Path(__file__).with_name("v1_0_0")


@pytest.fixture
def ansible(core, tmp_path):
    return AnsibleInSrv(core, shutil.copytree(RELEASE, tmp_path / "srv"))


@pytest.fixture
def machine(ansible):
    with serve_every_machine(ansible) as machine:
        yield machine


@pytest.fixture
def terraform_calls(ansible, tmp_path):
    """Puts Terraform on the PATH, and returns a function that lists the subcommands that it has been given."""
    log = tmp_path / "calls"
    write_program(tmp_path / "terraform", f'echo "$1" >> "{log}"; exec "{require("terraform")}" "$@"')
    ansible.env["PATH"] = f"{tmp_path}:{ansible.bin}:/usr/bin:/bin"
    return lambda: log.read_text().split()


@pytest.fixture
def pins(ansible, machine):
    return pin_to(machine, ansible)


def test_an_inventory_file_keeps_its_hosts_groups_and_variables(ansible):
    shutil.copy(ESTATE, ansible.folder)
    released = json.loads((RELEASE / "estate.json").read_text())

    run = ansible.inventory("estate.yml")

    assert run.hosts.keys() == released["hosts"].keys()
    for host, variables in released["hosts"].items():
        assert {name: run.hosts[host].get(name) for name in variables} == variables
    assert {group: sorted(run.groups.get(group, [])) for group in released["groups"]} == released["groups"]


def test_a_pinned_host_key_still_refuses_another(ansible, machine):
    run = ansible.run("ansible", "all", "-i", "shop/terraform.yml", "-e@login.yml", "-mraw", "-atrue", check=False)
    reports = re.findall(r"(\S+) \| UNREACHABLE! => \{[^}]*HOST IDENTIFICATION HAS CHANGED", run.stdout)
    assert sorted(reports) == ["web-0", "web-1"], run.output


def test_a_playbook_repeats_nothing_that_the_release_did(ansible, pins, terraform_calls):
    pinned = pins.read_text()
    # With other content, only the marker says that the folder became /srv/www and does not belong inside it.
    ansible.write("shop/files/site/index.html", "New")

    run = ansible.playbook("shop/site.yml", "-e@login.yml", inventory="shop/terraform.yml")

    # The release did not run this playbook for web-1.
    assert changed_tasks(run) == {"web-1": ["remote_exec", "loop", "file", "local_exec"], "localhost": ["folder"]}
    assert run.result("remote_exec", "web-1")["stdout_lines"] == ["hello"]
    assert run.result("local_exec", "web-1")["stdout_lines"] == ["web-1"]
    assert run.result("read")["msg"] == ["hello", [], "hello", ["web-0", "web-1"]]
    assert read_tree(ansible.folder / "www") == {"index.html": "New"}
    assert pins.read_text() == pinned
    # The digest in .terraform shows that the backend's options are those of the last init.
    assert ("plan" in terraform_calls(), "init" in terraform_calls()) == (True, False)


def test_an_unfinished_deploy_is_finished(ansible, pins, terraform_calls):
    def configured_hosts():
        run = ansible.playbook("handoff.terraform.deploy", "-e@login.yml", inventory="shop/terraform.yml")
        return [line["host"] for line in run.results if line["task"] == "Configure a new machine"]

    assert configured_hosts() == ["web-1"]
    assert configured_hosts() == []
    assert "init" not in terraform_calls()


def test_a_converted_playbook_says_to_convert_again_and_the_new_one_provisions_only_the_new_machine(ansible, machine):
    project = ansible.folder / "converted"
    variables = {"var_port": machine.port, "var_user": machine.user, "var_key_file": str(machine.key)}

    def provision(*arguments, **options):
        arguments = ("-e", json.dumps(variables), *arguments)
        return ansible.playbook("converted/provision.yml", *arguments, inventory="converted/terraform.yml", **options)

    # This is what the release wrote for try(["a"][0], "shop").
    call = "{{ ['a'] | handoff.terraform.function('get', 0) | default('shop') }}"
    run = provision("-e", json.dumps({"local_shop": call}), check=False)
    assert (run.code, "convert the project again" in run.output, changed_tasks(run)) == (2, True, {})

    assert handoff_terraform("convert", project, "--force").code == 0
    provision("-e", "handoff_adopt=true", "--limit", "all,!web-1")
    assert list(changed_tasks(provision())) == ["web-1"]
    assert (machine.home / "i-web1.conf").read_text() == "SHOP 10.0.1.6"
    assert (machine.home / "provisioned").read_text() == "i-web1\n"
    assert ((project / "noted").read_text(), (project / "announced").exists()) == ("i-web1\n", False)
