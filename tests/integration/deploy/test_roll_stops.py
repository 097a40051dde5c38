"""A roll that fails or is interrupted stops, and the same command goes on from there."""

import signal

import pytest

from support.fleet import WEB, machine, part, rolled, site

ONE_BY_ONE = site({"serial": 1})
PLAN = "../approved.tfplan"
TRIGGERED = "lifecycle { replace_triggered_by = [terraform_data.release] }"


def rest(journal):
    """The journal without the last play, which takes the new hosts in no fixed order."""
    return [line for line in journal if not line.startswith("settle")]


def settled(journal):
    return sorted(line.split()[1] for line in journal if line.startswith("settle"))


def checked_again(name):
    return [f"drain {name} v2", f"web {name} v2", f"check {name} v2"]


@pytest.mark.every_core
def test_one_sick_host_stops_the_roll_and_comes_first_until_it_passes(fleet):
    fleet.lay_out(WEB, site({"serial": [1, 2]})).build(n=4)
    stopped = fleet.run(image="v2", n=4, fail_at=["check web-2 v2"])
    assert stopped.code == 2
    assert "New: web-0, web-1. Sick: web-2. Old, and untouched: web-3." in stopped.output
    assert [line for line in fleet.journal() if "web-3" in line] == []

    again = fleet.run(image="v2", n=4, fail_at=["check web-2 v2"])
    assert (again.code, fleet.journal()) == (2, ["drain web-2 v2", "web web-2 v2", "FAILED check web-2 v2"])
    assert "Sick: web-2. Old, and untouched: web-3." in again.output

    fleet.run(image="v2", n=4)
    journal = fleet.journal()
    assert rest(journal) == checked_again("web-2") + rolled("web-3")
    assert settled(journal) == ["web-0", "web-1", "web-2", "web-3"]
    assert fleet.phases() == {}


def test_going_back_is_the_same_command_with_the_old_value(fleet):
    fleet.lay_out(WEB, ONE_BY_ONE).build()
    fleet.run(image="v2", fail_at=["web web-1 v2"])
    fleet.journal()
    fleet.run(image="v1")
    assert rest(fleet.journal()) == rolled("web-1", "v2", "v1") + rolled("web-0", "v2", "v1")
    assert fleet.is_settled()


def test_a_failed_drain_or_apply_leaves_the_other_machines_alone(fleet):
    fleet.lay_out(WEB, ONE_BY_ONE).build(n=2)
    assert fleet.run(image="v2", n=2, fail_at=["drain web-0 v1"]).code == 2
    assert fleet.journal() == ["FAILED drain web-0 v1"]

    failed = fleet.run(image="v2", n=2, fail_at=["create web-0 v2"])
    assert fleet.journal() == ["drain web-0 v1", "destroy web-0 v1", "FAILED create web-0 v2"]
    assert "New: none. Sick: web-0. Old, and untouched: web-1." in failed.output

    fleet.run(image="v2", n=2)
    assert rest(fleet.journal()) == ["drain web-0 v2", *rolled("web-0")[2:], *rolled("web-1")]


def test_max_fail_percentage_lets_the_roll_go_on_but_not_succeed(fleet):
    fleet.lay_out(WEB, site({"serial": 2, "max_fail_percentage": 50})).build()
    run = fleet.run(image="v2", fail_at=["check web-0 v2"])
    journal = fleet.journal()
    assert (run.code, rest(journal)[-5:], settled(journal)) == (2, rolled("web-2"), ["web-1", "web-2"])
    assert "These new machines are not configured, since they failed or --limit left them out: web-0." in run.output


@pytest.mark.parametrize(
    ("at", "number", "then", "approved"),
    [
        ("drain web-1 v1", signal.SIGINT, rolled("web-1"), True),
        ("create web-1 v2", signal.SIGKILL, ["drain web-1 v2", *rolled("web-1")[2:]], True),
        ("create web-1 v2", signal.SIGKILL, ["drain web-1 v2", *rolled("web-1")[2:]], False),
        ("check web-1 v2", signal.SIGKILL, checked_again("web-1"), False),
    ],
    ids=["Ctrl-C in the drain", "killed in an approved apply", "killed in the apply", "killed in the check"],
)
def test_another_runner_does_the_rest_of_an_interrupted_roll_and_only_the_rest(fleet, at, number, then, approved):
    web = machine("web", "count = 3", replace_on='"never"', more=TRIGGERED)
    fleet.lay_out(web + part("release", "var.image"), ONE_BY_ONE).build()
    settings = {"image": "v2"}
    if approved:
        fleet.run(playbook="plan", handoff_save_plan=PLAN, **settings)
        settings = {"handoff_plan_file": PLAN}
    fleet.interrupt(at, number, **settings)
    assert fleet.journal()[:5] == rolled("web-0")

    fleet.other_runner().run(**settings)
    journal = fleet.journal()
    assert (rest(journal), settled(journal)) == (then + rolled("web-2"), ["web-0", "web-1", "web-2"])
    assert fleet.is_settled(image="v2")
