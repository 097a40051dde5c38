# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A `--limit` under which the role `plan` never runs."""

import pytest

from support.fleet import noting, site

SAID = "nothing is planned or applied"


@pytest.mark.every_core
def test_a_limit_without_localhost_warns_and_with_an_approved_plan_stops(fleet):
    configure = {"hosts": "terraform", "gather_facts": False, "tasks": [noting("web")]}
    fleet.lay_out(plays=[*site(), configure]).build()
    assert SAID in " ".join(fleet.run("--limit", "web-0", image="v2").stderr.split())
    assert fleet.journal() == ["web web-0 v1"]
    assert SAID in " ".join(fleet.refusal("--limit", "web-0", handoff_plan_file="approved.tfplan").split())


def test_a_run_that_starts_after_the_task_that_plans_says_so(fleet):
    fleet.lay_out().build()
    assert "Run all tasks of the role plan" in fleet.refusal("--start-at-task", "Show the plan*", image="v2")
