"""What an operator reads. test_tutorial.py looks at a whole deployment."""

import pytest

from support.fleet import CREATES_FIRST, launching, machine, site


@pytest.mark.every_core
def test_the_plan_stands_under_its_task_when_skipped_tasks_are_hidden(fleet):
    fleet.lay_out(machine("web", more=CREATES_FIRST), site(launching())).build()
    fleet.ansible.env["ANSIBLE_DISPLAY_SKIPPED_HOSTS"] = "false"
    run = fleet.run(image="v2", handoff_plan_only=True)
    (paragraph,) = (one.splitlines() for one in run.stdout.split("\n\n") if "Show the plan]" in one)
    assert (paragraph[1], paragraph[-1]) == ("terraform: 1 to replace", "ok: [localhost]")
    assert "[WARNING]" not in run.stderr
