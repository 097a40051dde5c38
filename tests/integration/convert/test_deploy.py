"""How the converter's deploy.yml stops, and what it refuses. test_projects.py compares it with Terraform."""

import re

import pytest

from support.command import handoff_terraform
from support.steps import write_tree
from support.terraform import Terraform

pytestmark = pytest.mark.slow

PROJECT = """
variable "size" { default = 1 }
resource "terraform_data" "node" {
  count = var.size
  provisioner "local-exec" {
    command = "echo ${count.index} >> log"
  }
  provisioner "local-exec" {
    command = "test ${count.index} = 0 -o -f mended"
  }
}
resource "terraform_data" "attachment" {
  input = terraform_data.node[0].id
}
resource "terraform_data" "other" {
  provisioner "local-exec" {
    command = "true"
  }
}
"""


@pytest.fixture(params=["terraform"])
def terraform(tmp_path, request):
    terraform = Terraform(tmp_path / "project", request.param)
    write_tree(terraform.folder, {"main.tf": PROJECT, "prod.tfvars": "size = 2\n"})
    assert handoff_terraform("convert", terraform.folder, "--var-file", terraform.folder / "prod.tfvars").code == 0
    write_tree(terraform.folder, {"main.tf": re.sub(r"(?ms)^  provisioner .*?^  }\n", "", PROJECT)})
    edit(terraform.folder / "terraform.yml", "group_by", "missing_state: empty\ngroup_by")
    return terraform


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def deploy(ansible, terraform, *arguments, **options):
    folder, binary = terraform.folder, f"handoff_binary_path={terraform.binary}"
    options |= {"inventory": folder / "terraform.yml", "env": terraform.env}
    return ansible.playbook(folder / "deploy.yml", *arguments, "-e", binary, **options)


@pytest.mark.parametrize("terraform", ["tofu"], indirect=True)
def test_a_failed_step_holds_back_what_depends_on_it_and_the_next_run_goes_on_at_that_step(ansible, terraform):
    run = deploy(ansible, terraform, check=False)
    assert (run.code, "attachment" in terraform.run("state", "list").stdout) == (2, False)
    (terraform.folder / "mended").touch()
    deploy(ansible, terraform)
    assert sorted((terraform.folder / "log").read_text().split()) == ["0", "1"]
    terraform.run("plan", "-detailed-exitcode", "-var-file=prod.tfvars")


def test_an_approved_plan_is_deployed_and_provision_yml_after_it_repeats_nothing(ansible, terraform):
    (terraform.folder / "mended").touch()
    deploy(ansible, terraform, "-e", "handoff_plan_only=true handoff_save_plan=plan")
    assert not (terraform.folder / "log").exists()
    deploy(ansible, terraform, terraform.folder / "provision.yml", "-e", "handoff_plan_file=plan")
    assert sorted((terraform.folder / "log").read_text().split()) == ["0", "1"]
    terraform.run("plan", "-detailed-exitcode", "-var-file=prod.tfvars")


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("terraform.yml", "  - terraform_data.other\n", "", "`instances` lacks terraform_data.other"),
        ("main.tf", '"other" {', '"other" {\ninput = terraform_data.attachment.id', "does not make it later"),
        ("group_vars/all.yml", "handoff_wait: false", "handoff_serial: 1", "takes no handoff_serial"),
        ("group_vars/all.yml", "handoff_wait: false", "handoff_adopt: true", "Adopt with provision.yml"),
        ("group_vars/all.yml", "handoff_wait: false", "var_size: 2", "var_size reaches only the steps"),
    ],
    ids=["unlisted", "order", "serial", "adopt", "variable"],
)
def test_what_would_skip_steps_or_lose_the_order_is_refused_before_any_change(
    ansible, terraform, file, old, new, message
):
    edit(terraform.folder / file, old, new)
    run = deploy(ansible, terraform, check=False)
    assert (run.code, message in run.output, (terraform.folder / "terraform.tfstate").exists()) == (2, True, False)
