"""A plan that is recognised without `show` must have the changes that `show` prints, and no other may be recognised."""

import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.events import Events
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.known_changes import KnownChanges
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.secrets import marked_secrets
from support.converge import opened
from support.terraform import Terraform

MAIN = """
variable "image" { default = "v1" }
variable "unused" { default = "" }
data "terraform_remote_state" "other" {
  backend = "local"
  config  = { path = "other.tfstate" }
}
resource "terraform_data" "base" { input = data.terraform_remote_state.other.outputs.size }
resource "terraform_data" "web" {
  count            = 2
  triggers_replace = var.image
  input            = { base = terraform_data.base.id, key = sensitive("hush-1234"), note = file("note") }
}
output "ids" { value = terraform_data.web[*].id }
"""
WEB, OLD = "terraform_data.web[0]", "terraform_data.old[0]"

pytestmark = pytest.mark.parametrize("program", ["terraform", "tofu"])


def write_other_state(project, **outputs):
    typed = {name: {"value": value, "type": "string"} for name, value in ({"size": "small"} | outputs).items()}
    state = {"version": 4, "terraform_version": "1.0.0", "serial": 1, "lineage": "other", "outputs": typed}
    (project.folder / "other.tfstate").write_text(json.dumps(state))


@pytest.fixture
def project(tmp_path, program):
    project = Terraform(tmp_path, program)
    (tmp_path / "main.tf").write_text(MAIN)
    (tmp_path / "note").write_text("first")
    write_other_state(project)
    project.apply()
    return project


@pytest.fixture
def plan_again(project):
    """Return a function that plans one target. It gives the document that is recognised, and the one that is shown."""
    with opened(project, variables={"image": "v2"}) as ours:
        known = KnownChanges(ours.plan(ours.private_file("whole"), Events()))

        def plan(target, **options):
            shown = ours.plan(ours.private_file("part"), events := Events(), targets=[target], **options)
            return known.recognise(shown.path, events.planned_changes()), shown.document

        yield plan


def essence(document):
    keys = ("actions", "before", "after", "after_unknown", "before_sensitive", "after_sensitive", "replace_paths")
    return {one["address"]: [one["change"].get(key) or None for key in keys] for one in document["resource_changes"]}


def test_a_batch_and_both_halves_of_a_launch_are_recognised(project, plan_again):
    recognised, shown = plan_again("terraform_data.web")
    assert recognised["resource_changes"] == shown["resource_changes"]

    documents = [plan_again(WEB)]
    project.run("state", "mv", WEB, OLD)
    documents += [plan_again(WEB), plan_again(OLD)]

    for recognised, shown in documents:
        assert essence(recognised) == essence(shown)
        assert marked_secrets(recognised) >= marked_secrets(shown) >= {"hush-1234"}
    actions = [essence(shown)[address][0] for (_, shown), address in zip(documents, (WEB, WEB, OLD), strict=True)]
    assert actions == [["delete", "create"], ["create"], ["delete"]]


def test_nothing_is_recognised_if_anything_is_new(project, plan_again):
    assert plan_again(WEB, variables={"unused": "new"})[0] is None
    assert plan_again(WEB, replace=["terraform_data.base"])[0] is None

    write_other_state(project, token="rotated")
    assert plan_again(WEB)[0] is None
    write_other_state(project)
    assert plan_again(WEB)[0]

    (project.folder / "note").write_text("second")
    assert plan_again(WEB)[0] is None
    project.run("state", "mv", WEB, OLD)
    assert plan_again(WEB)[0] is None


def test_nothing_is_recognised_once_the_state_has_a_new_secret(project, plan_again):
    (project.folder / "more.tf").write_text('resource "terraform_data" "more" { input = sensitive("hush-5678") }')
    project.apply("-target=terraform_data.more")
    recognised, shown = plan_again(WEB)
    assert (recognised, "hush-5678" in marked_secrets(shown)) == (None, True)


def test_a_deposed_object_is_not_taken_for_the_old_half_of_its_replacement(project, plan_again):
    path = project.folder / "terraform.tfstate"
    state = json.loads(path.read_text())
    (web,) = (resource for resource in state["resources"] if resource["name"] == "web")
    web["instances"][0]["deposed"] = "00000001"
    path.write_text(json.dumps(state))

    recognised, shown = plan_again(WEB)
    assert (recognised, any("deposed" in one for one in shown["resource_changes"])) == (None, True)
