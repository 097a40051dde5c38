"""What the converter says and refuses, and how its playbook behaves over time."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from support.command import handoff_terraform
from support.sshd import make_key, serve_sshd, write_program
from support.states import ec2, marked, resource, write_state
from support.steps import read_tree, write_tree

SIMPLE = 'resource "null_resource" "a" {\n  provisioner "local-exec" {\n    command = "echo é >> log"\n  }\n}\n'


@pytest.fixture
def project(tmp_path):
    write_state(tmp_path / "project", *(resource("null_resource", name, id=name) for name in "ab"))
    return tmp_path / "project"


def convert(project, text, *arguments):
    write_tree(project, {"main.tf": text})
    return handoff_terraform("convert", project, *arguments)


def provision(ansible, project, *arguments, **options):
    return ansible.playbook(project / "provision.yml", *arguments, inventory=project / "terraform.yml", **options)


def written(project):
    return "".join(path.read_text() for path in project.rglob("*.yml"))


def test_the_summary_says_what_to_delete_and_to_adopt(project, ansible):
    run = convert(project, SIMPLE)
    assert (run.code, (project / "main.tf").read_text()) == (0, SIMPLE)
    assert 'main.tf:2: provisioner "local-exec" of null_resource.a' in run.stdout
    assert "provision.yml -e handoff_adopt=true" in run.stdout
    provision(ansible, project, "-e", "handoff_adopt=true")
    provision(ansible, project)
    assert not (project / "log").exists()


def test_nothing_is_overwritten_without_force(project):
    write_tree(project, {"provision.yml": "mine"})
    run = convert(project, SIMPLE)
    assert (run.code, "would overwrite" in run.stderr, (project / "terraform.yml").exists()) == (1, True, False)
    assert (convert(project, SIMPLE, "--force").code, "once:" in written(project)) == (0, True)


def test_a_project_without_provisioners_gets_no_files(project):
    run = convert(project, 'variable "a" {}\n')
    assert (run.code, run.stdout, written(project)) == (0, "There are no provisioner blocks to convert.\n", "")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_converts_alike(project, encoding):
    convert(project, SIMPLE)
    clean = written(project)
    (project / "main.tf").write_bytes(SIMPLE.replace("\n", "\r\n").encode(encoding))
    assert (handoff_terraform("convert", project, "--force").code, written(project)) == (0, clean)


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
def test_a_parse_error_names_the_place_and_the_cause(project, old, new, cause):
    run = convert(project, SIMPLE.replace(old, new))
    assert (run.code, "main.tf:3" in run.stderr, cause in run.stderr) == (1, True, True)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("é", '${bcrypt("x")}', 'main.tf:3: `bcrypt("x")`: the function bcrypt'),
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
def test_what_cannot_be_converted_is_listed_and_fails(project, ansible, old, new, message):
    run = convert(project, SIMPLE.replace(old, new))
    assert (run.code, message in run.stdout, "Delete these" in run.stdout) == (3, True, False)
    _, failure = provision(ansible, project, check=False).results
    assert (failure["status"], message in failure["result"]["msg"]) == ("failed", True)


def test_the_liberties_of_terraform_0_11(project, ansible):
    """Terraform 0.11.14 gives these values."""
    values = '%{http_code} ${upper("a\nb")} ${lookup(local.a["b"], "c")} ${floor(7 / 2)} ${3 == "3"} ${"$"}$'
    convert(project, "locals {\n a = {\n b {\n c = 1\n}\n}\n}\n" + SIMPLE.replace("é", f"'{values}'"))
    provision(ansible, project)
    assert (project / "log").read_text() == "%{http_code} A\nB 1 3 true $$\n"


@pytest.mark.parametrize("use", ["${var.on}", '${var.on == "1" ? "a" : "b"}'])
def test_a_boolean_that_terraform_0_11_spells_as_a_digit_is_not_guessed(project, use):
    run = convert(project, 'variable "on" { default = true }\n' + SIMPLE.replace("é", use))
    assert (run.code, "`var.on`: Terraform 0.11 spells this boolean 1 or 0" in run.stdout) == (3, True)


@pytest.mark.parametrize(
    "sign",
    [
        'terraform { required_version = ">= 0.12" }',
        'variable "n" { type = number }',
        'resource "terraform_data" "b" {}',
    ],
)
def test_a_sign_of_a_later_release_counts_for_child_modules_too(project, sign):
    write_tree(project, {"child/main.tf": SIMPLE.replace("é", '$$ ${7 / 2} ${3 == "3"}')})
    run = convert(project, sign + '\nmodule "child" { source = "./child" }\n')
    assert (run.code, "echo $$ 3.5 false >> log" in written(project)) == (0, True)


@pytest.mark.every_core
@pytest.mark.parametrize(("repeat", "log"), [("", "é\n"), ("count = 2", "é\né\n")])
def test_a_resource_without_instances_runs_nothing_unless_it_is_listed_as_deleted(project, ansible, repeat, log):
    write_state(project)
    assert "deleted_resources" in convert(project, SIMPLE.replace("{\n", f"{{\n{repeat}\n", 1)).stdout
    provision(ansible, project)
    assert not (project / "log").exists()
    provision(ansible, project, "-e", '{"deleted_resources": ["null_resource.a"]}')
    assert (project / "log").read_text() == log


@pytest.mark.parametrize("name", ["token_count", "tokenizer", "api_key_header", "password_authentication"])
def test_a_setting_about_a_secret_keeps_its_value(project, name):
    convert(project, f'variable "{name}" {{ default = "plain" }}\n' + SIMPLE.replace("é", f"${{var.{name}}}"))
    assert f"var_{name}: plain" in written(project)


def test_a_module_counts_once_it_is_downloaded(project):
    call = 'module "far" {\n  source = "shop/far/aws"\n}\n'
    run = convert(project, call)
    assert (run.code, "main.tf:1: the module far is not on disk" in run.stdout) == (3, True)
    manifest = json.dumps({"Modules": [{"Key": "", "Dir": "."}, {"Key": "far", "Dir": ".terraform/modules/far"}]})
    write_tree(project / ".terraform/modules", {"modules.json": manifest, "far/main.tf": SIMPLE})
    assert (convert(project, call).code, "module.far.null_resource.a step 1" in written(project)) == (0, True)


def test_triggers_run_a_step_again_and_values_come_from_a_file(project, ansible):
    text = SIMPLE.replace(
        "{\n", '{\n  triggers = { v = var.v, w = var.w }\n  lifecycle {\n ignore_changes = [triggers["w"]]\n}\n', 1
    )
    write_tree(project, {"prod.tfvars": 'v = "a"\nw = "a"\n'})
    convert(project, f'variable "v" {{}}\nvariable "w" {{}}\n{text}', "--var-file", project / "prod.tfvars")
    for setting in ("var_v=a", "var_w=b", "var_v=b"):
        provision(ansible, project, "-e", setting)
    assert (project / "log").read_text() == "é\né\n"


def test_a_failure_stops_what_comes_after(project, ansible):
    step = 'provisioner "local-exec" {\n command = "exit ${count.index}"\n}'
    first = f'resource "aws_instance" "web" {{\n count = 2\n{step}\n}}\n'
    write_state(project, ec2("web", 0), ec2("web", 1))
    convert(project, first + SIMPLE)
    assert (provision(ansible, project, check=False).code, (project / "log").exists()) == (2, False)


def test_a_new_instance_runs_again_and_each_workspace_counts_apart(project, ansible):
    text = SIMPLE.replace("{\n", '{\n for_each = toset(["a"])\n', 1).replace("é", "${terraform.workspace} ${each.key}")
    convert(project, text)
    write_state(project / "terraform.tfstate.d/prod", resource("null_resource", "a", "a", id="9"))
    for ids, workspace in [("1", "default"), ("1", "prod"), ("1", "default"), ("2", "default"), ("23", "default")]:
        write_state(
            project, *(resource("null_resource", "a", key, id=new) for key, new in zip("ab", ids, strict=False))
        )
        provision(ansible, project, env={"TF_WORKSPACE": workspace})
    assert (project / "log").read_text().splitlines() == ["default a", "prod a", "default a", "default b"]


def test_an_unread_state_fails_the_playbook(project, ansible):
    convert(project, SIMPLE.replace("null_resource", "aws_instance"))
    (project / "terraform.tfstate").write_text("{")
    assert provision(ansible, project, env={"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "0"}, check=False).code == 2


def test_machines_that_would_share_a_group_are_refused(project):
    run = convert(
        project, SIMPLE.replace('"null_resource" "a"', '"aws_instance" "a-b"') + 'resource "aws_instance" "a_b" {}'
    )
    assert (run.code, "would share a group with aws_instance.a-b" in run.stdout) == (3, True)


def test_a_removed_block_may_name_a_modules_resource(project):
    text = SIMPLE.replace('resource "null_resource" "a" {', "removed {\nfrom = module.m.aws_instance.a")
    convert(project, text.replace("command", "when = destroy\ncommand"))
    assert "'tf_resource_m_aws_instance_a' in group_names" in (project / "destroy-machines.yml").read_text()


def test_a_list_comes_from_the_environment(project, ansible):
    convert(project, 'variable "v" { type = list(string) }\n' + SIMPLE.replace("é", "${var.v[1]}"))
    provision(ansible, project, env={"TF_VAR_v": '["a", "b"]'})
    assert (project / "log").read_text() == "b\n"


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
def test_text_under_a_secrets_name_is_not_copied(project, name, value):
    run = convert(
        project, 'variable "a" {}\n' + SIMPLE.replace("command", f"environment = {{ {name} = {value} }}\ncommand")
    )
    assert "marked" not in written(project) + run.output


def test_each_secret_has_its_own_variable_even_where_a_command_repeats_it_first(project, ansible):
    later = SIMPLE.replace('"a"', '"b"').replace("é", "${local.passwords.alice} ${local.passwords.bob}")
    convert(
        project,
        'locals { passwords = { alice = "marked1", bob = "marked2" } }\n' + SIMPLE.replace("é", "a -pmarked2") + later,
    )
    provision(ansible, project, "-e", "local_passwords_alice=A local_passwords_bob=B")
    assert ("marked" in written(project), (project / "log").read_text()) == (False, "a -pB\nA B\n")


def test_a_command_that_reads_state_is_not_shown(project, ansible):
    write_state(project, resource("acme_thing", "a", id="1", code="marked", record=marked(["code"])))
    convert(project, SIMPLE.replace("null_resource", "acme_thing").replace("é", "${self.code}"))
    assert ("marked" in provision(ansible, project, "-vvv").output, (project / "log").read_text()) == (
        False,
        "marked\n",
    )


SECRETS = """
variable "admin" {
  default   = "marked-1"
  sensitive = true
}
variable "db_password" { default = "marked-2" }
locals { login = { word = "marked-3" } }
resource "aws_instance" "web" {
  connection {
    host        = self.private_ip
    password    = local.login.word
    private_key = <<EOT
-----BEGIN OPENSSH PRIVATE KEY-----
marked4marked4
EOT
  }
  provisioner "local-exec" {
    command     = "echo ${var.admin} ${var.db_password} marked-3 $TOKEN > log"
    environment = { TOKEN = "marked-5" }
  }
  provisioner "local-exec" {
    command = "echo ${self.password_data} ${random_password.a.result} >> log"
  }
  provisioner "remote-exec" {
    when   = destroy
    inline = ["echo marked-3 | sudo -S ${bcrypt("marked-3")}"]
  }
  provisioner "remote-exec" {
    when   = destroy
    inline = ["true"]
  }
}
resource "random_password" "a" {}
"""


@pytest.mark.every_core
def test_secrets_become_variables_to_supply_and_stay_out_of_the_log(project, ansible):
    password = resource("random_password", "a", result="marked-7", record=marked(["result"]))
    write_state(project, ec2("web", password_data="marked-6"), password)
    run = convert(project, SECRETS)
    assert "marked" not in written(project) + run.output + ansible.inventory(project / "terraform.yml").stdout
    for name in ("var_admin", "var_db_password", "aws_instance_web_password", "aws_instance_web_private_key", "token"):
        assert f"\n  {name}: " in run.stdout
    supplied = ansible.write(
        "vault.yml", {"var_admin": "marked-a", "aws_instance_web_password": "marked-c", "token": "marked-d"}
    )
    done = provision(ansible, project, "-vvvv", "-e", f"@{supplied}", env={"TF_VAR_db_password": "marked-b"})
    assert (project / "log").read_text() == "marked-a marked-b marked-c marked-d\nmarked-6 marked-7\n"
    assert "marked" not in done.output


def login(project, ansible, arguments):
    """The connection's variables, as Ansible works them out."""
    step = 'provisioner "remote-exec" {\n inline = ["dir"]\n}'
    convert(
        project, f'variable "kind" {{}}\nresource "null_resource" "a" {{\nconnection {{\n{arguments}\n}}\n{step}\n}}\n'
    )
    _, play = yaml.safe_load((project / "provision.yml").read_text())
    values = {**play["vars"], "script_path": play["tasks"][0]["handoff.terraform.remote_exec"].get("script_path")}
    tasks = [{"name": "Show", "debug": {"msg": values}}]
    return ansible.tasks(tasks, "-e", "var_kind=winrm", inventory=project / "terraform.yml").result("Show")["msg"]


@pytest.mark.parametrize(("kind", "https", "port"), [('"winrm"', "false", 5985), ("var.kind", "true", 5986)])
def test_winrm_gets_terraforms_defaults(project, ansible, kind, https, port):
    values = login(project, ansible, f'type = {kind}\nhost = "192.0.2.1"\nhttps = {https}\nuser = null')
    assert [values[f"ansible_{name}"] for name in ("connection", "user", "port")] == ["winrm", "Administrator", port]
    assert values["script_path"] == "C:/Temp/terraform_%RAND%.cmd"


def test_ssh_gets_root_and_an_empty_host_is_no_address(project, ansible):
    values = login(project, ansible, 'host = ""\nbastion_host = ""')
    assert (values["ansible_user"], values["ansible_host"]) == ("root", "no-address.invalid.")
    assert "Proxy" not in values["ansible_ssh_extra_args"]


def on_machine(machine, provisioner, more=""):
    connection = (
        f'host = "127.0.0.1"\nport = {machine.port}\nuser = "{machine.user}"\nprivate_key = file("{machine.key}")'
    )
    return f'connection {{\n{connection}\ntimeout = "2s"\n{more}\n}}\n{provisioner}'


@pytest.mark.parametrize("right", [True, False])
def test_a_host_key_is_checked(project, ansible, tmp_path, right):
    with serve_sshd(tmp_path / "machine") as machine:
        key = machine.host_key if right else make_key(tmp_path / "other")
        body = on_machine(
            machine, 'provisioner "remote-exec" {\n inline = ["touch in"]\n}', f'host_key = file("{key}.pub")'
        )
        convert(project, f'resource "null_resource" "a" {{\n{body}\n}}\n')
        provision(ansible, project, check=right)
        assert (machine.home / "in").exists() == right


@pytest.mark.every_core
@pytest.mark.parametrize("repeat", ["", "count = 1"])
def test_the_documented_salt_example_runs_the_role_once(project, ansible, tmp_path, repeat):
    write_tree(project, {"states/top.sls": "base: {}\n"})
    write_state(project, resource("null_resource", "a", 0 if repeat else None, id="1"))
    with serve_sshd(tmp_path / "machine") as machine:
        write_program(machine.bin / "salt-call", """echo call >> ~/calls; echo '{"local": {}}'""")
        places = {"remote_state_tree": "salt", "remote_pillar_roots": "pillar", "temp_config_dir": "stage"}
        more = "".join(f'{name} = "{machine.home / folder}"\n' for name, folder in places.items())
        salt = f'provisioner "salt-masterless" {{\n "local_state_tree" = "states"\n disable_sudo = true\n{more}}}'
        assert (
            convert(project, f'resource "null_resource" "a" {{\n{repeat}\n{on_machine(machine, salt)}\n}}\n').code == 0
        )
        provision(ansible, project)
        calls = (machine.home / "calls").read_text()
        provision(ansible, project)
        assert ((machine.home / "calls").read_text(), read_tree(machine.home / "salt")) == (
            calls,
            {"top.sls": "base: {}\n"},
        )


def test_vendor_arguments_become_the_roles_variables(tmp_path):
    project = shutil.copytree(Path(__file__).with_name("vendors"), tmp_path / "vendors")
    handoff_terraform("convert", project)
    plays = yaml.safe_load((project / "provision.yml").read_text())
    salt, chef, habitat, puppet = (task["block"][1]["vars"] for play in plays[1:] for task in play["tasks"])
    assert salt["salt_masterless_local_state_tree"] == "{{ project_dir }}/states"
    assert (chef["chef_node_name"], chef["chef_run_list"]) == ("app-{{ tf_attributes.id }}", ["role[app]"])
    bind = {"alias": "cache", "service": "redis", "group": "default"}
    assert habitat["habitat_service"] == [{"name": "core/redis"}, {"name": "shop/app", "bind": [bind]}]
    assert (puppet["puppet_extension_requests"], "marked" in written(project)) == ({"pp_role": "database"}, False)


@pytest.mark.every_core
def test_the_playbook_does_what_the_command_does(project, ansible):
    assert convert(project, SIMPLE.replace("é", "{{ ${nonsense(1)} }}"), "--output", project / "a").code == 3
    settings = json.dumps({"handoff_folder": "project", "handoff_output": "project/b"})
    run = ansible.playbook("handoff.terraform.convert", "-e", settings, check=False)
    assert (run.code, "`nonsense(1)`" in run.output, read_tree(project / "b")) == (2, True, read_tree(project / "a"))
