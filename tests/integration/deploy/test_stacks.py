"""An inventory with several projects, workspaces or Terragrunt units."""

import os

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from support.fleet import VARIABLES, machine, part
from support.programs import require
from support.rehearsal import LAUNCH, Rehearsal

DESTROY = {"handoff_destroy": True, "handoff_confirm_destroy": True}
OUTPUT = 'output "image" { value = terraform_data.db.output.tags.image }\n'


@pytest.fixture
def stacks(fleet):
    """The project `app` takes its image from an output of `base`."""
    fleet.lay_out(sources=[{"name": name, "project_path": f"../{name}"} for name in ("base", "app")])
    state = fleet.outside / "base.tfstate"
    reading = f'data "terraform_remote_state" "base" {{\n backend = "local"\n config = {{ path = "{state}" }}\n}}\n'
    fleet.declare(machine("db") + OUTPUT, "base")
    fleet.declare(
        reading + machine("app", "count = var.n", image="data.terraform_remote_state.base.outputs.image"), "app"
    )
    return fleet


def test_projects_are_deployed_in_order_and_destroyed_in_reverse(stacks):
    first = stacks.run(handoff_per_source={"base": {"variables": {"image": "v7"}}, "app": {"variables": {"n": 1}}})
    assert "app: not planned, since it needs the outputs of base." in first.result("Show the plan")["msg"][-1]
    journal = stacks.journal()
    assert (journal[:2], sorted(journal[2:])) == (
        ["create db v7", "create app-0 v7"],
        ["settle app-0 v7", "settle db v7"],
    )
    stacks.run(playbook="destroy", handoff_confirm_destroy=True, handoff_destroy_tasks="drain.yml")
    journal = stacks.journal()
    assert (sorted(journal[:2]), journal[2:]) == (
        ["drain app-0 v7", "drain db v7"],
        ["destroy app-0 v7", "destroy db v7"],
    )


def test_an_approved_plan_does_not_cover_a_stack_that_had_no_inputs(stacks, tmp_path):
    plan = tmp_path / "plans"
    Rehearsal(stacks, applies=False, handoff_save_plan=plan, n=1)
    with pytest.raises(HandoffError, match="app was not applied, since its inputs did not exist"):
        Rehearsal(stacks.other_runner(), handoff_plan_file=plan).complete()
    assert stacks.journal() == ["create db v1"]
    Rehearsal(stacks, applies=False, handoff_save_plan=plan, n=1)
    assert Rehearsal(stacks, handoff_plan_file=plan).complete().created == ["app-0"]


def test_new_inputs_never_replace_a_machine_that_no_play_has_prepared(stacks):
    Rehearsal(stacks, n=2).complete()
    stacks.journal()
    with pytest.raises(HandoffError, match=r"changed its inputs, and app would now replace terraform_data\.app\[0\]"):
        Rehearsal(stacks, [1], image="v2", n=2).complete()
    assert stacks.journal() == ["destroy db v1", "create db v2"]
    assert [batch for batch, _ in Rehearsal(stacks, [1], image="v2", n=2).complete().turns] == [["app-0"], ["app-1"]]


def test_a_retry_does_not_apply_an_approved_plan_with_outdated_inputs(stacks, tmp_path):
    plan = tmp_path / "plans"
    Rehearsal(stacks, n=1).complete()
    Rehearsal(stacks, applies=False, handoff_save_plan=plan, image="v2", n=2)
    Rehearsal(stacks, handoff_plan_file=plan, handoff_sources="base").complete()
    with pytest.raises(HandoffError, match=r"changed its inputs, and app would now .*That was not approved"):
        Rehearsal(stacks, handoff_plan_file=plan).complete()


def test_handoff_sources_picks_some(stacks):
    with pytest.raises(HandoffError, match=r"handoff_sources names 'bsae'.*'base'"):
        Rehearsal(stacks, handoff_sources=["bsae"])
    assert Rehearsal(stacks, handoff_sources="base").complete().created == ["db"]


def test_each_workspace_has_its_own_variables(fleet):
    fleet.lay_out(workspace=["stage", "prod"])
    fleet.ansible.write("terraform/main.tf", VARIABLES + machine("web", label="${terraform.workspace}"))
    own = {"terraform/prod": {"variables": {"image": "v1"}}}
    Rehearsal(fleet, applies=False, image="v2")
    assert not list(fleet.root.glob("terraform/terraform.tfstate.d/*"))
    Rehearsal(fleet, image="v2", handoff_per_source=own).complete()
    assert fleet.journal() == ["create stage v2", "create prod v1"]


def test_terragrunt_units_follow_their_dependencies(fleet, monkeypatch):
    fleet.lay_out(sources=[{"project_path": f"../live/{name}"} for name in ("app", "base")], terragrunt=True)
    monkeypatch.setenv("PATH", str(require("terragrunt").parent), prepend=os.pathsep)
    backend = 'terraform {\n backend "local" {}\n}\n'
    needs = 'dependency "base" { config_path = "../base" }\ninputs = { image = dependency.base.outputs.image }\n'
    for name, resources, inputs in (
        ("base", machine("db") + OUTPUT, 'inputs = { image = "v7" }'),
        ("app", machine("app"), needs),
    ):
        state = f'remote_state {{\n backend = "local"\n config = {{ path = "{fleet.outside}/{name}.tfstate" }}\n}}\n'
        fleet.ansible.write(f"modules/{name}/main.tf", backend + VARIABLES + resources)
        fleet.ansible.write(
            f"live/{name}/terragrunt.hcl", f'terraform {{ source = "../../modules/{name}" }}\n{state}{inputs}'
        )
    assert Rehearsal(fleet).complete().created == ["db", "app"]
    assert Rehearsal(fleet, [1], handoff_sources="app", handoff_replace="terraform_data.app").complete().turns == [
        (["app"], {"app"})
    ]
    Rehearsal(fleet, **DESTROY).complete()
    assert [line.removesuffix(" v7") for line in fleet.journal()] == [
        *("create db", "create app"),
        *("destroy app", "create app"),
        *("destroy app", "destroy db"),
    ]


@pytest.fixture
def networked(fleet):
    """The machines of `app` are in a subnet of `base`, and take their number and their size from it."""
    fleet.lay_out(sources=[{"name": name, "project_path": f"../{name}"} for name in ("base", "app")])
    values = "{ subnet = terraform_data.subnet.id, n = var.n, size = var.size }"
    fleet.declare(part("subnet", "var.image", replaced=True) + f'output "all" {{ value = {values} }}\n', "base")
    state, given = fleet.outside / "base.tfstate", "data.terraform_remote_state.base.outputs.all"
    reading = f'data "terraform_remote_state" "base" {{\n backend = "local"\n config = {{ path = "{state}" }}\n}}\n'
    app = machine("app", f"count = {given}.n", image='"v1"').replace("var.size", f"{given}.size")
    fleet.declare(reading + app.replace("input = {", f"input = {{ subnet = {given}.subnet,"), "app")
    Rehearsal(fleet, n=2).complete()
    fleet.journal()
    return fleet


def test_an_earlier_stack_cannot_pull_anything_from_under_a_later_one(networked):
    with pytest.raises(HandoffError, match=r"subnet of base would be replaced while terraform_data\.app\[0\] of app"):
        Rehearsal(networked, [1], image="v2", n=2)

    both = {"pattern": ["tf_replacing", "tf_updating"], "size": "large", "n": 2}
    with pytest.raises(HandoffError, match=r"changed its inputs, and app would now update terraform_data\.app\[0\]"):
        Rehearsal(networked, [1], **both).complete()
    assert [batch for batch, _ in Rehearsal(networked, [1], **both).complete().turns] == [["app-0"], ["app-1"]]


def test_a_stack_that_waited_for_a_new_output_changes_no_machine_outside_its_batch(networked):
    base, app = (networked.root / name / "main.tf" for name in ("base", "app"))
    settings = {"pattern": ["tf_replacing", "tf_updating"], "n": 2}
    base.write_text(base.read_text() + 'output "size" { value = "large" }\n')
    # The stack app has no change yet, and so no plan that would list its resources.
    with pytest.raises(HandoffError, match=r"'terraform_data\.membre', which matches nothing"):
        Rehearsal(networked, [1], **settings, handoff_hold=["terraform_data.membre"])
    app.write_text(app.read_text().replace("outputs.all.size", "outputs.size"))
    with pytest.raises(HandoffError, match=r"app could be planned only now, and would update terraform_data\.app\[0\]"):
        Rehearsal(networked, [1], **settings).complete()


def test_reverting_a_value_of_an_earlier_stack_drains_no_machine_of_a_later_one(networked):
    Rehearsal(networked, n=0, handoff_sources="base").complete()
    assert networked.run(n=2).result("Make the plan")["doomed"] == ["app-0", "app-1"]
    assert (networked.journal(), networked.phases("app")) == ([], {})


def test_the_machines_of_a_stack_that_waited_are_not_made_behind_the_play_that_launches(stacks):
    with pytest.raises(HandoffError, match=r"app would now create terraform_data\.app\[0\], which the play on tf_cr"):
        Rehearsal(stacks, [1], **LAUNCH, n=1).complete()
    assert [batch for batch, _ in Rehearsal(stacks, [1], **LAUNCH, n=1).complete().turns] == [["app-0"]]
