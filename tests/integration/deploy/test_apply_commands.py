"""The commands around a plan: when `init` runs, which get variables and how, and `state mv`."""

import json
import shutil
import sys
import tempfile

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.backends.base import NeedsBinary, Settings
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.backends.binary import BinaryBackend
from support.converge import changes, opened, run_apply
from support.sshd import write_program
from support.state_server import StateServer
from support.terraform import Terraform
from support.web import serve_web

PROGRAMS = ["terraform", "tofu"]
OLD, NEW = "module.app.terraform_data.old", 'module.app.terraform_data.new["a b"]'
ENCRYPTION = """\
variable "passphrase" { sensitive = true }
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.method }
  }
}
"""
GIVEN = {"flavour": "./app"}


def with_variable_source(folder, program, more=""):
    """A project that cannot even be loaded without the variable `flavour`."""
    project = Terraform(folder, program)
    (folder / "app").mkdir()
    (folder / "app/main.tf").write_text('resource "terraform_data" "old" {}\n')
    const = "const = true" if program == "terraform" else ""
    (folder / "main.tf").write_text(
        f'variable "flavour" {{ {const} }}\nmodule "app" {{ source = var.flavour }}\n'
        f'output "one" {{ value = 1 }}\n{more}'
    )
    return project


def addresses(state):
    return [resource["name"] for resource in json.loads(state)["resources"]]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_variable_in_a_module_source_reaches_every_command(tmp_path, program):
    project = with_variable_source(tmp_path, program)
    assert changes(run_apply(project, check=True, workspace="blue", variables=GIVEN)) == {"created": [OLD]}
    assert not (tmp_path / "terraform.tfstate.d/blue").exists()

    run_apply(project, check=True, plan_file="saved", variables=GIVEN)
    shutil.rmtree(tmp_path / ".terraform")
    applied = run_apply(project, plan_file="saved", include_sensitive=True)
    assert (changes(applied), applied["outputs"]["one"]["value"]) == ({"created": [OLD]}, 1)


@pytest.mark.parametrize(("program", "more"), [("terraform", ""), ("tofu", ENCRYPTION)], ids=["plain", "encrypted"])
def test_a_move_leaves_no_copy_of_a_local_state(tmp_path, program, more):
    project = with_variable_source(tmp_path, program, more)
    variables = GIVEN | ({"passphrase": "correct horse battery staple"} if more else {})
    run_apply(project, workspace="blue", variables=variables)
    files = sorted(tmp_path.rglob("*"))

    with opened(project, workspace="blue") as ours:
        ours.adopt_variables(variables)
        ours.move(OLD, NEW)
        assert addresses(ours.pull_state()) == ["new"]
        with pytest.raises(HandoffError, match="Invalid source address"):
            ours.move(OLD, NEW)
    assert sorted(tmp_path.rglob("*")) == files


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_move_in_a_backend_minds_the_lock_from_a_fresh_clone(tmp_path, program):
    with serve_web(server := StateServer()) as url:
        project = with_variable_source(tmp_path, program)
        backend = dict.fromkeys(("address", "lock_address", "unlock_address"), url)
        (tmp_path / "backend.tf.json").write_text(json.dumps({"terraform": {"backend": {"http": backend}}}))
        run_apply(project, variables=GIVEN)
        shutil.rmtree(tmp_path / ".terraform")
        server.lock = {"ID": "0a-1b", "Who": "ci@runner"}

        with opened(project, "handoff_", variables=GIVEN) as ours:
            with pytest.raises(HandoffError, match=r"held by ci@runner.* set handoff_lock_timeout\."):
                ours.move(OLD, NEW)
            server.lock = None
            ours.move(OLD, NEW)
    assert (addresses(server.state), server.lock, list(tmp_path.rglob("*.backup"))) == (["new"], None, [])


def test_the_inventory_pulls_a_state_without_the_const_variables(tmp_path):
    with serve_web(StateServer()) as url:
        backend = f'terraform {{\n  backend "http" {{ address = "{url}" }}\n}}\n'
        project = with_variable_source(tmp_path, "terraform", backend)
        run_apply(project, variables=GIVEN)
        settings = Settings("http", {"address": url}, tmp_path, initialised=True)
        reader = BinaryBackend(settings, str(project.binary), NeedsBinary("For the test."))
        reader.connect()
        state = reader.read("default")
        reader.close()
    assert addresses(state) == ["old"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no files in memory")
@pytest.mark.parametrize("program", PROGRAMS)
def test_no_variable_argument_or_plan_is_ever_in_the_temporary_folder(tmp_path, program, monkeypatch):
    (temporary := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    project = Terraform(tmp_path / "project", program)
    (project.folder / "main.tf").write_text(
        'terraform {\n  backend "local" {}\n}\nvariable "key" {}\noutput "key" { value = var.key }\n'
    )
    # Like the wrapper of GitHub's setup-terraform, this one passes no descriptor on.
    run = f"import subprocess, sys; sys.exit(subprocess.call(['{project.binary}', *sys.argv[1:]]))"
    write_program(
        tmp_path / "wrapper",
        f'find "{temporary}" -type f -size +0 >> "{tmp_path}/seen"; exec "{sys.executable}" -c "{run}" "$@"',
    )
    options = {"variables": {"key": "s3cret"}, "backend_config": {"path": "other.tfstate"}}

    result = run_apply(project, binary_path=str(tmp_path / "wrapper"), **options)

    assert (result["outputs"]["key"]["value"], (project.folder / "other.tfstate").exists()) == ("s3cret", True)
    assert (tmp_path / "seen").read_text() == ""
