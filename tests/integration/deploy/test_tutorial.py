"""The example shop, its pipeline and its tutorial, with real servers behind HAProxy."""

import os
import re
import shutil

import pytest
import yaml

from support.environment import ROOT
from support.lost_requests import DEPLOY, PLAIN, Trials
from support.sshd import write_program
from support.tutorial import assert_shows, follow, shop_with_lab


@pytest.fixture
def shop(tmp_path, core):
    with shop_with_lab(tmp_path, core) as shop:
        yield shop


def assert_only_a_plain_apply_loses(counts):
    (plain, _), *ours = counts.values()
    assert plain > 0
    assert [(failed, sent > 50) for failed, sent in ours] == [(0, True)] * len(ours), counts


def test_one_machine_loses_no_request_to_a_bad_image_or_a_new_one(shop):
    trials = Trials(shop, machines=1)
    shop.shell("./lab up && terraform -chdir=terraform init")
    trials.plain_apply("v1")
    assert "The deployment is unfinished.\n" in trials.bad_image(serving="v1")
    output = trials.new_image("v2")
    assert_only_a_plain_apply_loses(trials.counts)

    assert "[WARNING]" not in output
    assert output.endswith("\nDeployed. Resources: 2 replaced.\n")
    # The example hides skipped tasks, and so Ansible would print each heading after the task's progress.
    paragraphs = [one.splitlines() for one in output.split("\n\n")]
    assert [(lines[0].rstrip(" *"), lines[1].partition(":")[0]) for lines in paragraphs if "ing..." in str(lines)] == [
        ("Terraform, between plays:", "terraform_data.web_handoff_failed[0]"),
        ("TASK [handoff.terraform.launch : Launch the batch]", "terraform_data.web[0]"),
        ("TASK [handoff.terraform.switch : Give the batch its traffic]", "terraform_data.attachment[0]"),
        ("TASK [handoff.terraform.retire : Retire any old machines]", "terraform_data.attachment_handoff_old[0]"),
    ]


def test_the_pipeline_plans_in_one_clone_and_deploys_in_another(shop, tmp_path):
    shop.env["TF_VAR_machines"] = "1"
    shop.shell("./lab up")
    jobs = yaml.safe_load((shop.root / ".github/workflows/deploy.yml").read_text())["jobs"]
    plan, deploy = ("\n".join(step.get("run", "") for step in job["steps"]) for job in jobs.values())
    (tmp_path / "bin").mkdir()
    write_program(tmp_path / "bin/gh", f'cat "$5" > {tmp_path}/comment-on-$3')

    path = os.pathsep.join([str(tmp_path / "bin"), shop.env["PATH"]])
    shop.shell(plan, GITHUB_STEP_SUMMARY=str(tmp_path / "summary.md"), NUMBER="7", PATH=path)
    assert "- batch 1: `web-0` (made)" in (tmp_path / "comment-on-7").read_text()
    assert (tmp_path / "summary.md").read_text() == (tmp_path / "comment-on-7").read_text()
    assert not (tmp_path / "shop-lab/terraform.tfstate").exists()

    second = shop.clone("second")
    shutil.copy(shop.root / jobs["plan"]["steps"][-1]["with"]["path"], second.root)
    second.shell(deploy)
    assert shop.pages() == ["The shop, on web-0 from the image v1"]

    assert "[WARNING]" not in second.shell(f"{DEPLOY} --tags config")
    assert second.shell(f"{DEPLOY} --tags config --limit web-0").count("[WARNING]") == 1


@pytest.mark.slow
@pytest.mark.parametrize("machines", [1, 3])
def test_no_kind_of_deployment_loses_a_request(shop, machines):
    counts = Trials(shop, machines).run_all()
    assert next(iter(counts)) == PLAIN
    assert_only_a_plain_apply_loses(counts)


@pytest.mark.slow
def test_the_tutorial_and_the_picture_in_the_readme(shop):
    said = []
    assert_only_a_plain_apply_loses(follow(shop, said.append))
    (picture,) = re.findall(r"\$ ansible-playbook site.yml\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    assert_shows("\n".join(said), picture)
