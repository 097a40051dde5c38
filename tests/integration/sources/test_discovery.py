"""From a project folder to its state. Local backends with different paths stand for different states."""

import subprocess

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.init_cache import read_init_cache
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


@pytest.mark.parametrize(
    "flags", ["-backend-config=path=a.tfstate", "-upgrade -backend-config 'b c.hcl' -backend-config=a.hcl"]
)
def test_the_flags_for_init_in_the_environment_count_before_init_too(tmp_path, monkeypatch, flags):
    files = {"main.tf": backend_block("local", {}), "a.hcl": 'path = "a.tfstate"', "b c.hcl": 'path = "b.tfstate"'}
    write(tmp_path, files | {"a.tfstate": state("a"), "b.tfstate": state("b")})
    monkeypatch.setenv("TF_CLI_ARGS_init", flags)
    assert labels(tmp_path) == ["a"]
    Terraform(tmp_path).init()
    assert labels(tmp_path) == ["a"]


def test_a_large_file_costs_only_its_backend_block(tmp_path):
    filler = 'resource "terraform_data" "a" {\n  input = "x"\n}\n' * 20_000
    # The parser would refuse this, had it been given the rest of the file.
    write(tmp_path, STATES | {"main.tf": f"{filler}locals {{ a = 1 + }}\n{A}"})
    assert labels(tmp_path) == ["a"]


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


def test_a_block_on_one_line_is_matched_with_the_cache_and_its_edit_is_seen(tmp_path):
    block = 'terraform {\n  backend "local" { path = "a.tfstate" }\n}\n'
    write(tmp_path, {"main.tf": block})
    Terraform(tmp_path).init()
    assert read_init_cache(tmp_path / ".terraform").is_plainly_in(block)
    write(tmp_path, {"main.tf": block.replace("a.tfstate", "a.tfstate }")})
    assert "path changed at" in refusal(tmp_path)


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
