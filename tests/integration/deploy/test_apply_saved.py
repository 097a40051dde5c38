"""Plan files that Terraform or OpenTofu saved without us: what they tell, and which are refused."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.events import Events
from support.converge import opened, run_apply
from support.terraform import Terraform

PROGRAMS = ["terraform", "tofu"]
NODES = """\
resource "terraform_data" "a" { count = 2 }
resource "terraform_data" "b" {}
resource "terraform_data" "none" { count = 0 }
"""
ENCRYPTION = """\
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = "correct horse battery staple"
      iterations = 200000
    }
    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
    plan { method = method.aes_gcm.method }
  }
}
resource "terraform_data" "off" {
  lifecycle { enabled = false }
}
"""
EPHEMERAL = """\
variable "token" { ephemeral = true }
variable "optional" {
  ephemeral = true
  default   = "default"
}
variable "size" {}
output "size" { value = var.size }
"""
A, B = "terraform_data.a[0]", "terraform_data.b"


def project_of(folder, program, text):
    project = Terraform(folder, program)
    (folder / "main.tf").write_text(text)
    return project


def shown(project, *arguments):
    project.run("plan", "-out=saved", *arguments)
    with opened(project) as ours:
        plan = ours.show(project.folder / "saved")
    assert plan.unknown_parts == []
    return plan.is_targeted, plan.targets, plan.excludes


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_plan_tells_its_targets(tmp_path, program):
    project = project_of(tmp_path, program, NODES)
    assert shown(project) == (False, [], [])
    assert shown(project, f"-target={A}", f"-target={B}") == (True, [A, B], [])
    if program == "tofu":
        assert shown(project, f"-exclude={B}") == (True, [], [B])


def test_an_encrypted_plan_is_targeted_if_it_leaves_something_out(tmp_path):
    project = project_of(tmp_path, "tofu", NODES + ENCRYPTION)
    assert [shown(project, *arguments)[0] for arguments in ([], [f"-exclude={B}"])] == [False, True]
    project.apply("-target=terraform_data.a")
    assert [shown(project, "-destroy", *arguments)[0] for arguments in ([], [f"-target={A}"])] == [False, True]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_plan_that_ended_with_an_error_is_refused(tmp_path, program):
    check = 'lifecycle {\n precondition {\n condition = terraform_data.b.input == 1\n error_message = "No."\n}\n}'
    project = project_of(tmp_path, program, f'{NODES}resource "terraform_data" "c" {{\n{check}\n}}\n')
    project.run("plan", "-out=saved", check=False)
    with pytest.raises(HandoffError, match="planning ended with an error"):
        run_apply(project, plan_file="saved")


@pytest.mark.parametrize(("program", "needed"), [("terraform", "var.optional"), ("tofu", "var.token")])
def test_an_ephemeral_variable_must_be_given_again(tmp_path, program, needed):
    project = project_of(tmp_path, program, EPHEMERAL)
    project.run("plan", "-out=saved", "-var=token=1", "-var=optional=1", "-var=size=3")
    with pytest.raises(HandoffError, match=f"needs a value for {needed}.* Give it in variables, or as TF_VAR_"):
        run_apply(project, plan_file="saved")

    (tmp_path / "ci.auto.tfvars").write_text("optional = 2\n")
    with opened(project, variables={"token": "2"}) as ours:
        plan = ours.show(tmp_path / "saved", own_variables=True)
        ours.check_can_apply(plan)
        assert plan.overrides == {"size": "3"}
        later = ours.plan(ours.private_file("later"), Events(), variables=plan.overrides)
        ours.apply(later, Events())
    assert project.outputs() == {"size": "3"}


def test_terraform_takes_no_ephemeral_variable_that_the_plan_lacked(tmp_path):
    project = project_of(tmp_path, "terraform", EPHEMERAL)
    project.run("plan", "-out=saved", "-var=token=1", "-var=size=3")
    project.env["TF_CLI_ARGS_apply"] = "-var token=2"
    with pytest.raises(HandoffError, match=r"was made without the ephemeral var\.optional"):
        run_apply(project, plan_file="saved", variables={"optional": "2"})
    assert run_apply(project, plan_file="saved")["outputs"]["size"]["value"] == "3"


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_removed_block_is_reported_as_forgotten(tmp_path, program):
    project = project_of(tmp_path, program, 'resource "terraform_data" "b" {}\n')
    project.apply()
    (tmp_path / "main.tf").write_text(f"removed {{\n  from = {B}\n  lifecycle {{ destroy = false }}\n}}\n")
    result = run_apply(project, check_destroy=True)
    assert (result["changed"], result["forgotten"], result["destroyed"]) == (True, [B], [])
