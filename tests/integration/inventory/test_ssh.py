"""`bastion` and `host_keys`, against real servers."""

import pytest

from support.programs import free_port
from support.sshd import make_key, serve_sshd
from support.states import ec2, write_state

WHERE = {"name": "where", "handoff.terraform.remote_exec": {"inline": ["pwd"], "timeout": 2}}
NO_CONFIG = {"ANSIBLE_SSH_COMMON_ARGS": "-F /dev/null"}


def visit(ansible, *arguments, **options):
    play = {"hosts": "app", "gather_facts": False, "tasks": [WHERE]}
    return ansible.playbook([play], *arguments, inventory="terraform.yml", env=NO_CONFIG, **options)


@pytest.mark.every_core
def test_a_bastion_that_only_forwards_and_has_its_own_key(ansible, tmp_path):
    key = make_key(tmp_path / "the bastion's key")
    with (
        serve_sshd(
            tmp_path / "hop", address="127.0.0.2", key=make_key(tmp_path / "k"), config="MaxSessions 0\nLogLevel DEBUG"
        ) as hop,
        serve_sshd(tmp_path / "app", address="127.0.0.3") as app,
    ):
        key.write_bytes(hop.key.read_bytes())
        key.with_name(f"{key.name}.pub").unlink()
        write_state(tmp_path, ec2("gate", public_ip=hop.address), ec2("app", private_ip=app.address))
        ansible.write("host_vars/gate.yml", {"ansible_port": hop.port})
        ansible.write("host_vars/app.yml", {"ansible_port": app.port})
        ansible.configure(bastion={"host": "gate", "key": key.name}, host_keys="per_machine")
        run = visit(ansible, "--private-key", app.key)
    assert run.result("where")["stdout"].strip() == str(app.home)
    assert f"target {app.address} port {app.port}" in hop.log.read_text()
    pins = (tmp_path / ".ansible/handoff_known_hosts.v1").read_text()
    assert [line.split()[0] for line in pins.splitlines()] == ["aws_instance.i-gate", "aws_instance.i-app"]


def test_a_bastion_by_address_lends_the_targets_login(ansible, tmp_path):
    with (
        serve_sshd(tmp_path / "app", address="127.0.0.3") as app,
        serve_sshd(tmp_path / "hop", address="127.0.0.2", key=app.key) as hop,
    ):
        write_state(tmp_path, ec2("app", private_ip=app.address))
        ansible.write("group_vars/all.yml", {"ansible_port": app.port})
        ansible.configure(bastion={"host": hop.address, "port": hop.port})
        ansible.env["ANSIBLE_HOST_KEY_CHECKING"] = "false"
        ansible.playbook(
            [{"hosts": "app", "gather_facts": False, "tasks": [WHERE]}],
            *("--private-key", app.key, "--ssh-common-args", "-F /dev/null -o UserKnownHostsFile=/dev/null"),
            inventory="terraform.yml",
        )
    assert "Accepted publickey" in hop.log.read_text()


def test_a_replaced_machine_connects_and_a_changed_key_is_refused(ansible, tmp_path):
    port = free_port()
    ansible.configure(host_keys="per_machine")
    ansible.env["ANSIBLE_HOST_KEY_CHECKING"] = "false"

    def visit_as(machine_id, host_key):
        with serve_sshd(tmp_path / "app", port=port, host_key=tmp_path / host_key) as app:
            write_state(tmp_path, ec2("app", id=machine_id, private_ip=app.address))
            ansible.write("group_vars/all.yml", app.login)
            return visit(ansible, check=False)

    assert visit_as("i-1", "first").code == 0
    assert visit_as("i-2", "second").code == 0
    changed = visit_as("i-2", "third")
    assert changed.code != 0
    assert "Host key verification failed" in changed.output


def test_keys_pinned_in_format_1_are_honoured(ansible, tmp_path):
    other = make_key(tmp_path / "other").with_suffix(".pub").read_text()
    ansible.write(".ansible/handoff_known_hosts.v1", f"aws_instance.i-app {other}")
    ansible.configure(host_keys="per_machine")
    with serve_sshd(tmp_path / "app") as app:
        write_state(tmp_path, ec2("app", private_ip=app.address))
        ansible.write("group_vars/all.yml", app.login)
        assert "Host key verification failed" in visit(ansible, check=False).output
