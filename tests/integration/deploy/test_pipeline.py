"""The two-job pipeline as teams have it: a real provider, its committed lock file, and a fresh clone for each job."""

import shutil

import pytest

from support.fleet import WEB, replaced
from support.terraform import require_provider

PROVIDER = """
terraform {
  required_providers {
    null = { source = "registry.terraform.io/hashicorp/null" }
  }
}
resource "null_resource" "release" { triggers = { image = var.image } }
"""


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_each_job_starts_from_a_fresh_clone_with_a_lock_file(fleet):
    require_provider("null")
    fleet.lay_out(WEB + PROVIDER).build(n=1)
    shutil.rmtree(fleet.terraform.folder / ".terraform")
    locked = (fleet.terraform.folder / ".terraform.lock.hcl").read_text()
    planner, deployer = fleet.other_runner("planner"), fleet.other_runner("deployer")
    plan = fleet.outside / "artifacts/shop.tfplan"

    planner.run(playbook="plan", handoff_save_plan=plan, n=1, image="v2")
    assert fleet.journal() == []
    deployer.run(playbook="deploy", handoff_plan_file=plan, handoff_destroy_tasks="drain.yml")

    assert fleet.journal() == replaced("web-0")
    assert (deployer.terraform.folder / ".terraform.lock.hcl").read_text() == locked
    assert deployer.is_settled(n=1, image="v2")
