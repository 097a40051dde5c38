"""Applying through HCP Terraform: the real client, against a stand-in for the server."""

import json
from contextlib import contextmanager

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from support.certificates import make_certificate
from support.converge import changes, run_apply
from support.hcp import TOKEN
from support.hcp_runs import HcpWithRuns
from support.rehearsal import Rehearsal
from support.terraform import Terraform
from support.web import serve_web

MAIN = """\
variable "release" { default = 1 }
resource "terraform_data" "node" {
  triggers_replace = var.release
  provisioner "local-exec" { command = var.release == 3 ? "exit 3" : "true" }
}
output "release" { value = var.release }
"""
NODE = "terraform_data.node"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("certificate"))


@contextmanager
def remote_project(folder, certificate, backend, program="terraform", **workspace):
    server = HcpWithRuns(folder / "server", program)
    server.add_remote("shop", **workspace)
    with serve_web(server, certificate) as url:
        project = Terraform(folder / "shop", program, env={"SSL_CERT_FILE": str(certificate.file)})
        host = url.removeprefix("https://")
        block = {"hostname": host, "organization": "acme", "token": TOKEN, "workspaces": {"name": "shop"}}
        settings = {"cloud": block} if backend == "cloud" else {"backend": {"remote": block}}
        (project.folder / "backend.tf.json").write_text(json.dumps({"terraform": settings}))
        (project.folder / "main.tf").write_text(MAIN)
        yield project, server


@pytest.mark.parametrize("json_logs", [False, True], ids=["logs in words", "logs in JSON"])
def test_a_saved_run_is_applied_and_an_empty_one_is_not(tmp_path, certificate, json_logs):
    with remote_project(tmp_path, certificate, "cloud", json_logs=json_logs) as (project, server):
        first, again = run_apply(project), run_apply(project)
        failed = run_apply(project, variables={"release": 3})

    assert (changes(first), first["outputs"]["release"]["value"]) == ({"created": [NODE]}, 1)
    assert f"{NODE}: Creating..." in first["progress"]
    assert (again["changed"], again["outputs"]["release"]["value"]) == (False, 1)
    assert (failed["failed"], failed["changed"], changes(failed)) == (True, True, {"destroyed": [NODE]})
    assert "exit status 3" in failed["msg"]
    assert [run.status for run in server.runs] == ["applied", "planned_and_finished", "errored"]


@pytest.mark.parametrize(
    ("backend", "program", "workspace"),
    [("remote", "terraform", {}), ("remote", "tofu", {}), ("cloud", "terraform", {"vcs-repo": {"identifier": "a/b"}})],
    ids=["remote backend", "remote backend in OpenTofu", "VCS connection"],
)
def test_a_workspace_that_cannot_save_plans_is_checked_but_not_applied(
    tmp_path, certificate, backend, program, workspace
):
    with remote_project(tmp_path, certificate, backend, program, **workspace) as (project, server):
        checked = run_apply(project, check=True)
        with pytest.raises(HandoffError, match="cannot save a plan, so an apply could differ"):
            run_apply(project)

    assert (checked["changed"], changes(checked), checked["outputs"]) == (True, {"created": [NODE]}, {})
    assert server.states == {}


def test_a_deployment_with_nothing_to_change_succeeds_and_an_approved_run_is_applied(fleet, certificate, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate.file))
    with remote_project(fleet.root, certificate, "cloud") as (_, server):
        fleet.lay_out(project_path="../shop", record=str(fleet.outside / "records"))
        assert [Rehearsal(fleet).complete().plan["changed"] for _ in range(2)] == [True, False]
        Rehearsal(fleet, applies=False, handoff_save_plan=fleet.outside / "plan", release=2)
        Rehearsal(fleet, handoff_plan_file=fleet.outside / "plan").complete()
    assert [run.status for run in server.runs] == ["applied", "planned_and_finished", "applied"]
