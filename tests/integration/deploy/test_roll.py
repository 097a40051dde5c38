"""Rolling replacement in the user's own playbook, when all goes well. test_roll_stops.py has the rest."""

import pytest

from support.fleet import WEB, part, rolled, site

ATTACHED = (
    WEB
    + part("attach", "terraform_data.web[count.index].id", "count = var.n", replaced=True)
    + part("dns", "terraform_data.web[*].id")
    + 'output "ids" { value = terraform_data.web[*].id }\n'
)


def without_settling(journal):
    return [line for line in journal if not line.startswith("settle")]


@pytest.mark.every_core
def test_each_batch_is_drained_replaced_and_checked_before_the_next(fleet):
    fleet.lay_out(ATTACHED, site({"serial": [1, "70%"]})).build(n=4)
    run = fleet.run(image="v2", n=3)
    journal = fleet.journal()

    assert run.result("Make the plan")["batches"] == [["web-0"], ["web-1", "web-2"]]
    assert journal[:5] == rolled("web-0")
    assert sorted(journal[5:15]) == sorted(rolled("web-1") + rolled("web-2"))
    assert journal[15:17] == ["drain web-3 v1", "destroy web-3 v1"]
    assert sorted(journal[17:]) == [f"settle web-{n} v2" for n in range(3)]
    applied = [(line["result"]["replaced"]) for line in run.results if line["task"] == "Replace the batch"]
    assert applied == [["web-0"], ["web-1", "web-2"], ["web-1", "web-2"]]
    assert fleet.is_settled(image="v2", n=3)
    assert run.result("Apply the plan")["outputs"]["ids"]["value"] == fleet.terraform.outputs()["ids"]
