"""From a project folder to its state. Local backends with different paths stand for different states."""

import os
import subprocess

import pytest

from support.programs import require
from support.sources import Log, backend_block, labels, read, refusal, state, write
from support.terraform import Terraform

STATES = {f"{name}.tfstate": state(name) for name in ("terraform", "a", "b")}
A, B = (backend_block("local", {"path": f"{name}.tfstate"}) for name in "ab")


@pytest.mark.parametrize(
    ("files", "label"),
    [
        ({"main.tf": '# backend "s3" {}\n'}, "terraform"),
        ({"main.tf": A}, "a"),
        ({"main.tf": A.replace("\n", "\r\n").encode("utf-8-sig")}, "a"),
        ({"main.tf": A, "x_override.tf": B}, "b"),
        ({"main.tf": A, "main.tofu": B}, "b"),
        ({"main.tf": A, ".hidden.tf": B, "other.tf": "this is not parsed {"}, "a"),
        ({"cdk.tf.json": {"terraform": [{"backend": {"local": {"path": "b.tfstate", "//": "note"}}}]}}, "b"),
    ],
)
def test_a_fresh_clone(tmp_path, files, label):
    write(tmp_path, STATES | files)
    assert labels(tmp_path) == [label]


def test_options_and_their_files_complete_a_block(tmp_path):
    write(tmp_path, STATES | {"main.tf": backend_block("local", {}), "a.hcl": 'path = "a.tfstate"'})
    assert labels(tmp_path, backend_config_files="a.hcl") == ["a"]
    assert labels(tmp_path, backend_config_files="a.hcl", backend_config={"path": "b.tfstate"}) == ["b"]


@pytest.mark.parametrize("block", ['bucket = "b"', 'bucket = "b"\nkey = var.key'])
def test_a_partial_or_computed_block_shows_the_lines_to_add(tmp_path, block):
    write(tmp_path, {"main.tf": f'terraform {{\nbackend "s3" {{\n{block}\n}}\n}}', "terraform.tfstate": state("stale")})
    assert refusal(tmp_path, missing_state="empty").endswith("backend_config:\n  key: ...")


@pytest.mark.parametrize("program", ["terraform", "tofu"])
def test_the_init_cache_wins_until_the_block_names_another_state(tmp_path, monkeypatch, program):
    monkeypatch.setenv("TF_DATA_DIR", "data")
    write(tmp_path, {"main.tf": backend_block("local", {})})
    Terraform(tmp_path, program).init("-backend-config=path=a.tfstate")
    write(tmp_path, STATES | {"terraform.tfstate.d/blue/terraform.tfstate": state("blue")})
    assert labels(tmp_path) == ["a"]
    monkeypatch.setenv("TF_WORKSPACE", "blue")
    assert labels(tmp_path) == ["blue"]
    write(tmp_path, {"main.tf": B})
    assert "name different states, so neither is read: path changed at" in refusal(tmp_path)


def test_globs_of_projects_and_one_that_fails(tmp_path):
    write(tmp_path, {f"{name}/app/terraform.tfstate": state(name) for name in ("eu", "us")} | {"docs/app/x.md": ""})
    assert read(tmp_path, project_path="*/app") == {"eu-app/default": "eu", "us-app/default": "us"}
    write(tmp_path, {"us/app/terraform.tfstate": "{"})
    assert "us/app/terraform.tfstate is cut off" in refusal(tmp_path, project_path="*/app")


def test_a_state_that_an_apply_is_rewriting_is_waited_for(tmp_path):
    write(tmp_path, {"terraform.tfstate": b"", "next": state("new")})
    script = (
        "import os, time; f = open('terraform.tfstate', 'w'); os.lockf(f.fileno(), os.F_LOCK, 0); print(flush=True);"
    )
    script += "time.sleep(0.5); f.write(open('next').read()); f.close()"
    with subprocess.Popen(["python", "-c", script], cwd=tmp_path, stdout=subprocess.PIPE) as apply:
        apply.stdout.readline()
        assert labels(tmp_path, log := Log()) == ["new"]
    assert "is locked" in log.warnings[0]


def test_terragrunt_is_run_only_when_asked(tmp_path, monkeypatch):
    project = Terraform(tmp_path / "unit", "tofu")
    terragrunt = require("terragrunt")
    monkeypatch.setenv("PATH", f"{terragrunt.parent}:{os.environ['PATH']}")
    unit = f"""
        locals {{ ran = run_cmd("--terragrunt-quiet", "touch", "{tmp_path}/ran") }}
        remote_state {{
          backend  = "local"
          generate = {{ path = "backend.tf", if_exists = "overwrite" }}
          config   = {{ path = "{tmp_path}/kept.tfstate" }}
        }}
    """
    write(project.folder, {"terragrunt.hcl": unit, "main.tf": 'output "label" { value = "unit" }'})
    assert "Run `terragrunt init`" in refusal(project.folder)
    command = [terragrunt, "apply", "-auto-approve", "--non-interactive"]
    subprocess.run(command, cwd=project.folder, env=os.environ | project.env, check=True, capture_output=True)
    (tmp_path / "ran").unlink()
    assert labels(project.folder) == ["unit"]
    assert not (tmp_path / "ran").exists()
    assert labels(project.folder, terragrunt=True) == ["unit"]
    assert (tmp_path / "ran").exists()
