"""What release 1.1.0 stored, under this version. See v1_1_0/README.md."""

import json
import re
import shutil
from pathlib import Path

import pytest

from support.programs import CONDA, missing, require
from support.released import AnsibleInSrv, changed_tasks, pin_to, serve_every_machine

RELEASE = Path(__file__).with_name("v1_1_0")
STOPPED_ROLLS = {
    "stopped": {"handoff_variables": {"image": "two"}},
    "replacing": {
        "handoff_replace": [f"terraform_data.web[{index}]" for index in range(3)],
        "handoff_progress_path": "/srv/replacing/progress",
    },
    "approved_stopped": {"handoff_plan_file": "/srv/approved_stopped/shop.tfplan"},
}
"""Each project whose roll has stopped, and the variables of the command that began it."""
APPROVED = {"handoff_plan_file": "/srv/approved/shop.tfplan"}


@pytest.fixture
def ansible(core, tmp_path):
    ansible = AnsibleInSrv(core, shutil.copytree(RELEASE, tmp_path / "srv"))
    ansible.env["PATH"] = f"{ansible.bin}:{require('terraform').parent}:/usr/bin:/bin"
    return ansible


@pytest.fixture
def machine(ansible):
    with serve_every_machine(ansible) as machine:
        yield machine


@pytest.fixture
def pins(ansible, machine):
    return pin_to(machine, ansible)


def read_state(folder):
    return json.loads((folder / "terraform.tfstate").read_text())


def replaced(ansible, project):
    """Return the names of the machines that are not those that the release left."""

    def ids(root):
        instances = read_state(root / project)["resources"][0]["instances"]
        return {f"web-{one['index_key']}": one["attributes"]["id"] for one in instances}

    before, after = ids(RELEASE), ids(ansible.folder)
    assert before.keys() == after.keys()
    return sorted(name for name in before if before[name] != after[name])


def deploy(ansible, project, variables, **options):
    if "handoff_plan_file" in variables:
        version = read_state(RELEASE / project)["terraform_version"]
        if ansible.run(require("terraform"), "version", "-json").json["terraform_version"] != version:
            missing(f"Terraform {version}, which alone opens the stored plans,", CONDA)
    arguments = ["-e@login.yml", "-e", json.dumps(variables)]
    return ansible.playbook("site.yml", *arguments, inventory=f"{project}/terraform.yml", **options)


def hosts_of(task, run):
    return [line["host"] for line in run.results if line["task"] == task]


def steps_of_the_roll(run):
    return [f"{line['task']} {line['host']}" for line in run.results if line["task"] in ("drain", "check")]


def assert_nothing_is_planned(ansible, project, image):
    ansible.run(require("terraform"), f"-chdir={project}", "plan", "-detailed-exitcode", f"-var=image={image}")


@pytest.mark.parametrize(
    ("project", "image"),
    [("stopped", "two"), ("replacing", "one"), pytest.param("approved_stopped", "two", marks=pytest.mark.slow)],
)
def test_a_stopped_roll_goes_on_with_the_sick_machine_and_repeats_no_replacement(ansible, pins, project, image):
    run = deploy(ansible, project, STOPPED_ROLLS[project])

    assert steps_of_the_roll(run) == ["drain web-1", "check web-1", "drain web-2", "check web-2"]
    assert replaced(ansible, project) == ["web-2"]
    # The release stopped before the play on tf_created, so the machines that it made are still due.
    assert sorted(hosts_of("configure", run)) == ["web-0", "web-1", "web-2"]
    assert_nothing_is_planned(ansible, project, image)


@pytest.mark.slow
def test_a_stopped_roll_waits_for_its_sick_machine_and_is_over_once_it_has_gone_on(ansible, pins):
    variables = STOPPED_ROLLS["stopped"]
    sick = deploy(ansible, "stopped", variables | {"broken": "web-1"}, check=False)
    assert (bool(sick.code), steps_of_the_roll(sick)) == (True, ["drain web-1", "check web-1"])
    assert replaced(ansible, "stopped") == []

    deploy(ansible, "stopped", variables)
    again = deploy(ansible, "stopped", variables)
    assert (steps_of_the_roll(again), hosts_of("configure", again), replaced(ansible, "stopped")) == ([], [], ["web-2"])


def test_an_approved_plan_deploys(ansible, pins):
    run = deploy(ansible, "approved", APPROVED)

    assert steps_of_the_roll(run) == [f"{task} web-{index}" for index in range(3) for task in ("drain", "check")]
    assert replaced(ansible, "approved") == ["web-0", "web-1", "web-2"]
    assert_nothing_is_planned(ansible, "approved", "two")


@pytest.mark.slow
def test_the_note_in_an_approved_plan_says_which_state_it_is_for(ansible, pins):
    run = deploy(ansible, "replacing", APPROVED, check=False)

    assert (bool(run.code), "another state (terraform.tfstate, workspace default)" in run.output) == (True, True)
    assert (steps_of_the_roll(run), replaced(ansible, "replacing")) == ([], [])


def test_steps_are_not_run_again(ansible, pins):
    arguments = ["-e@login.yml", "--limit", "web-0,web-1,localhost"]
    run = ansible.playbook("steps.yml", *arguments, inventory="approved/terraform.yml")

    # The release did not run this playbook for web-1.
    assert changed_tasks(run) == {"web-1": ["remote_exec", "file", "local_exec"]}


def test_a_changed_host_key_is_refused(ansible, machine):
    run = ansible.run("ansible", "all", "-i", "stopped/terraform.yml", "-e@login.yml", "-mraw", "-atrue", check=False)

    reports = re.findall(r"(\S+) \| UNREACHABLE! => \{[^}]*HOST IDENTIFICATION HAS CHANGED", run.stdout)
    assert sorted(reports) == ["web-0", "web-1", "web-2"], run.output
    assert "Accepted" not in machine.log.read_text()


@pytest.mark.parametrize(
    "lost",
    [["ansible_home", "machine/home/.local"], pytest.param(["converted/provisioned"], marks=pytest.mark.slow)],
    ids=["by provisioned/ alone", "by the markers alone"],
)
def test_a_converted_playbook_provisions_only_the_new_instance(ansible, machine, lost):
    for folder in lost:
        shutil.rmtree(ansible.folder / folder)
    variables = {"var_port": machine.port, "var_user": machine.user, "var_key_file": str(machine.key)}

    ansible.playbook("converted/provision.yml", "-e", json.dumps(variables), inventory="converted/terraform.yml")

    assert (machine.home / "provisioned").read_text() == "web-1\n"
    assert (ansible.folder / "converted/noted").read_text() == "web-1\n"
