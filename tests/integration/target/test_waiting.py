import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.sshd import make_key, serve_sshd, write_program
from support.states import ec2, write_state
from support.steps import run_steps, statuses, step, write_tree


def test_a_late_machine_is_waited_for(ansible, tmp_path):
    with serve_sshd(tmp_path / "machine") as machine:
        pass
    steps = {
        "expired": step("file", content="", destination="t", timeout="0.3s"),
        "boot": step("local_exec", command="touch boot"),
        "wait": step("wait_for_machine", timeout=60),
    }
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_steps, ansible, machine, steps)
        while not (tmp_path / "boot").exists() and not running.done():
            time.sleep(0.05)
        time.sleep(1.5)
        with serve_sshd(tmp_path / "machine", port=machine.port):
            run = running.result()
    assert statuses(run) == {"expired": "unreachable", "boot": "changed", "wait": "ok"}
    assert "Connection refused" in run.result("expired")["msg"]


def test_the_last_real_error_is_shown(ansible, machine):
    write_tree(
        ansible.folder,
        {"known": f"[127.0.0.1]:{machine.port} {make_key(ansible.folder / 'other').with_suffix('.pub').read_text()}"},
    )
    steps = {
        "key": step("remote_exec", {"vars": {"ansible_ssh_private_key_file": "other"}}, inline="true", timeout=0),
        "host-key": step(
            "wait_for_machine",
            {"vars": {"ansible_ssh_common_args": "-F /dev/null -o UserKnownHostsFile=known"}},
            timeout=60,
        ),
        "new-key": step(
            "wait_for_machine", {"vars": {"ansible_ssh_common_args": "-F /dev/null -o UserKnownHostsFile=/dev/null"}}
        ),
        "no-commands": step("wait_for_machine", timeout=0),
    }
    write_program(machine.home.with_name("login"), "echo Please log in as another user.")
    run = run_steps(ansible, machine, steps)
    assert statuses(run) == dict.fromkeys(steps, "unreachable")
    assert "Permission denied" in run.result("key")["msg"]
    assert run.result("host-key")["msg"].endswith("Host key verification failed.")
    assert "set `host_keys: per_machine`" in run.result("new-key")["msg"]
    assert "Gave up" not in run.result("host-key")["msg"]
    assert "Please log in as another user" in run.result("no-commands")["msg"]


def test_cloud_init(ansible, machine):
    """Against a stand-in that gives the answers in $ANSWERS in turn."""
    stand_in = (
        'echo >> "$NAME"; answer=$(echo "$ANSWERS" | cut -d, -f"$(wc -l < "$NAME")"); printf "status: $answer\\n"'
    )
    write_tree(machine.home, {"bin": None})
    write_program(machine.home / "bin/cloud-init", stand_in)
    answers = {
        "done": "not started,running,done",
        "disabled": "disabled",
        "degraded": "done\\nextended_status: degraded done",
        "error": "error\\nextended_status: error - running,error\\ndetail: a bad package",
        "slow": "running",
    }
    steps = {
        name: step(
            "wait_for_machine",
            {"environment": {"NAME": name, "ANSWERS": text, "PATH": str(machine.home / "bin")}},
            cloud_init=True,
            timeout=1 if name == "slow" else 60,
        )
        for name, text in answers.items()
    }
    run = run_steps(ansible, machine, steps | {"absent": step("wait_for_machine", cloud_init=True)})
    assert {name: run.result(name).get("cloud_init", status) for name, status in statuses(run).items()} == {
        "done": "done",
        "disabled": "disabled",
        "degraded": "done",
        "error": "failed",
        "slow": "failed",
        "absent": "absent",
    }
    assert (machine.home / "done").read_text() == "\n" * 3
    assert "recoverable errors" in run.output
    assert "a bad package" in run.result("error")["msg"]
    assert "Last error: status: running" in run.result("slow")["msg"]


@pytest.mark.every_core
def test_a_machine_without_an_address_is_not_waited_for(ansible, tmp_path):
    write_state(tmp_path, ec2("stopped", private_ip=""))
    play = {"hosts": "all", "gather_facts": False, "tasks": [step("wait_for_machine", timeout=20)]}
    assert "The machine has no address" in ansible.playbook([play], inventory=ansible.configure(), check=False).output
