"""What the converter says, refuses and keeps out of its files."""

import json

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._convert import conversion
from support.converted import SIMPLE, listed_under, written
from support.steps import write_tree


def convert(folder, text):
    write_tree(folder, {"main.tf": text})
    converted = conversion.convert(folder, folder, [])
    converted.write(force=True)
    return converted


def test_a_project_without_provisioners_gets_no_files(tmp_path):
    converted = convert(tmp_path, 'variable "a" {}\n')
    assert (converted.summary, converted.files) == ("There are no provisioner blocks to convert.", {})


def test_the_users_own_group_vars_are_left_alone(tmp_path):
    write_tree(tmp_path, {"group_vars/all.yml": "mine: 1\n"})
    convert(tmp_path, SIMPLE.replace("command", "when = destroy\ncommand"))
    assert (tmp_path / "group_vars/all.yml").read_text() == "mine: 1\n"
    assert "handoff_deprovision" in (tmp_path / "host_vars/localhost.yml").read_text()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_converts_alike(tmp_path, encoding):
    text = SIMPLE.replace("command", "environment = {\nA = <<EOT\na\nEOT\n}\ncommand")
    clean = convert(tmp_path, text)
    (tmp_path / "main.tf").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert conversion.convert(tmp_path, tmp_path, []) == clean


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("command =", "command\u00a0=", "non-breaking"),
        ('"echo', "\u201cecho", "typographic quote"),
        ("d =", "d = =", "not valid"),
        ("é", '${upper(\\"a\\")}', "backslash outside a string"),
        ("é", "${var.a", "not closed on its line"),
    ],
)
def test_a_parse_error_names_the_place_and_the_cause(tmp_path, old, new, cause):
    with pytest.raises(HandoffError, match=f"main.tf:3.*{cause}"):
        convert(tmp_path, SIMPLE.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("é", "${provider::a::b()}", "main.tf:3: `provider::a::b()`: the function"),
        ("é", "${var.absent}", "main.tf:3: `var.absent`: no variable"),
        ("é", '${templatefile("absent", {})}', 'main.tf:3: `"absent"`: Cannot read'),
        ("é", "$$HOME", "main.tf:3: `$$`: Terraform 0.11 reads this as one $"),
        ("é", "${7 / 2}", "main.tf:3: `7 / 2`: Terraform 0.11 drops the remainder"),
        ("local-exec", "inspec", 'main.tf:2: `provisioner "inspec"`'),
        ("local-exec", "remote-exec", "its connection has no host"),
        ("command", "when = Destroy\ncommand", "main.tf:3: `Destroy`: when is create or destroy"),
        ("command", "comand", "main.tf:3: `comand`: the provisioner has no such argument"),
    ],
)
def test_what_cannot_be_converted_is_listed_and_is_not_to_be_deleted(tmp_path, old, new, message):
    converted = convert(tmp_path, SIMPLE.replace(old, new))
    assert message in converted.problems[0]
    assert (message in converted.summary, "Delete these" in converted.summary) == (True, False)


@pytest.mark.parametrize("use", ["${var.on}", '${var.on == "1" ? "a" : "b"}'])
def test_a_boolean_that_terraform_0_11_spells_as_a_digit_is_not_guessed(tmp_path, use):
    converted = convert(tmp_path, 'variable "on" { default = true }\n' + SIMPLE.replace("é", use))
    assert "`var.on`: Terraform 0.11 spells this boolean 1 or 0" in converted.problems[0]


@pytest.mark.parametrize(
    "sign",
    [
        'terraform { required_version = ">= 0.12" }',
        'variable "n" { type = number }',
        'resource "terraform_data" "b" {}',
    ],
)
def test_a_sign_of_a_later_release_counts_for_child_modules_too(tmp_path, sign):
    write_tree(tmp_path, {"child/main.tf": SIMPLE.replace("é", "$$ ${7 / 2}")})
    assert convert(tmp_path, sign + '\nmodule "child" { source = "./child" }\n').problems == []


def test_the_spellings_of_early_releases(tmp_path):
    step = 'provisioner "file" {\ncontent = <<EOF\na\nbEOF\ndestination = "c"\n}'
    convert(tmp_path, f'resource "aws_instance" "a" {{\nconnection {{ key_file = "/id" }}\n{step}\n}}\n')
    assert "ansible_ssh_private_key_file: /id\n" in written(tmp_path)
    assert "content: |- a b destination" in " ".join(written(tmp_path).split())


def test_a_module_is_searched_once_it_is_downloaded(tmp_path):
    text = 'module "far" {\n  source = "shop/far/aws"\n}\n' + SIMPLE.replace("é", "${module.far.name}")
    (problem,) = convert(tmp_path, text).problems
    assert ("main.tf:1: the module far is not on disk" in problem, "no_log" in written(tmp_path)) == (True, True)
    manifest = json.dumps({"Modules": [{"Key": "", "Dir": "."}, {"Key": "far", "Dir": ".terraform/modules/far"}]})
    write_tree(
        tmp_path / ".terraform/modules", {"modules.json": manifest, "far/main.tf": 'output "name" { value = 1 }'}
    )
    assert (convert(tmp_path, text).problems, "no_log" in written(tmp_path)) == ([], False)


def test_a_removed_block_may_name_a_modules_resource(tmp_path):
    text = SIMPLE.replace('resource "null_resource" "a" {', "removed {\nfrom = module.m.aws_instance.a")
    convert(tmp_path, text.replace("command", "when = destroy\ncommand"))
    assert (tmp_path / "tasks/deprovision/module.m.aws_instance.a.yml").is_file()


def test_a_pending_move_is_listed(tmp_path):
    converted = convert(tmp_path, SIMPLE + "moved {\nfrom = null_resource.old\nto = null_resource.a\n}\n")
    assert "main.tf:6: null_resource.old to null_resource.a" in converted.summary


MACHINE = SIMPLE.replace("null_resource", "aws_instance")
PAUSE = MACHINE.replace("echo é >> log", "sleep 30")


@pytest.mark.parametrize(
    ("first", "later", "name"),
    [
        (SIMPLE, 'data "local_file" "b" { depends_on = [null_resource.a] }', "data.local_file.b"),
        (SIMPLE, 'data "local_file" "b" { filename = "${null_resource.a.id}" }', "data.local_file.b"),
        (SIMPLE, 'resource "aws_s3_object" "b" { depends_on = [null_resource.a] }', "aws_s3_object.b"),
        (SIMPLE, 'module "b" {\nsource = "a/b/c"\ndepends_on = [null_resource.a]\n}', "module.b"),
        (MACHINE, 'provider "docker" { host = local.b }\nlocals { b = aws_instance.a.id }', 'provider "docker"'),
        (MACHINE, 'output "b" { value = file("${aws_instance.a.id}.txt") }', "output.b"),
        (SIMPLE, "locals { b = file(local.c) }\nlocals { c = null_resource.a[0].id }", "local.b"),
        (PAUSE, 'resource "aws_eip" "b" { instance = aws_instance.a.id }', "aws_eip.b"),
        (
            MACHINE,
            'output "b" { value = [local.c, fileset("made", "*")] }\nlocals { c = aws_instance.a.id }',
            "output.b",
        ),
        (MACHINE, 'resource "aws_ami_from_instance" "b" { from = aws_instance.a.id }', "aws_ami_from_instance.b"),
    ],
)
def test_what_may_need_a_steps_result_is_named_as_the_reason_for_deploy_yml(tmp_path, first, later, name):
    summary = convert(tmp_path, first + later).summary
    (reason,) = listed_under("This project needs deploy.yml rather than a plain apply", summary)
    assert (reason.startswith(f"main.tf:6: {name} waits"), "Keep these" in summary) == (True, False)


@pytest.mark.parametrize(
    "later",
    [
        'resource "aws_eip" "b" { instance = aws_instance.a.id }',
        'data "template_file" "b" { template = aws_instance.a.id }',
        'data "local_file" "b" { filename = "notes" }',
        'resource "null_resource" "b" { depends_on = [aws_instance.a] }',
    ],
)
def test_using_a_machine_is_not_needing_its_provisioners(tmp_path, later):
    summary = convert(tmp_path, MACHINE + later).summary
    assert ("needs deploy.yml" in summary, "If you apply elsewhere" in summary) == (False, True)


def test_a_deploy_yml_of_the_users_is_kept_even_with_force(tmp_path):
    write_tree(tmp_path, {"deploy.yml": "mine"})
    assert "terraform.yml deploy-converted.yml" in convert(tmp_path, SIMPLE).summary
    assert ((tmp_path / "deploy.yml").read_text(), (tmp_path / "deploy-converted.yml").is_file()) == ("mine", True)


@pytest.mark.parametrize(
    ("call", "resource", "waits"),
    [
        ("providers = { acme = acme.late }", "", True),
        ("providers = { acme.inner = acme.late }", "provider = acme.inner", True),
        ("providers = { acme.inner = acme.late }", "", False),
    ],
)
def test_a_resource_comes_after_what_its_own_provider_needs(tmp_path, call, resource, waits):
    write_tree(tmp_path, {"child/main.tf": SIMPLE.replace("null_", "acme_").replace("{\n", f"{{\n{resource}\n", 1)})
    provider = 'provider "acme" {\nalias = "late"\nhost = aws_instance.a.id\n}\n'
    convert(tmp_path, f'{MACHINE}{provider}module "child" {{\nsource = "./child"\n{call}\n}}\n')
    assert (tmp_path / "deploy.yml").read_text().count("terraform.launch") == 1 + waits


@pytest.mark.parametrize("name", ["token_count", "tokenizer", "api_key_header", "password_authentication"])
def test_a_setting_about_a_secret_is_logged(tmp_path, name):
    convert(tmp_path, f'variable "{name}" {{ default = "plain" }}\n' + SIMPLE.replace("é", f"${{var.{name}}}"))
    assert "no_log" not in written(tmp_path)


@pytest.mark.parametrize(
    "value",
    [
        '"marked"',
        '"marked-${path.root}"',
        'var.a ? "marked-a" : "marked-b"',
        'base64decode("marked==")',
        'bcrypt("marked")',
    ],
)
@pytest.mark.parametrize("name", ["AWS_SECRET_ACCESS_KEY", "db_password_prod"])
def test_text_under_a_secrets_name_is_not_copied(tmp_path, name, value):
    step = SIMPLE.replace("command", f"environment = {{ {name} = {value} }}\ncommand")
    converted = convert(tmp_path, 'variable "a" {}\n' + step)
    assert "marked" not in written(tmp_path) + converted.summary
