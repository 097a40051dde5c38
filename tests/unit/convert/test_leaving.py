"""Destroy-time steps that a run would pass over."""

from types import SimpleNamespace

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._provisioning.leaving import check_none_is_overlooked
from support.steps import write_tree


def check(root, files):
    write_tree(root, {"terraform/main.tf": "", **files})
    plan = {"destroying": ["null_resource.a"], "replaced": []}
    state = SimpleNamespace(resources=[SimpleNamespace(address="null_resource.a", tainted=False)])
    source = SimpleNamespace(folder=root / "terraform")
    stack = SimpleNamespace(source=source, folder=source.folder, state=state, own_part=lambda _: plan)
    check_none_is_overlooked([stack], plan)


@pytest.mark.parametrize("output", ["terraform", ".", "ansible"])
def test_steps_in_the_repository_are_not_passed_over(tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(HandoffError, match="handoff_deprovision is not set"):
        check(tmp_path, {f"{output}/tasks/deprovision/null_resource.a.yml": ""})


def test_the_steps_of_another_project_are_no_obstacle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check(tmp_path, {"other/main.tf": "", "other/tasks/deprovision/null_resource.a.yml": ""})
