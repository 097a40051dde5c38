"""`handoff-terraform status` and `forget`. test_pipelines.py has them beside a deployment that runs."""

import json
import shutil
from pathlib import Path

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy import status_report
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.life import Phase
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.model import Step
from support.command import in_clone, on_core
from support.fleet import CREATES_FIRST, machine
from support.rehearsal import LAUNCH, Rehearsal
from support.released import AnsibleInSrv

LAUNCHED = machine("web", "count = var.n", more=CREATES_FIRST)


def machines(run):
    return {one["host"]: one["phase"] for source in run.json["sources"] for one in source["machines"]}


def stop_roll(fleet, **variables):
    """Leave a roll in which web-0 has failed its check."""
    rehearsal = Rehearsal(fleet, [1], image="v2", **variables)
    with pytest.raises(HandoffError, match="The roll has stopped"):
        rehearsal.roll(failing=["web-0"])
    rehearsal.end()


def test_every_phase_has_advice():
    assert status_report._ADVICE.keys() == set(Phase) - {Phase.SETTLED}


@pytest.mark.every_core
def test_a_project_with_no_state_is_settled_and_nothing_is_written(fleet):
    fleet.lay_out(missing_state="error", hosts_from_outputs=["servers"])
    run = in_clone(fleet, "status", "--json")
    source = {"name": "terraform", "lease": None, "machines": [], "history": []}
    assert (run.code, run.stderr, run.json) == (0, "", {"version": 1, "sources": [source]})
    assert not list(fleet.outside.glob("*.tfstate*"))


def test_a_file_that_cannot_be_read_beside_one_that_can_is_an_error(fleet):
    fleet.lay_out().ansible.configure("inventory/second.yml", project_pth="../second")
    run = in_clone(fleet, "status")
    assert (run.code, run.stdout, "project_pth" in run.output) == (1, "", True)


def test_a_stopped_roll_is_shown_and_a_machine_is_forgotten(fleet):
    stop_roll(fleet.lay_out().build(n=12), n=12)
    other = fleet.other_runner()
    other.configure(binary_path="/nowhere/terraform")
    stored = (fleet.outside / "terraform.tfstate.handoff").read_bytes()
    run = in_clone(other, "status")
    assert run.code == 3
    lines = run.stdout.splitlines()
    assert lines[:3] == [
        "terraform: unfinished",
        f"  Record: {fleet.outside}/terraform.tfstate.handoff",
        "  unconfigured (1): web-0",
    ]
    assert lines[4] == f"  waiting (11): {', '.join(f'web-{n}' for n in range(1, 11))} and 1 more"
    assert ("Mend what failed" in lines[3], "  failed      12 changes planned, by " in lines[-1]) == (True, True)

    for name, words in (("web-O", "Did you mean"), ("all", "is a group")):
        run = in_clone(other, "forget", name)
        assert (run.code, words in run.stderr) == (1, True), run.output
    assert (fleet.outside / "terraform.tfstate.handoff").read_bytes() == stored

    run = in_clone(other, "forget", "web-0")
    assert (run.code, run.stdout) == (0, "terraform_data.web[0] was unconfigured, and now counts as settled.\n")
    (source,) = in_clone(other, "status", "--json").json["sources"]
    assert source["machines"][0] == {"host": "web-1", "address": "terraform_data.web[1]", "phase": "waiting"}
    assert (source["lease"], [one["result"] for one in source["history"]]) == (None, ["failed"])
    assert Rehearsal(fleet, [1], image="v2", n=12).batches()[0] == ["web-1"]


@pytest.mark.slow
def test_the_progress_path_is_followed_and_a_machine_that_is_gone_keeps_its_name(fleet):
    kept = fleet.outside / "kept"
    stop_roll(fleet.lay_out().build(n=1), n=1, handoff_progress_path=kept)
    fleet.terraform.run("destroy", "-auto-approve")
    fleet.ansible.write("group_vars/all.yml", {"handoff_progress_path": "{{ playbook_dir }}/../kept"})
    assert machines(in_clone(fleet, "status", "--json")) == {"web-0": "unconfigured"}

    fleet.ansible.write("group_vars/all.yml", {})
    assert in_clone(fleet, "forget", "web-0", "-e", f"handoff_progress_path={kept}").code == 0
    run = in_clone(fleet, "status", "-e", f"handoff_progress_path={kept}")
    assert (run.code, run.stdout.splitlines()[0], "Last deployments" in run.stdout) == (0, "terraform: settled", True)


@pytest.mark.slow
def test_a_machine_is_not_forgotten_while_its_old_one_is_set_aside(fleet):
    rehearsal = Rehearsal(fleet.lay_out(LAUNCHED).build(n=1), [1], image="v2", n=1, **LAUNCH)
    (batch,) = rehearsal.batches()
    rehearsal.open(batch)
    rehearsal.take(Step.CHANGE, batch)
    rehearsal.end()
    run = in_clone(fleet, "forget", "terraform_data.web[0]")
    assert (run.code, "set aside, as terraform_data.web_handoff_old[0]." in run.stderr) == (1, True), run.output
    record = fleet.outside / "terraform.tfstate.handoff"
    stored = record.read_text()
    assert (fleet.phases(), json.loads(stored)["lease"]) == ({"web[0]": "unconfigured"}, None)

    record.unlink()
    run = in_clone(fleet, "status")
    assert (run.code, "web_handoff_old[0] set aside, and the record does not say why" in run.output) == (3, True)

    record.write_text(stored)
    stop_roll(fleet, n=1, **LAUNCH)
    assert "was failed" in in_clone(fleet, "forget", "web-0").stdout
    Rehearsal(fleet, [1], n=1, **LAUNCH).complete()
    assert (list(fleet.objects()), fleet.is_settled(n=1)) == (["web[0]"], True)


@pytest.mark.slow
def test_an_address_of_two_sources_is_forgotten_in_the_one_that_is_chosen(fleet):
    fleet.lay_out(machine("web"), sources=[{"project_path": "../terraform"}, {"project_path": "../second"}])
    fleet.declare(machine("web", label="other"), "second")
    rehearsal = Rehearsal(fleet, [1], **LAUNCH)
    rehearsal.batches()
    rehearsal.end()
    run = in_clone(fleet, "forget", "terraform_data.web")
    assert (run.code, "each of terraform, second" in run.stderr) == (1, True), run.output
    assert in_clone(fleet, "forget", "terraform_data.web", "-e", "handoff_sources=second").code == 0
    assert (fleet.phases(), fleet.phases("second")) == ({"web": "waiting"}, {})


@pytest.mark.slow
def test_a_progress_file_of_release_1_1_0_is_shown_and_taken_over_by_forget(core, tmp_path):
    ansible = AnsibleInSrv(core, shutil.copytree(Path(__file__).parents[1] / "release/v1_1_0", tmp_path / "srv"))

    def command(*arguments):
        _, *words = on_core(ansible, *arguments, "-i", "stopped/terraform.yml")
        return ansible.run("python", *words, check=False)

    assert machines(command("status", "--json")) == {"web-0": "passed", "web-1": "unconfigured"}
    assert "Progress of an earlier release" in command("status").stdout
    assert command("forget", "web-1").code == 0
    run = command("status")
    assert ("passed (1): web-0" in run.stdout, "web-1" in run.stdout, "earlier" in run.stdout) == (True, False, False)
