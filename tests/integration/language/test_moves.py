"""A plan says where each resource moves to, and so is the reference for `moved` blocks."""

import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._configuration.modules import Configuration
from ansible_collections.handoff.terraform.plugins.plugin_utils._configuration.moves import after_moves, read_moves
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.show import read_show
from support.sources import write
from support.terraform import Terraform

TWO, KEYS = "count = 2", 'for_each = toset(["a", "b.c"])'


def data(**repetitions):
    return "".join(f'resource "terraform_data" "{name}" {{\n{repeat}\n}}\n' for name, repeat in repetitions.items())


def calls(**repetitions):
    return "".join(f'module "{name}" {{\nsource = "./child"\n{repeat}\n}}\n' for name, repeat in repetitions.items())


def moved(*moves):
    pairs = (move.replace("@", "terraform_data.").split(" > ") for move in moves)
    return "".join(f"moved {{\nfrom = {old}\nto = {new}\n}}\n" for old, new in pairs)


BEFORE = {
    "main.tf": data(first="", many=TWO, listed=TWO, single="", keyed=KEYS, blocked="", taken="", outer="", json="")
    + calls(renamed=KEYS, plain="", emptied=""),
    "child/main.tf": data(inner="", other=""),
}
AFTER = {
    "main.tf": data(third="", all=TWO, listed=KEYS, single=KEYS, keyed="", taken="", of_json=KEYS)
    + calls(called=KEYS, plain=KEYS, rest="")
    + moved("@second > @third", "@first > @second", "@many > @all", "@blocked > @taken")
    + moved(
        '@listed[0] > @listed["a"]', '@listed[1] > @listed["b.c"]', '@single > @single["a"]', '@keyed["a"] > @keyed'
    )
    + moved("module.renamed > module.called", 'module.plain > module.plain["a"]')
    + moved('@outer > module.plain["b.c"].@other', "module.emptied > module.rest"),
    "moves.tf.json": {"moved": [{"from": "terraform_data.json", "to": 'terraform_data.of_json["b.c"]'}]},
    "child/main.tf": data(inside="", other="") + moved("@inner > @inside"),
}


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_resources_move_where_the_plan_has_them(program, tmp_path):
    project = Terraform(tmp_path, program)
    write(tmp_path, BEFORE)
    project.init()
    project.apply()
    resources = read_show(json.loads(project.run("show", "-json").stdout)).resources
    write(tmp_path, AFTER)
    project.init()
    project.run("plan", "-no-color", "-out=plan")
    changes = json.loads(project.run("show", "-json", "plan").stdout)["resource_changes"]
    planned = {change["previous_address"]: change["address"] for change in changes if "previous_address" in change}

    ours = zip(resources, after_moves(resources, read_moves(Configuration(tmp_path).root)), strict=True)
    assert {old.address: new.address for old, new in ours if old.address != new.address} == planned
    assert len(planned) > 12
