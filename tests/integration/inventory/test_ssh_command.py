"""`handoff-terraform ssh`, against real servers, in a repository with `inventory/` and `terraform/`."""

import os
import pty
import select
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from support.command import on_core
from support.keys import key_named
from support.logins import USER, files_with, machine, serve
from support.sshd import serve_sshd, write_program
from support.states import ec2, write_state

KEY, HOST_KEY, HOP_KEY, HOP_HOST_KEY = map(key_named, ("key", "host", "hop", "hop's host"))
PASSWORD = "it's {{ 1 }} $HOME é"
needs_root = pytest.mark.skipif(os.getuid() != 0, reason="only root's sshd can check a password")


@pytest.fixture(autouse=True)
def _repository(ansible):
    ansible.configure("inventory/terraform.yml", project_path="../terraform", login="auto")
    ansible.env["ANSIBLE_SSH_COMMON_ARGS"] = "-F /dev/null"


@pytest.fixture
def app(ansible, tmp_path):
    """A machine whose key, user and host key are in the state. With no command, a login gets a shell."""
    write_state(tmp_path / "terraform", *machine("app", KEY, HOST_KEY, private_ip="127.0.0.1"))
    shell = write_program(tmp_path / "shell", 'exec /bin/sh ${2:+-c "$2"}')
    with serve(tmp_path / "app", KEY, HOST_KEY, shell=shell) as server:
        ansible.write("group_vars/terraform.yml", {"ansible_port": "{{ ports[inventory_hostname] }}"})
        ansible.write("inventory/host_vars/app.yml", {"ports": {"app": server.port}})
        yield server


def command(ansible, *arguments, host="app"):
    return on_core(ansible, "ssh", host, "-i", "inventory", *arguments)


def ssh(ansible, *arguments, host="app", **options):
    return ansible.run(*command(ansible, *arguments, host=host), check=False, **options)


@contextmanager
def started(ansible, words, **streams):
    with subprocess.Popen(words, cwd=ansible.folder, env=os.environ | ansible.env, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def on_a_terminal(ansible, *arguments):
    """Yield the process, and a function that waits for some text and then types a line."""
    ours, theirs = pty.openpty()

    def answer(question, line):
        seen = b""
        while question.encode() not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 1)
        os.write(ours, f"{line}\n".encode())

    words = ["setsid", "--ctty", *command(ansible, *arguments)]
    with (
        os.fdopen(ours),
        os.fdopen(theirs),
        started(ansible, words, stdin=theirs, stdout=theirs, stderr=theirs) as process,
    ):
        yield process, answer


def leftovers(ansible):
    """Return the secrets and the sockets of open connections that are in Ansible's home."""
    home = ansible.folder / ".ansible"
    return [*files_with(KEY.body, home), *files_with(PASSWORD, home), *filter(lambda p: p.is_socket(), home.rglob("*"))]


@pytest.mark.every_core
def test_a_command_gets_its_words_and_input_and_gives_its_output_and_status(ansible, app):
    words = command(ansible, "--", "echo", "-i", "--", "$PWD;", "cat;", "echo e >&2; exit 7")
    with started(ansible, words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        output = process.communicate(b"\0\xff\n", timeout=60)
    assert (process.returncode, output) == (7, (f"-i -- {app.home}\n".encode() + b"\0\xff\n", b"e\n"))
    assert leftovers(ansible) == []


@pytest.mark.parametrize("arguments", [(), ("-t", "--", "sh")])
def test_a_shell_has_a_terminal(ansible, app, arguments):
    with on_a_terminal(ansible, *arguments) as (process, answer):
        answer("# " if os.getuid() == 0 else "$ ", "test -t 0 && exit 5")
        assert process.wait(60) == 5


@pytest.mark.parametrize(
    "number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name
)
def test_no_key_is_left_after_a_signal(ansible, app, number):
    words = ["env", "--default-signal", *command(ansible, "--", "echo ready; cat")]
    with started(ansible, words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"ready\n"
        assert [file.stat().st_mode & 0o777 for file in leftovers(ansible)] == [0o600]
        process.send_signal(number)
        if number == signal.SIGKILL:
            process.wait()
            deadline = time.monotonic() + 20
            while list(ansible.folder.rglob("v1-key-*")) and time.monotonic() < deadline:
                time.sleep(0.1)
        else:
            # The output ends only once ssh has.
            assert (process.wait(20), process.stdout.read()) == (128 + number, b"")
        assert leftovers(ansible) == []


@pytest.mark.slow
def test_the_users_own_key_and_user_win(ansible, app, tmp_path):
    write_state(tmp_path / "terraform", *machine("app", key_named("revoked"), HOST_KEY, private_ip="127.0.0.1"))
    assert ssh(ansible, "--private-key", app.key, "--", "pwd").stdout == f"{app.home}\n"
    ansible.write("group_vars/all.yml", {"ansible_ssh_private_key_file": str(app.key)})
    assert ssh(ansible, "--", "pwd").stdout == f"{app.home}\n"
    refused = ssh(ansible, "-u", "no-such-user", "--", "pwd")
    assert (refused.code, "no-such-user@127.0.0.1: Permission denied" in refused.stderr) == (255, True)


def test_through_a_bastion_with_keys_of_its_own(ansible, app, tmp_path):
    with serve(tmp_path / "hop", HOP_KEY, HOP_HOST_KEY, address="127.0.0.2", config="MaxSessions 0") as hop:
        gate = machine("gate", HOP_KEY, HOP_HOST_KEY, public_ip=hop.address)
        write_state(tmp_path / "terraform", *gate, *machine("app", KEY, HOST_KEY, private_ip=app.address))
        ansible.configure("inventory/terraform.yml", project_path="../terraform", login="auto", bastion="gate")
        ansible.write("host_vars/gate.yml", {"ansible_port": hop.port})
        run = ssh(ansible, "--", "pwd")
    assert run.stdout == f"{app.home}\n", run.stderr
    assert "Accepted publickey" in hop.log.read_text()
    assert not files_with(HOP_KEY.body, tmp_path / ".ansible")


def test_another_host_key_than_the_states_is_refused(ansible, app, tmp_path):
    write_state(tmp_path / "terraform", *machine("app", KEY, key_named("another host"), private_ip=app.address))
    run = ssh(ansible, "--", "pwd")
    assert (run.code, run.stdout, "Host key verification failed" in run.stderr) == (255, "", True)


@pytest.mark.slow
def test_it_shares_its_pins_with_ansible(ansible, tmp_path):
    ansible.configure("inventory/terraform.yml", project_path="../terraform", host_keys="per_machine")
    ansible.env["ANSIBLE_SSH_ARGS"] = "-o ControlMaster=no"
    write_state(tmp_path / "terraform", ec2("app", private_ip="127.0.0.1"), ec2("db", private_ip="127.0.0.1"))

    def by_ansible(host, *task):
        return ansible.run("ansible", host, "-i", "inventory", "-m", *task, check=False)

    with serve_sshd(tmp_path / "first") as server:
        ansible.write("group_vars/all.yml", server.login)
        assert by_ansible("app", "handoff.terraform.wait_for_machine", "-a", "cloud_init=false").code == 0
        assert ssh(ansible, "--", "true", host="db").code == 0
    with serve_sshd(tmp_path / "second") as server:
        ansible.write("group_vars/all.yml", server.login)
        # A new home has no pins, so there the key can only come from the record.
        elsewhere = ssh(ansible, "--", "true", env={"ANSIBLE_HOME": str(tmp_path / "new")})
        for run in (elsewhere, by_ansible("db", "raw", "-a", "true")):
            assert (bool(run.code), "HOST IDENTIFICATION HAS CHANGED" in run.output) == (True, True)


@pytest.fixture
def with_password(ansible, tmp_path):
    """A machine whose password is in the state, and whose host key is in the user's own file."""
    config = {"user": USER, "password": PASSWORD, "ssh_pwauth": True, "chpasswd": {"expire": False}}
    user_data = "#cloud-config\n" + yaml.safe_dump(config)
    write_state(tmp_path / "terraform", ec2("app", private_ip="127.0.0.1", user_data=user_data))
    with serve_sshd(tmp_path / "app", password=PASSWORD) as server:
        kept = ("ansible_port", "ansible_ssh_common_args")
        ansible.write("group_vars/all.yml", {name: server.variables[name] for name in kept})
        yield server


@needs_root
@pytest.mark.every_core
def test_a_password_from_the_state(ansible, with_password):
    run = ssh(ansible, "--", "pwd")
    assert (run.stdout, run.stderr, leftovers(ansible)) == (f"{with_password.home}\n", "", [])
    assert "Accepted password" in with_password.log.read_text()


@needs_root
def test_a_password_from_the_users_vault_wins_and_is_tried_once(ansible, with_password):
    ansible.write("host_vars/app.yml", VaultLib().encrypt("ansible_password: canary", VaultSecret(b"phrase")).decode())
    run = ssh(ansible, "--vault-password-file", ansible.write("phrase", "phrase"), "--", "pwd")
    assert (run.code, "canary" in run.output) == (255, False)
    assert with_password.log.read_text().count("Failed password") == 1


@needs_root
def test_the_question_about_a_new_host_key_reaches_the_terminal(ansible, with_password, tmp_path):
    (tmp_path / "app/known_hosts").unlink()
    with on_a_terminal(ansible, "--", "exit 5") as (process, answer):
        answer("(yes/no", "yes")
        assert process.wait(60) == 5


def test_a_key_that_ansible_keeps_in_its_agent(ansible, app, tmp_path):
    if ansible.core == "2.16":
        pytest.skip("ansible-core has an agent from 2.19")
    write_state(tmp_path / "terraform", *machine("app", key_named("revoked"), HOST_KEY, private_ip="127.0.0.1"))
    ansible.write("group_vars/all.yml", {"ansible_private_key": KEY.openssh})
    # The path of the agent's socket must be short.
    run = ssh(ansible, "--", "pwd", env={"ANSIBLE_SSH_AGENT": "auto", "ANSIBLE_LOCAL_TEMP": "/tmp"})
    assert run.stdout == f"{app.home}\n", run.stderr


@pytest.mark.parametrize(
    ("host", "arguments", "words"),
    [
        ("ap", (), "ap is no host of the inventory. Did you mean 'app'?"),
        ("terraform", (), "terraform is a group. Name one of its hosts: app."),
        ("app", ("-e", "ansible_connection=winrm"), "Ansible reaches app with the connection winrm"),
        ("app", ("-e", "ansible_user={{nobody}}"), "Cannot work out ansible_user of app"),
        ("app", ("-e", "ansible_ssh_executable=no-ssh"), "Cannot run no-ssh"),
    ],
)
def test_refusals(ansible, app, host, arguments, words):
    run = ssh(ansible, *arguments, "--", "true", host=host)
    assert (run.code, words in run.output, "Traceback" in run.output) == (1, True, False), run.output
    assert leftovers(ansible) == []
