"""Marked secrets in a state, a backend's configuration and variables. Every plugin runs at -vvvv, failing runs too."""

import json

import pytest

from support.programs import free_port
from support.sshd import serve_sshd
from support.states import ec2, marked, resource, state_of
from support.steps import run_steps, statuses, step
from support.terraform import Terraform
from support.web import Reply, serve_web

MAIN = """
variable "word" { sensitive = true }
variable "size" { default = 1 }
resource "terraform_data" "it" {
  triggers_replace = var.word
  lifecycle {
    precondition {
      condition     = var.size > 0
      error_message = "Too small."
    }
  }
}
output "word" {
  value     = var.word
  sensitive = true
}
"""


def state():
    tags = {"Role": "web", "Key": "marked-tag"}
    machine = ec2(
        "web", private_ip="127.0.0.1", tags=tags, tags_all=tags, user_data="marked-data", record=marked(["tags", "Key"])
    )
    document = state_of(machine, resource("random_password", "db", result="marked-result"), url="https://example.com")
    document["outputs"]["word"] = {"value": "marked-output", "sensitive": True}
    return json.dumps(document).encode()


@pytest.fixture
def backend():
    replies = {"/state": Reply(200, state()), "/cut": Reply(200, state()[:-9]), "/denied": Reply(401, b"marked-login")}
    with serve_web(lambda request: replies[request.path]) as url:
        yield lambda path: {"address": f"{url}/{path}", "username": "deploy", "password": "marked-login"}


@pytest.mark.every_core
def test_the_inventory(ansible, backend):
    wrong = {"strict": True, "compose": {"broken": "tags.Absent + user_dat"}}
    for path, more in [("state", {}), ("state", wrong), ("cut", {}), ("denied", {})]:
        options = {"backend_type": "http", "backend_config": backend(path), "attributes": "all", **more}
        run = ansible.inventory(ansible.configure(**options, passphrase="marked-phrase"), "-vvvv", check=False)
        assert (run.code == 0, "marked" in run.output) == (path == "state" and not more, False), run.output


@pytest.mark.every_core
def test_the_lookups_and_modules(ansible, backend, tmp_path):
    def show(lookup, arguments, path="state"):
        source = f"backend_type='http', backend_config=backends.{path}"
        return {"debug": {"msg": f"{{{{ lookup('handoff.terraform.{lookup}', {arguments}{source}) }}}}"}}

    terraform = Terraform(tmp_path / "project")
    ansible.write("project/main.tf", MAIN)
    project = {"project_path": "project", "binary_path": str(terraform.binary)}
    keys = f"region='us-east-1', access_key='a', secret_key=word, endpoint_url='http://127.0.0.1:{free_port()}', "
    good = {
        "outputs": show("output", ""),
        "resources": show("resource", "'aws_instance.web', 'random_password.db', "),
        "file": step(
            "file", {"diff": False}, content="{{ word }}", destination="secret", once="a", triggers="{{ word }}"
        ),
        "remote": step("remote_exec", {"environment": {"A": "{{ word }}"}}, inline="test $A = {{ word }}"),
        "local": step("local_exec", command='test "$A"', environment={"A": "{{ word }}"}),
        "wait": step("wait_for_machine"),
        "apply": step("apply", **project, variables={"word": "{{ word }}"}),
    }
    bad = {
        "no output": show("output", "'wrod', "),
        "denied": show("output", "", "denied"),
        "cut": show("resource", "'aws_instance.web', ", "cut"),
        "no attribute": show("resource", "'random_password.db', attribute='result.x', "),
        "ecs": show("ecs_desired_count", f"'api', {keys}"),
        "to_env": {"debug": {"msg": "{{ word | handoff.terraform.to_env }}"}},
        "function": {"debug": {"msg": "{{ word | handoff.terraform.function('tonumber') + 1 }}"}},
        "file fails": step("file", {"diff": False}, content="{{ word }}", destination="secret/below"),
        "remote fails": step("remote_exec", inline="test -z {{ word }}"),
        "local fails": step("local_exec", command="test -z {{ word }}", quiet=True),
        "apply fails": step("apply", **project, variables={"word": "{{ word }}", "size": 0}),
        "apply refuses": step("apply", **project, variables="{{ word }}"),
    }
    secrets = {"word": "marked-variable", "backends": {path: backend(path) for path in ("state", "cut", "denied")}}
    with serve_sshd(tmp_path / "machine") as machine:
        arguments = ["-vvvv", "--diff", "-e", f"@{ansible.write('vault.yml', secrets)}"]
        run = run_steps(ansible, machine, good | bad, *arguments, env=terraform.env)
    assert [name for name, status in statuses(run).items() if status == "failed"] == list(bad)
    assert [line for line in (run.stdout + run.stderr).splitlines() if "marked" in line] == []
