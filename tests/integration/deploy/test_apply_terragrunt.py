"""Applying a Terragrunt unit, which has its source, its state and its inputs only through real Terragrunt."""

import os
import shutil

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from support.converge import changes, opened, run_apply
from support.programs import require
from support.terraform import Terraform, require_provider

MODULE = """\
terraform {
  backend "local" {}
}
variable "name" {}
resource "terraform_data" "node" { input = var.name }
output "name" { value = var.name }
"""
UNIT = """\
terraform {
  source = "../../module"
  before_hook "chatty" {
    commands = ["plan", "show", "apply", "output"]
    execute  = ["echo", "{not JSON"]
  }
}
remote_state {
  backend = "local"
  config  = { path = "${get_terragrunt_dir()}/stored.tfstate" }
}
"""
NETWORK = 'inputs = { name = "net" }\n'
APP = """\
dependency "network" {
  config_path = "../network"
  %s
}
inputs = { name = "app on ${dependency.network.outputs.name}" }
"""
NODE = "terraform_data.node"


@pytest.fixture
def unit(tmp_path):
    (tmp_path / "module").mkdir()
    (tmp_path / "module/main.tf").write_text(MODULE)
    path = os.pathsep.join([str(require("terragrunt").parent), os.environ["PATH"]])

    def make(name, text, program="terraform"):
        project = Terraform(tmp_path / "live" / name, program, env={"PATH": path})
        (project.folder / "terragrunt.hcl").write_text(UNIT + text)
        return project

    return make


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_a_unit_is_built_and_destroyed_in_its_own_state(unit, tmp_path, program):
    network = unit("network", NETWORK, program)

    first, again = run_apply(network), run_apply(network)
    assert (changes(first), again["changed"]) == ({"created": [NODE]}, False)
    assert first["outputs"]["name"]["value"] == again["outputs"]["name"]["value"] == "net"
    assert {path.name for path in tmp_path.rglob("*.tfstate") if "terraform_data" in path.read_text()} == {
        "stored.tfstate"
    }
    assert changes(run_apply(network, state="absent")) == {"destroyed": [NODE]}


def test_mock_outputs_are_planned_on_but_never_applied(unit):
    network, bare = unit("network", NETWORK), unit("bare", APP % "")
    app = unit("app", APP % 'mock_outputs = { name = "mock" }')

    with pytest.raises(HandoffError, match=f"needs the outputs of {network.folder}, and there are none"):
        run_apply(bare)
    checked = run_apply(app, check=True)
    with pytest.raises(HandoffError, match="The plan was made on mock_outputs"):
        run_apply(app)

    assert changes(checked) == {"created": [NODE]}
    assert checked["warnings"] == [f"The plan was made on the mock_outputs of {network.folder}."]
    with opened(app) as project:
        assert project.dependencies() == [network.folder]
    run_apply(network)
    assert run_apply(app)["outputs"]["name"]["value"] == "app on net"


def test_a_unit_that_terragrunt_skips_is_no_success(unit):
    skipped = unit("network", NETWORK + 'exclude {\n  if = true\n  no_run = true\n  actions = ["all"]\n}\n')
    with pytest.raises(HandoffError, match="Terraform never ran"):
        run_apply(skipped)


def test_terraform_alone_is_never_run_in_a_unit(unit):
    network = unit("network", NETWORK)
    network.env["PATH"] = str(network.folder)
    with pytest.raises(HandoffError, match="terragrunt is not on the controller's PATH"):
        run_apply(network)


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_a_unit_takes_early_and_ephemeral_variables_and_moves_an_object(unit, tmp_path, program):
    require_provider("null")
    const = "const = true" if program == "terraform" else ""
    (tmp_path / "module/part").mkdir()
    (tmp_path / "module/part/main.tf").write_text(
        'terraform {\n  required_providers {\n null = { source = "registry.terraform.io/hashicorp/null" }\n}\n}\n'
    )
    (tmp_path / "module/more.tf").write_text(
        f'variable "part" {{ {const} }}\nmodule "part" {{ source = var.part }}\nvariable "key" {{ ephemeral = true }}\n'
    )
    network = unit("network", 'inputs = { name = "net", key = "s3cret" }\n', program)
    variables = {"part": "./part"}

    run_apply(network, check=True, plan_file="saved", variables=variables)
    shutil.rmtree(network.folder / ".terragrunt-cache")
    assert changes(run_apply(network, plan_file="saved")) == {"created": [NODE]}
    backups = list(tmp_path.rglob("*.backup"))
    with opened(network, variables=variables) as project:
        project.move(NODE, "terraform_data.aside")

    assert '"aside"' in (network.folder / "stored.tfstate").read_text()
    assert list(tmp_path.rglob("*.backup")) == backups
