"""The playbook that waits for each machine and gives it its roles."""

import sys

import pytest

from support.programs import free_port
from support.sshd import serve_sshd
from support.states import ec2, write_state

PLAYBOOK = "handoff.terraform.after_apply"


def note(text):
    return [{"name": "Note", "handoff.terraform.remote_exec": {"inline": f"echo {text} >> history"}}]


@pytest.fixture
def machine(ansible, tmp_path):
    with serve_sshd(tmp_path / "machine") as sshd:
        login = {name: value for name, value in sshd.variables.items() if name != "ansible_host"}
        ansible.write("site/group_vars/terraform.yml", login)
        write_state(tmp_path / "site", ec2("web", private_ip="127.0.0.1", tags={"Role": "web"}))
        ansible.configure("site/terraform.yml")
        yield sshd


def test_an_inventory_without_hosts_fails(ansible):
    run = ansible.playbook(PLAYBOOK, inventory=ansible.configure(missing_state="empty"), check=False)
    assert (run.code, "The inventory has no hosts" in run.output) == (2, True)


def test_roles_come_in_order_and_once_and_a_dead_machine_stops_no_other(ansible, machine, tmp_path):
    machines = [ec2(name, private_ip="127.0.0.1", tags={"Role": "web"}) for name in ("web", "dead")]
    write_state(tmp_path / "site", *machines)
    ansible.write("site/host_vars/dead.yml", {"ansible_port": free_port(), "handoff_timeout": 1})
    roles = {"terraform": ["zebra"], "tag_Role_db": ["db"], "tag_Role_web": ["base", "zebra", "chef"]}
    ansible.write("site/group_vars/all.yml", {"handoff_roles": roles, "handoff_tasks": "last.yml"})
    for name in ("site/roles/zebra", "site/roles/db", "roles/base", ".ansible/roles/chef"):
        ansible.write(f"{name}/tasks/main.yml", note("{{ inventory_hostname }} {{ role_name }}"))
    ansible.write("site/last.yml", note("last"))

    run = ansible.playbook(PLAYBOOK, inventory="site/terraform.yml", check=False)

    assert (machine.home / "history").read_text() == "web zebra\nweb base\nweb chef\nlast\n"
    assert run.code != 0
    assert "Connection refused" in run.result("Wait for the machine", "dead")["msg"]
    assert "no host is in that group" in run.output


@pytest.mark.parametrize("start", ["site", "machine"])
def test_a_role_keeps_ansibles_own_file_module_and_its_plugins(ansible, machine, tmp_path, start):
    variables = {"handoff_roles": {"all": "plain"}, "handoff_gather_facts": False}
    ansible.write("site/host_vars/web.yml", variables | {"ansible_python_interpreter": sys.executable})
    filters = "class FilterModule:\n    def filters(self):\n        return {'shout': str.upper}\n"
    ansible.write("site/roles/plain/filter_plugins/shout.py", filters)
    ansible.write("site/roles/plain/tasks/main.yml", [{"file": "path={{ 'made' | shout }} state=directory"}])

    ansible.playbook(PLAYBOOK, inventory=tmp_path / "site/terraform.yml", cwd=tmp_path / start)

    assert (machine.home / "MADE").is_dir()
