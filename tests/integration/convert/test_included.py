"""Playbooks that Terraform used to call, inside the converted one. test_projects.py compares them with Terraform."""

import pytest

from support.command import handoff_terraform
from support.converted import HOSTS, copy_project
from support.sshd import serve_sshd
from support.states import ec2, resource, write_state
from support.steps import write_tree

MAIN = """
resource "null_resource" "a" {
  count = 2
  provisioner "local-exec" {
    command = "cd plays && ansible-playbook -c local -e number=${count.index} -e @secret.yml site.yml"
  }
  provisioner "local-exec" {
    command = "echo after ${count.index} >> log"
  }
}
"""
SITE = """
- hosts: all
  gather_facts: false
  vars: { number: overridden }
  tasks:
    - name: Own task
      raw: >-
        test {{ number }}{{ inventory_hostname }} != 1y -o -f {{ playbook_dir }}/mended &&
        echo {{ number }} {{ inventory_hostname }} {{ groups.all | length }} {{ word }} >> {{ playbook_dir }}/../log
      throttle: 1
    - file: { path: "{{ playbook_dir }}/made", state: directory }
      when: number == "0" and inventory_hostname == "x"
      vars: { ansible_python_interpreter: "{{ ansible_playbook_python }}" }
"""


def provision(ansible, project, *arguments, **options):
    return ansible.playbook(project / "provision.yml", *arguments, inventory=project / "terraform.yml", **options)


@pytest.fixture
def project(tmp_path, ansible):
    folder = tmp_path / "project"
    settings = "[defaults]\ninventory = hosts\nvault_password_file = password\n"
    plays = {"site.yml": SITE, "hosts": "x\ny\n", "ansible.cfg": settings}
    plays |= {"password": "sesame", "secret.yml": "word: hid"}
    write_tree(folder, {"main.tf": MAIN} | {f"plays/{name}": text for name, text in plays.items()})
    ansible.run("ansible-vault", "encrypt", "--vault-pass-file", folder / "plays/password", folder / "plays/secret.yml")
    write_state(folder, ec2("bystander"), *(resource("null_resource", "a", key, id=str(key)) for key in range(2)))
    assert handoff_terraform("convert", folder).code == 0
    ansible.env["ANSIBLE_CONFIG"] = str(tmp_path / "none.cfg")  # Only without one is the folder's own looked for.
    return folder


@pytest.mark.every_core
def test_the_plays_see_only_their_own_command_line_and_a_failure_on_one_host_is_resumed(project, ansible):
    run = provision(ansible, project, check=False)
    assert (run.code, "TASK [Own task]" in run.output, "site.yml failed on y" in run.output) == (2, True, True)
    (project / "plays/mended").touch()
    provision(ansible, project, "--forks", 1)
    lines = ["0 x 2 hid", "0 y 2 hid", "1 x 2 hid", "1 x 2 hid", "1 y 2 hid", "after 0", "after 1"]
    assert ((project / "log").read_text().splitlines(), (project / "plays/made").is_dir()) == (lines, True)


@pytest.mark.slow
def test_check_mode_changes_nothing_and_what_cannot_be_followed_is_refused(project, ansible):
    assert "TASK [Own task]" in provision(ansible, project, "--check").output
    assert "Run the included" in provision(ansible, project, "--list-hosts").output
    own = project / "provision-null_resource.a.yml"
    text = own.read_text()
    own.write_text("\n\n".join(part for part in text.split("\n\n") if "included_playbooks" not in part))
    assert "included has not run" in provision(ansible, project, "--check", check=False).output
    own.write_text(text)
    (project / "plays/hosts").unlink()
    assert "hosts is not in" in provision(ansible, project, check=False).output
    write_tree(project, {"plays/ansible.cfg": "[defaults]\nhash_behaviour = merge\n"})
    assert "can only apply to a whole run" in provision(ansible, project, check=False).output
    assert not (project / "log").exists()


@pytest.mark.slow
def test_a_machines_playbook_that_fails_everywhere_is_not_recorded_and_shows_no_secret(ansible, tmp_path):
    project = tmp_path / "project"
    command = "ansible-playbook -i ${self.id}, -c local -e password=${var.db_password} site.yml"
    step = f'provisioner "local-exec" {{\ncommand = "{command}"\n}}'
    main = f'variable "db_password" {{ default = "marked" }}\nresource "aws_instance" "web" {{\n{step}\n}}\n'
    check = {"assert": {"that": ["password | length == 6", "lookup('env', 'MENDED') == 'yes'"]}}
    ansible.write(project / "site.yml", [{"hosts": "all", "gather_facts": False, "tasks": [check]}])
    write_tree(project, {"main.tf": main})
    write_state(project, ec2("web"))
    handoff_terraform("convert", project)
    runs = [provision(ansible, project, "-vvvv", env={"MENDED": word}, check=False) for word in ("no", "yes", "no")]
    assert [(run.code, "TASK [assert]" in run.output) for run in runs] == [(2, True), (0, True), (0, False)]
    assert not any("marked" in run.output for run in runs)


@pytest.fixture
def machine(tmp_path):
    with serve_sshd(tmp_path / "machine", address=HOSTS[1]) as served:
        yield served


def converted(name, tmp_path, machine):
    project = copy_project(name, tmp_path / "project", machine.port, machine.user, machine.key)
    assert handoff_terraform("convert", project).code == 0
    return project


@pytest.mark.slow
@pytest.mark.every_core
def test_the_providers_resource_runs_when_it_is_new_or_an_argument_changes(ansible, tmp_path, machine):
    """The state is a stand-in, after the provider's schema."""
    project = converted("provider_resource", tmp_path, machine)
    login = {"ansible_user": machine.user, "ansible_port": machine.port, "ansible_ssh_private_key_file": machine.key}
    given = {"playbook": "site.yml", "name": HOSTS[1], "groups": ["web", "live"], "var_files": ["settings.yml"]}
    for word, binary in (("two words", "ansible-playbook"), ("two words", "true"), ("changed", "true")):
        variables = {name: str(value) for name, value in login.items()} | {"word": word}
        own = {"id": "noon", "tags": ["wanted"], "extra_vars": variables, "ansible_playbook_binary": binary}
        instance = resource("ansible_playbook", "web", 0)
        instance["instances"][0]["attributes"] = given | own
        write_state(project, instance)
        provision(ansible, project)
    assert (machine.home / "log").read_text() == f"two words {HOSTS[1]} live,web 1\nchanged {HOSTS[1]} live,web 1\n"


@pytest.mark.slow
@pytest.mark.every_core
def test_the_providers_action_runs_for_the_instances_that_meet_its_condition(ansible, tmp_path, machine):
    project = converted("provider_action", tmp_path, machine)
    write_state(project, *(resource("terraform_data", "web", key, id=str(key)) for key in range(2)))
    provision(ansible, project)
    assert (machine.home / "log").read_text() == "number-1 web 1\n"
