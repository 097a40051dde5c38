"""The apply module against real Terraform and OpenTofu. One playbook takes a project through its whole life."""

import json
import stat
from types import SimpleNamespace

import pytest

from support.front_door import Ansible
from support.sshd import write_program
from support.terraform import Terraform

PROGRAMS = ["terraform", "tofu"]

MAIN = """\
terraform {
  required_providers {
    null = { source = "registry.terraform.io/hashicorp/null" }
  }
}
variable "anything" { type = any }
variable "password" { sensitive = true }
variable "colour" { default = "default" }
variable "size" { default = "default" }
variable "nodes" { default = 2 }
variable "release" { default = 1 }
variable "broken" { default = false }

resource "null_resource" "node" {
  count    = var.nodes
  triggers = { release = var.release }
}
resource "terraform_data" "late" {
  count      = var.broken ? 1 : 0
  depends_on = [null_resource.node]
  provisioner "local-exec" { command = "exit 3" }
}
module "vault" {
  source   = "./vault"
  password = var.password
}

output "anything" { value = var.anything }
output "look" { value = [var.colour, var.size, terraform.workspace] }
output "password" {
  value     = var.password
  sensitive = true
}
"""
VAULT = """\
variable "password" {}
resource "terraform_data" "login" {
  input = { user = "admin", password = var.password, url = "db://admin:${var.password}@db" }
}
"""
LOGIN = "module.vault.terraform_data.login"
NODES = [f"null_resource.node[{index}]" for index in range(3)]
ANYTHING = {
    "yes": True,
    "nothing": None,
    "ratio": 1.5,
    "digits": "007",
    "rules": [{"port": 22, "from": ["10.0.0.0/8"]}, {"port": 443, "from": []}],
    "script": '#!/bin/sh\necho "${HOME}" %{ if } \\ caf\u00e9 \U0001f680\n',
}
KINDS = ("created", "updated", "replaced", "destroyed")


def apply(name, keywords=None, **arguments):
    return {"name": name, "handoff.terraform.apply": arguments, "ignore_errors": True, **(keywords or {})}


def exists(name, path):
    return {"name": name, "debug": {"msg": f"{{{{ (playbook_dir ~ '/{path}') is exists }}}}"}}


def changes(result):
    return {kind: result[kind] for kind in KINDS if result[kind]}


@pytest.fixture(scope="module", params=PROGRAMS)
def life(request, core, tmp_path_factory):
    folder = tmp_path_factory.mktemp("life")
    ansible = Ansible(core, folder)
    project = Terraform(folder / "infra", request.param, providers=["null"])
    ansible.write("infra/main.tf", MAIN)
    ansible.write("infra/vault/main.tf", VAULT)
    ansible.write("infra/look.tfvars", 'colour = "from a file"\nsize = "from a file"\n')
    (folder / "tmp").mkdir()
    write_program(folder / "logged", f'echo "$*" >> "{folder}/commands"; exec "{project.binary}" "$@"')

    def step(name, keywords=None, variables=None, **arguments):
        given = {"anything": ANYTHING, "password": "first-s3cret", "colour": "given", **(variables or {})}
        shared = {"project_path": "infra", "binary_path": "./logged", "variables_files": ["look.tfvars"]}
        return apply(name, keywords, variables=given, **shared, **arguments)

    def mark(name):
        return {"name": f"mark {name}", "raw": f"echo '# {name}' >> {folder}/commands"}

    check, rotated = {"check_mode": True}, {"password": "second-s3cret"}
    tasks = [
        step("check", check),
        exists("state after check", "infra/terraform.tfstate"),
        step("create"),
        mark("again"),
        step("again"),
        mark("rest"),
        step("reveal", {"no_log": True, "register": "revealed"}, include_sensitive=True),
        {"name": "revealed", "debug": {"msg": "{{ revealed.outputs.password.value | reverse }}"}},
        step("rotate", variables=rotated),
        step("guard deletion", variables={"nodes": 1}, check_destroy=True),
        step("guard replacement", replace=[NODES[0]], check_destroy=True),
        step("save", variables={"nodes": 1, **rotated}, state="planned", plan_file="saved"),
        apply("guard saved", project_path="infra", binary_path="./logged", plan_file="saved", check_destroy=True),
        apply("saved", project_path="infra", binary_path="./logged", plan_file="saved"),
        apply("stale", project_path="infra", binary_path="./logged", plan_file="saved"),
        step("target", variables={"nodes": 3}, targets=[NODES[1]], parallelism=1, lock_timeout="1m"),
        step("replace", variables=rotated, replace=[NODES[1]]),
        step("fail", variables={"nodes": 3, "broken": True, **rotated}),
        step("check workspace", check, workspace="blue"),
        exists("workspace after check", "infra/terraform.tfstate.d/blue"),
        step("workspace", workspace="green"),
        step("destroy", state="absent", variables={"nodes": 3}),
        step("destroy again", state="absent"),
    ]
    run = ansible.tasks(tasks, "--diff", "-v", env={**project.env, "TMPDIR": str(folder / "tmp")}, cwd="/")
    return SimpleNamespace(run=run, result=run.result, folder=folder, project=project)


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("check", {"created": [*NODES[:2], LOGIN]}),
        ("create", {"created": [*NODES[:2], LOGIN]}),
        ("again", {}),
        ("rotate", {"updated": [LOGIN]}),
        ("save", {"destroyed": [NODES[1]]}),
        ("saved", {"destroyed": [NODES[1]]}),
        ("target", {"created": [NODES[1]]}),
        ("replace", {"replaced": [NODES[1]]}),
        ("check workspace", {"created": [*NODES[:2], LOGIN]}),
        ("workspace", {"created": [*NODES[:2], LOGIN]}),
        ("destroy", {"destroyed": [*NODES, "terraform_data.late[0]", LOGIN]}),
        ("destroy again", {}),
    ],
)
def test_each_step_reports_what_it_changes(life, task, expected):
    result = life.result(task)
    assert "msg" not in result
    assert {kind: set(found) for kind, found in changes(result).items()} == {k: set(v) for k, v in expected.items()}
    assert result["changed"] is bool(expected)


def test_check_mode_leaves_no_state_and_no_workspace(life):
    assert not life.result("state after check")["msg"]
    assert not life.result("workspace after check")["msg"]


@pytest.mark.parametrize("task", ["create", "again"])
def test_variables_keep_their_types_and_win_over_files(life, task):
    outputs = life.result(task)["outputs"]
    assert outputs["anything"]["value"] == ANYTHING
    assert outputs["look"]["value"] == ["given", "from a file", "default"]


def test_a_sensitive_output_has_its_value_only_on_request(life):
    assert life.result("create")["outputs"]["password"] == {"sensitive": True, "type": "string"}
    assert life.result("revealed")["msg"] == "first-s3cret"[::-1]


def test_no_secret_reaches_the_output_or_a_command_line(life):
    assert "s3cret" not in life.run.output + json.dumps(life.run.results) + (life.folder / "commands").read_text()


def test_the_diff_shows_that_a_secret_changed(life):
    (login,) = (entry for entry in life.result("rotate")["diff"] if entry["after_header"] == LOGIN)
    assert json.loads(login["before"])["input"]["password"] == "(sensitive value)"
    assert json.loads(login["after"])["input"] == {
        "user": "admin",
        "password": "(new sensitive value)",
        "url": "(new sensitive value)",
    }


def test_init_runs_once_and_an_unchanged_project_takes_one_plan(life):
    commands = (life.folder / "commands").read_text()
    again = commands.partition("# again\n")[2].partition("# rest")[0]
    assert [line.split()[0] for line in again.splitlines()] == ["plan"]
    assert [line.split()[0] for line in commands.splitlines()].count("init") == 1


@pytest.mark.parametrize(("task", "node"), [("guard deletion", 1), ("guard replacement", 0), ("guard saved", 1)])
def test_check_destroy_refuses(life, task, node):
    assert f"destroys or replaces {NODES[node]}. Nothing was applied." in life.result(task)["msg"]


def test_a_stale_plan_is_refused(life):
    assert "Saved plan is stale" in life.result("stale")["msg"]
    assert not life.result("stale")["changed"]


def test_a_failure_names_its_place_and_what_was_done(life):
    result = life.result("fail")
    assert "main.tf:21: terraform_data.late[0]: local-exec provisioner error" in result["msg"]
    assert f"Done before that: created {NODES[2]}." in result["msg"]
    assert (changes(result), result["changed"]) == ({"created": [NODES[2]]}, True)


def test_progress_is_shown_for_each_resource(life):
    assert f"{NODES[0]}: Creating..." in life.run.stderr
    assert f"{NODES[1]}: Destruction complete" in life.run.stderr


def test_the_selected_workspace_is_left_alone(life):
    assert life.result("workspace")["outputs"]["look"]["value"][2] == "green"
    assert life.project.run("workspace", "show").stdout.strip() == "default"


def test_only_the_saved_plan_stays_and_it_is_private(life):
    assert not list((life.folder / "tmp").iterdir())
    assert stat.S_IMODE((life.project.folder / "saved").stat().st_mode) == 0o600


@pytest.mark.every_core
def test_bad_input_gets_one_clear_error(ansible):
    binary = str(Terraform(ansible.folder).binary)
    ansible.write("good/main.tf", 'variable "count_" { type = number }\n')
    ansible.write("broken/main.tf", 'output "a" {\n  value = var.missing\n}\n')
    cases = {
        "There is no .tf file in": {"project_path": None},
        "workspace is empty": {"workspace": ""},
        "binary_path is 'terrafrom', which is not a program": {"binary_path": "terrafrom"},
        "variables_files names prod.tfvars, but there is no": {"variables_files": ["prod.tfvars"]},
        "does not exist. Write it first": {"plan_file": "nothing"},
        "lock_timeout is 'soon'": {"lock_timeout": "soon"},
        "Did you mean 'variables'": {"variable": {}},
        "main.tf:1: No value for required variable": {},
        "a number is required": {"variables": {"count_": "s3cret"}},
        "main.tf:2: Reference to undeclared input variable": {"project_path": "broken"},
    }
    shared = {"project_path": "good", "binary_path": binary}
    run = ansible.tasks([apply(str(number), **shared | given) for number, given in enumerate(cases.values())])
    for number, message in enumerate(cases):
        assert message in run.result(str(number))["msg"]
    assert "s3cret" not in json.dumps(run.results)


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_changed_backend_is_never_ignored(ansible, program):
    project = Terraform(ansible.folder, program)
    ansible.write("main.tf", 'terraform {\n  backend "local" {}\n}\nresource "terraform_data" "a" {}\n')
    ansible.write("one.tfbackend", 'path = "one.tfstate"\n')
    one, two = {"backend_config_files": ["one.tfbackend"]}, {"backend_config": {"path": "two.tfstate"}}
    tasks = [
        apply("one", **one),
        apply("same", **one),
        apply("refused", **two),
        apply("two", **two, init_reconfigure=True),
        apply("misspelt", backend_config={"pth": "s3cret"}, init_reconfigure=True),
    ]
    run = ansible.tasks(tasks, env={"PATH": _only(project, ansible.folder)})
    assert [run.result(name)["changed"] for name in ("one", "same", "refused", "two")] == [True, False, False, True]
    assert "set init_reconfigure" in run.result("refused")["msg"]
    assert sorted(path.name for path in ansible.folder.glob("*.tfstate")) == ["one.tfstate", "two.tfstate"]
    assert '"pth"' in run.result("misspelt")["msg"]
    assert "s3cret" not in run.output


def _only(project, folder):
    """A PATH on which this program is found before any other."""
    (folder / "bin").mkdir()
    (folder / "bin" / project.binary.name).symlink_to(project.binary)
    return str(folder / "bin")


def test_opentofu_gets_the_variables_that_decrypt_its_state(ansible):
    binary = str(Terraform(ansible.folder, "tofu").binary)
    ansible.write(
        "main.tofu",
        """\
variable "passphrase" { sensitive = true }
terraform {
  encryption {
    key_provider "pbkdf2" "key" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "method" { keys = key_provider.pbkdf2.key }
    state { method = method.aes_gcm.method }
    plan { method = method.aes_gcm.method }
  }
}
output "answer" { value = 42 }
""",
    )
    arguments = {"binary_path": binary, "variables": {"passphrase": "correct horse battery staple"}}
    run = ansible.tasks([apply("first", **arguments), apply("second", **arguments)])
    seen = [
        (run.result(name)["changed"], run.result(name)["outputs"]["answer"]["value"]) for name in ("first", "second")
    ]
    assert seen == [(True, 42), (False, 42)]
