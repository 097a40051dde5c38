"""The apply module when things go wrong: nothing is lost, nothing is built twice, and no secret is shown."""

import json
import os
import re
import resource
import signal
import stat
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.state_server import StateServer
from support.terraform import Terraform
from support.web import serve_web

PROGRAMS = ["terraform", "tofu"]

SLOW = """\
variable "password" {}
resource "terraform_data" "quick" {}
resource "terraform_data" "slow" {
  depends_on = [terraform_data.quick]
  provisioner "local-exec" { command = "echo under way; exec sleep 60" }
}
"""


def apply(name, project, **arguments):
    arguments = {"binary_path": str(project.binary), **arguments}
    return {"name": name, "handoff.terraform.apply": arguments, "ignore_errors": True}


@contextmanager
def started(ansible, task, *, largest_file=None):
    """Start a playbook in a process group of its own, as a terminal or a CI runner does."""

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if largest_file:
            resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    playbook = ansible.write("playbook.yml", [{"hosts": "localhost", "gather_facts": False, "tasks": [task]}])
    with subprocess.Popen(
        [ansible.bin / "ansible-playbook", playbook],
        env={**os.environ, **ansible.env},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=prepare,
    ) as process:
        yield process


def follow(advice):
    """Run the shell line with which a message ends."""
    subprocess.run(re.search(r"(?m)(\(umask|cd /).*$", advice)[0], shell=True, check=True, capture_output=True)


@pytest.fixture
def temporary(ansible):
    # The newest Ansible makes a socket in there, whose path must be short.
    with tempfile.TemporaryDirectory() as folder:
        ansible.env["TMPDIR"] = folder
        yield Path(folder)


@pytest.fixture
def server(ansible):
    with serve_web(server := StateServer()) as url:
        backend = dict.fromkeys(("address", "lock_address", "unlock_address"), url)
        ansible.write("backend.tf.json", json.dumps({"terraform": {"backend": {"http": backend}}}))
        ansible.write("main.tf", 'resource "terraform_data" "a" {}\n')
        yield server


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_state_that_fits_in_no_file_is_saved_in_parts_and_stops_a_rerun(ansible, temporary, program):
    project = Terraform(ansible.folder, program)
    big = 'resource "terraform_data" "big" { input = format("%0200000d", 1) }\n'
    ansible.write("main.tf", big + 'output "long" { value = 12345678901234567890.5 }\n')

    with started(ansible, apply("first", project), largest_file=100_000) as process:
        output = process.stdout.read()

    parts = list(ansible.folder.glob("errored-*.part*"))
    assert f"its only whole copy was saved. The state is in {len(parts)} parts" in output
    assert {stat.S_IMODE(part.stat().st_mode) for part in parts} == {0o600}
    assert "0" * 100 not in output
    refusal = ansible.tasks([apply("second", project)]).result("second")["msg"]
    assert "would create the same resources again" in refusal
    (ansible.folder / "terraform.tfstate").unlink()
    follow(refusal)
    assert not list(ansible.folder.glob("errored*"))
    assert "No changes." in project.run("plan").stdout


@pytest.mark.parametrize("program", PROGRAMS)
def test_an_errored_state_and_a_held_lock_each_come_with_a_line_that_mends_them(ansible, server, program):
    project = Terraform(ansible.folder, program)
    server.is_full = True
    run = ansible.tasks([apply("first", project), apply("second", project)])
    assert "Done before that: created terraform_data.a." in run.result("first")["msg"]
    assert f"state push {ansible.folder}/errored.tfstate" in run.result("first")["msg"]
    assert "Nothing was changed" in run.result("second")["msg"]
    server.is_full = False
    follow(run.result("second")["msg"])

    server.lock = {"ID": "0a-1b", "Who": "ci@runner", "Created": "2020-01-02T03:04:05Z"}
    unlock = {"name": "unlock", "raw": "yes yes | ({{ locked.msg.partition('free it with: ')[2] }})"}
    run = ansible.tasks([apply("locked", project) | {"register": "locked"}, unlock, apply("last", project)])
    assert "The lock is held by ci@runner since 2020-01-02 03:04:05." in run.result("locked")["msg"]
    assert "force-unlock 0a-1b" in run.result("locked")["msg"]
    assert (run.result("last")["changed"], run.result("last").get("msg")) == (False, None)


def interrupt(ansible, temporary, project, send, number):
    ansible.write("main.tf", SLOW)
    with started(ansible, apply("slow", project, variables={"password": "s3cret"})) as process:
        assert any("(local-exec): under way" in line for line in process.stdout)
        send(process.pid, number)
        assert process.wait(50) != 0
        deadline = time.monotonic() + (0 if number == signal.SIGINT else 50)
        while list(temporary.glob("handoff-*")) and time.monotonic() < deadline:
            time.sleep(0.05)
    assert not list(temporary.glob("handoff-*"))
    assert not (ansible.folder / ".terraform.tfstate.lock.info").exists()
    assert "terraform_data.quick" in project.run("state", "list").stdout


@pytest.mark.every_core
def test_an_interrupt_waits_for_the_state_to_be_saved(ansible, temporary):
    interrupt(ansible, temporary, Terraform(ansible.folder), os.killpg, signal.SIGINT)


@pytest.mark.parametrize(
    ("program", "send", "number"),
    [("terraform", os.kill, signal.SIGKILL), ("tofu", os.killpg, signal.SIGKILL), ("tofu", os.killpg, signal.SIGTERM)],
    ids=["kill the main process", "kill all", "terminate all"],
)
def test_terraform_saves_and_unlocks_after_ansible_is_gone(ansible, temporary, program, send, number):
    interrupt(ansible, temporary, Terraform(ansible.folder, program), send, number)


@pytest.mark.parametrize("program", PROGRAMS)
def test_known_secrets_are_masked_in_a_failing_provisioner(ansible, program):
    project = Terraform(ansible.folder, program)
    ansible.write("secret.auto.tfvars", 'from_file = "file-s3cret"\n')
    ansible.write(
        "main.tf",
        """\
variable "given" { sensitive = true }
variable "from_file" { sensitive = true }
variable "from_env" { sensitive = true }
variable "db_password" {}
resource "terraform_data" "made" {}
resource "terraform_data" "derived" {
  count = 1
  provisioner "local-exec" { command = "echo ${strrev(var.given)}; exit 3" }
}
resource "terraform_data" "marked" { input = { made = sensitive("late-${terraform_data.made.id}") } }
resource "terraform_data" "unmarked" {
  provisioner "local-exec" { command = "echo ${var.given}" }
  provisioner "local-exec" {
    command = nonsensitive(join(" ", [
      "echo", var.given, var.from_file, var.from_env, var.db_password, terraform_data.marked.input.made, "; exit 4",
    ]))
  }
}
""",
    )
    variables = {"given": "given-s3cret", "db_password": "named-s3cret"}

    run = ansible.tasks([apply("fail", project, variables=variables)], "-vvv", env={"TF_VAR_from_env": "env-s3cret"})

    assert "derived[0]: local-exec provisioner error: exit status 3. The command and" in run.result("fail")["msg"]
    assert "echo *** *** *** *** *** ; exit 4" in run.result("fail")["msg"]
    assert not re.search("s3cret|terc3s", run.output + json.dumps(run.results))
