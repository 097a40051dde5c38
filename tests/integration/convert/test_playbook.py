"""How a converted playbook behaves over time, and the command that writes it."""

import json

import pytest
import yaml

from support.command import handoff_terraform
from support.converted import HOSTS, NAMES, PROJECTS, SIMPLE, WITHOUT_TERRAFORM, copy_project, written
from support.programs import serve
from support.sshd import make_key, serve_sshd, write_program
from support.states import ec2, marked, resource, write_state
from support.steps import read_tree, write_tree
from support.terraform import Terraform


@pytest.fixture
def project(tmp_path):
    write_state(tmp_path / "project", *(resource("null_resource", name, id=name) for name in "ab"))
    return tmp_path / "project"


def convert(project, text, *arguments):
    write_tree(project, {"main.tf": text})
    return handoff_terraform("convert", project, *arguments)


def provision(ansible, project, *arguments, **options):
    return ansible.playbook(project / "provision.yml", *arguments, inventory=project / "terraform.yml", **options)


def test_the_command_changes_nothing_of_the_users_without_force(project):
    write_tree(project, {"provision.yml": "mine"})
    run = convert(project, SIMPLE)
    assert (run.code, "would overwrite" in run.stderr, (project / "terraform.yml").exists()) == (1, True, False)
    run = convert(project, SIMPLE, "--force")
    assert (run.code, "once:" in written(project), (project / "main.tf").read_text()) == (0, True, SIMPLE)


def test_the_playbook_does_what_the_command_does_and_an_unconverted_step_fails(project, ansible):
    assert convert(project, SIMPLE.replace("é", "{{ ${nonsense(1)} }}"), "--output", project / "a").code == 3
    settings = json.dumps({"handoff_folder": "project", "handoff_output": "project/b"})
    run = ansible.playbook("handoff.terraform.convert", "-e", settings, check=False)
    assert (run.code, "`nonsense(1)`" in run.output, read_tree(project / "b")) == (2, True, read_tree(project / "a"))
    run = provision(ansible, project / "a", check=False)
    assert (run.code, "main.tf:3: `nonsense(1)`" in run.output) == (2, True)


@pytest.mark.parametrize(
    "names", [["failures", "machines", "shell_text"], pytest.param(NAMES, marks=pytest.mark.slow)], ids=["some", "all"]
)
def test_the_output_is_clean_under_ansible_lint(names, ansible, tmp_path):
    for name in (*names, *WITHOUT_TERRAFORM):
        assert handoff_terraform("convert", copy_project(name, tmp_path / name)).code == 0
    ours = [path for path in tmp_path.glob("*/**/*.yml") if not (PROJECTS / path.relative_to(tmp_path)).exists()]
    run = ansible.run("ansible-lint", "--offline", "--strict", "--profile", "production", *ours)
    assert "0 failure(s), 0 warning(s)" in run.output


@pytest.mark.every_core
def test_instances_run_side_by_side_and_with_one_fork_in_turn(ansible, tmp_path):
    together, in_turn = (copy_project(name, tmp_path / name) for name in ("handshake", "one_at_a_time"))
    write_state(together, *(resource("terraform_data", "node", index, id=str(index)) for index in range(2)))
    write_state(in_turn, *(resource("terraform_data", "database", key, id=key) for key in "abc"))
    for folder, forks in ((together, 2), (in_turn, 1)):
        handoff_terraform("convert", folder)
        provision(ansible, folder, "--forks", forks)
    assert read_tree(together / "out").keys() == {"token-0", "token-1"}
    assert read_tree(in_turn / "out") == {"log": "create a\ncreate b\ncreate c\n"}


def test_a_step_that_removes_its_own_login_does_not_stop_later_runs(ansible, tmp_path):
    with serve_sshd(tmp_path / "machine", address=HOSTS[0]) as machine:
        project = copy_project("lockout", tmp_path / "project", machine.port, machine.user, machine.key)
        handoff_terraform("convert", project)
        for number in "12":
            harden = resource("terraform_data", "harden", id="0")
            write_state(project, harden, resource("terraform_data", "report", id=number))
            provision(ansible, project, env={"ANSIBLE_HOME": str(tmp_path / number)})
    assert ((machine.home / "log").read_text(), (project / "out/log").read_text()) == ("hardened\n", "reported\n" * 2)


def test_adoption_leaves_out_a_tainted_instance(project, ansible):
    convert(project, SIMPLE.replace("{\n", "{\ncount = 2\n", 1).replace("é", "${count.index}"))
    tainted = resource("null_resource", "a", 1, id="2", record={"status": "tainted"})
    write_state(project, resource("null_resource", "a", 0, id="1"), tainted)
    assert "null_resource.a[1] is not adopted" in provision(ansible, project, "-e", "handoff_adopt=true").output
    provision(ansible, project, env={"ANSIBLE_HOME": str(project / "teammate")})
    assert (project / "log").read_text() == "1\n"


def test_the_users_own_inventory_says_which_state_and_limit_chooses_instances(ansible, tmp_path):
    text = SIMPLE.replace("{\n", '{\nfor_each = toset(["x", "y"])\n', 1)
    stacks = {"terraform/app": text.replace("é", "${terraform.workspace} ${each.key}"), "terraform/net": "locals {}"}
    for name, main in stacks.items():
        write_tree(tmp_path / name, {"main.tf": main})
        instances = (resource("null_resource", "a", key, id=name + key) for key in "xy")
        write_state(tmp_path / name / "terraform.tfstate.d/prod", *instances)
    handoff_terraform("convert", tmp_path / "terraform/app", "--output", tmp_path)
    (tmp_path / "terraform.yml").unlink()
    sources = [{"project_path": f"../{name}", "workspace": "prod"} for name in stacks]
    ansible.configure("inventory/terraform.yml", sources=sources)
    ansible.playbook("provision.yml", "--limit", "localhost,*.y", inventory="inventory/")
    assert (tmp_path / "terraform/app/log").read_text() == "prod y\n"
    ansible.playbook("provision.yml", inventory="inventory/")
    assert (tmp_path / "terraform/app/log").read_text() == "prod y\nprod x\n"


def test_a_rename_or_an_unread_state_stops_the_playbook(project, ansible):
    convert(project, SIMPLE)
    moved = "moved {\nfrom = null_resource.a\nto = null_resource.b\n}\n"
    write_tree(project, {"main.tf": SIMPLE.replace('"a"', '"b"') + moved})
    run = provision(ansible, project, check=False)
    assert (run.code, "main.tf:6 renames null_resource.a to null_resource.b" in run.output) == (2, True)
    (project / "terraform.tfstate").write_text("{")
    run = provision(ansible, project, env={"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "0"}, check=False)
    assert (run.code, "was not read" in run.output) == (2, True)


def test_a_failure_stops_what_depends_on_it_and_the_next_run_goes_on_there(project, ansible):
    commands = ("echo ${count.index} >> first", "test ${count.index} = 0 -o -f mended")
    steps = "".join(f'provisioner "local-exec" {{\n command = "{command}"\n}}\n' for command in commands)
    later = SIMPLE.replace("{\n", "{\ndepends_on = [aws_instance.web]\n", 1)
    write_state(project, ec2("web", 0), ec2("web", 1, id="i-2"), resource("null_resource", "a", id="1"))
    convert(project, f'resource "aws_instance" "web" {{\n count = 2\n{steps}}}\n{later}')
    assert (provision(ansible, project, check=False).code, (project / "log").exists()) == (2, False)
    (project / "mended").touch()
    provision(ansible, project)
    assert (sorted((project / "first").read_text().split()), (project / "log").read_text()) == (["0", "1"], "é\n")


def test_a_failed_destroy_time_step_stops_the_destruction(ansible, tmp_path):
    text = SIMPLE.replace("null_resource", "terraform_data").replace('"echo é >> log"', '"false"\nwhen = destroy')
    terraform = Terraform(tmp_path / "project")
    convert(terraform.folder, text)
    terraform.apply()
    write_tree(terraform.folder, {"main.tf": 'resource "terraform_data" "a" {}'})
    arguments = ("handoff.terraform.destroy", "-e", "handoff_confirm_destroy=true")
    run = ansible.playbook(*arguments, inventory=terraform.folder / "terraform.yml", env=terraform.env, check=False)
    assert (run.code, terraform.run("state", "list").stdout) == (2, "terraform_data.a\n")


def test_a_deployment_that_replaces_an_instance_under_the_same_id_runs_its_steps_again(project, ansible):
    write_state(project, resource("acme_bucket", "a", id="logs"))
    convert(project, SIMPLE.replace("null_resource", "acme_bucket"))
    provision(ansible, project)
    applied = {"handoff_applied": {"sources": {"project": {"replaced": ["acme_bucket.a"]}}}}
    provision(ansible, project, "-e", json.dumps(applied))
    provision(ansible, project)
    assert (project / "log").read_text() == "é\né\n"


def test_values_are_read_at_each_run_from_wherever_terraform_gets_them(project, ansible):
    declared = "".join(f'variable "{name}" {{ default = "default" }}\n' for name in "abcdez")
    declared += 'variable "f" { type = list(string) }\nvariable "g" { type = object({ h = optional(string) }) }\n'
    values = '${var.a} ${var.b} ${var.c} ${var.d} ${var.e} ${var.f[1]} ${defaults(var.g, { h = "filled" }).h}'
    declared += 'variable "on" { type = bool }\nvariable "first" { default = null }\n'
    steps = SIMPLE.replace("é", values + " ${var.on} ${var.z}")
    steps = steps.replace("provisioner", 'provisioner "local-exec" { command = var.first }\nprovisioner', 1)
    write_tree(project, {"prod.tfvars": 'b = "old"\n'})
    convert(project, declared + steps, "--var-file", project / "prod.tfvars")
    write_tree(project, {"prod.tfvars": 'b = "file"\n', "terraform.tfvars": 'c = "automatic"\ng = {}\n'})
    own = {"project": {"variables": {"d": "deployed"}}}
    settings = {"handoff_variables": {"a": "shared", "d": "shared"}, "handoff_per_source": own}
    given = json.dumps(settings | {"var_e": "extra", "var_on": False})
    first = "var_first='echo whole >> log'"
    provision(ansible, project, "-e", given, "-e", first, env={"TF_VAR_f": '["a", "environment"]'})
    assert (
        project / "log"
    ).read_text() == "whole\nshared file automatic deployed extra environment filled false default\n"


def test_a_value_that_only_terraform_was_given_stops_the_playbook_and_an_excluded_step_runs_once(ansible, tmp_path):
    step = SIMPLE.replace("null_resource", "terraform_data")
    text = 'variable "ver" { default = 1 }\n' + step.replace("é", "install ${var.ver}").replace(
        "{\n", "{\ninput = var.ver\n", 1
    )
    terraform = Terraform(tmp_path / "project")
    write_tree(terraform.folder, {"main.tf": text + step.replace('"a"', '"b"')})
    ansible.playbook("handoff.terraform.convert", "-e", "handoff_folder=project handoff_exclude=terraform_data.b")
    write_tree(terraform.folder, {"main.tf": text.partition("  provisioner")[0] + "}\n" + step.replace('"a"', '"b"')})
    terraform.apply("-var", "ver=2")
    run = provision(ansible, terraform.folder, check=False)
    assert (run.code, "var.ver had another value" in run.output) == (2, True)
    provision(ansible, terraform.folder, env={"TF_VAR_ver": "2"})
    assert (terraform.folder / "log").read_text() == "é\ninstall 2\n"


def test_the_liberties_of_terraform_0_11(project, ansible):
    """Terraform 0.11.14 gives these values."""
    values = '%{http_code} ${upper("a\nb")} ${lookup(local.a["b"], "c")} ${floor(7 / 2)} ${3 == "3"} ${"$"}$'
    convert(project, "locals {\n a = {\n b {\n c = 1\n}\n}\n}\n" + SIMPLE.replace("é", f"'{values}'"))
    instance = {"type": "null_resource", "primary": {"id": "1", "attributes": {"id": "1"}}}
    module = {"path": ["root"], "resources": {"null_resource.a": instance}}
    state = {"version": 3, "terraform_version": "0.11.14", "modules": [module]}
    write_tree(project, {"terraform.tfstate": json.dumps(state)})
    provision(ansible, project)
    assert (project / "log").read_text() == "%{http_code} A\nB 1 3 true $$\n"


def test_a_secret_stays_in_its_file_and_is_not_copied_from_a_command_that_repeats_it(project, ansible):
    later = SIMPLE.replace('"a"', '"b"').replace("é", "${local.passwords.alice} ${local.passwords.bob}")
    convert(
        project,
        'locals { passwords = { alice = "marked1", bob = "marked2" } }\n' + SIMPLE.replace("é", "a -pmarked2") + later,
    )
    provision(ansible, project, "-e", "passwords_bob=B")
    assert ("marked" in written(project), (project / "log").read_text()) == (False, "a -pB\nmarked1 marked2\n")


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
    for name in ("aws_instance_web_password", "aws_instance_web_private_key", "token"):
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
    path = project / "tasks/provision/null_resource.a.yml"
    (block,) = yaml.safe_load(path.read_text())
    values = {**block["vars"], "script_path": block["block"][0]["handoff.terraform.remote_exec"].get("script_path")}
    others = {name: value for name, value in block["vars"].items() if name != "ansible_connection"}
    ansible.write(path, [{"name": "Show", "debug": {"msg": values}, "vars": others}])
    return provision(ansible, project, "-e", "var_kind=winrm").result("Show")["msg"]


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
def test_a_key_is_pinned_to_the_machine_and_the_agent_is_forwarded_only_if_asked_for(project, ansible, tmp_path):
    def note(name):
        return f'provisioner "remote-exec" {{\n inline = ["echo {name} $${{SSH_AUTH_SOCK:+agent}} >> log"]\n}}'

    def run(machine_id, setup_id):
        web = ec2("web", id=machine_id, private_ip="127.0.0.1", public_ip="")
        write_state(project, web, resource("terraform_data", "a", id=setup_id))
        return provision(ansible, project, env={"SSH_AUTH_SOCK": str(socket)}, check=False)

    folder, socket = tmp_path / "machine", tmp_path / "agent"
    ansible.env["ANSIBLE_SSH_COMMON_ARGS"] = "-F /dev/null"
    with serve(["ssh-agent", "-D", "-a", socket], ready=socket.exists, log=tmp_path / "agent.log"):
        with serve_sshd(folder) as machine:
            text = f'resource "aws_instance" "web" {{\n{on_machine(machine, note("web"))}\n}}\n'
            later = on_machine(machine, note("a"), "agent = true") + "\ndepends_on = [aws_instance.web]"
            summary = convert(project, f'{text}resource "terraform_data" "a" {{\n{later}\n}}\n').output
            assert ("checks SSH host keys" in summary, "the agent: main.tf:21: agent = true" in summary) == (True, True)
            assert run("i-1", "1").code == 0
        with serve_sshd(folder, port=machine.port, host_key=tmp_path / "other"):
            assert "HOST IDENTIFICATION HAS CHANGED" in run("i-1", "2").output
            assert run("i-2", "2").code == 0
    assert (machine.home / "log").read_text() == "web\na agent\n" * 2


def test_the_documented_salt_example_runs_the_role_once(project, ansible, tmp_path):
    write_tree(project, {"states/top.sls": "base: {}\n"})
    write_state(project, resource("null_resource", "a", id="1"))
    with serve_sshd(tmp_path / "machine") as machine:
        write_program(machine.bin / "salt-call", """echo call >> ~/calls; echo '{"local": {}}'""")
        places = {"remote_state_tree": "salt", "remote_pillar_roots": "pillar", "temp_config_dir": "stage"}
        more = "".join(f'{name} = "{machine.home / folder}"\n' for name, folder in places.items())
        salt = f'provisioner "salt-masterless" {{\n "local_state_tree" = "states"\n disable_sudo = true\n{more}}}'
        assert convert(project, f'resource "null_resource" "a" {{\n{on_machine(machine, salt)}\n}}\n').code == 0
        provision(ansible, project)
        calls = (machine.home / "calls").read_text()
        provision(ansible, project)
        assert ((machine.home / "calls").read_text(), read_tree(machine.home / "salt")) == (
            calls,
            {"top.sls": "base: {}\n"},
        )
