"""The tutorial and the example's pipeline, with real servers behind HAProxy."""

import re
import shutil

import yaml

from support.tutorial import Shop, follow, shop_with_lab


def test_only_a_plain_apply_drops_requests(tmp_path, core):
    with shop_with_lab(tmp_path, core) as shop:
        (plain, _), *ours = follow(shop).values()
    assert plain > 0
    assert [(failed, sent > 20) for failed, sent in ours] == [(0, True)] * 3


def test_the_pipeline_plans_in_one_clone_and_deploys_in_another(tmp_path, core):
    with shop_with_lab(tmp_path, core) as first:
        first.shell("./lab up")
        second = Shop(tmp_path, "second", core)
        jobs = yaml.safe_load((first.root / ".github/workflows/deploy.yml").read_text())["jobs"]
        plan, deploy = ("\n".join(step.get("run", "") for step in job["steps"]) for job in jobs.values())

        first.shell(plan, GITHUB_STEP_SUMMARY=str(tmp_path / "summary.md"))
        assert "3 to create" in (tmp_path / "summary.md").read_text()
        shutil.copy(first.root / jobs["plan"]["steps"][-1]["with"]["path"], second.root)
        second.shell(deploy)
        assert re.match(r"This is web-2 at 127\.", (tmp_path / "shop-lab/web-2/www/about.txt").read_text())
