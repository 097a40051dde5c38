# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a run leaves on the machine when it is stopped."""

import os
import signal
import subprocess

import pytest

from support.shells import wait_until
from support.sshd import inventory_of, write_program
from support.steps import read_tree, run_steps, statuses, step, write_tree

HOLD = "timeout 60 sh -c 'until [ -e \"$HOME/../go\" ]; do sleep 0.05; done'"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=["ctrl-c", "terminated"])
def test_an_interrupt_leaves_nothing_behind(ansible, machine, number):
    write_tree(machine.home, {"t": "old"})
    (ansible.folder / "large").write_bytes(bytes(40_000_000))
    # The upload is held in its second request, when the first has left its stage.
    write_program(machine.bin / "rmdir", f'/bin/rmdir "$@"; if mkdir "$HOME/../held"; then {HOLD}; fi')
    tasks = [
        step("remote_exec", {"when": "inventory_hostname == 'a'"}, inline=["echo > ../runs", HOLD], stream=True),
        step("file", {"when": "inventory_hostname == 'b'"}, source="large", destination="t"),
    ]
    playbook = ansible.write("play.yml", [{"hosts": "all", "gather_facts": False, "strategy": "free", "tasks": tasks}])
    command = [ansible.bin / "ansible-playbook", "-i", ansible.write("hosts.yml", inventory_of(a=machine, b=machine))]
    with subprocess.Popen(
        [*command, playbook],
        env=os.environ | ansible.env,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits "ignore".
    ) as process:
        wait_until(lambda: all(machine.home.with_name(name).exists() for name in ("held", "runs")))
        assert list(machine.home.glob(".handoff-upload-*"))
        os.killpg(process.pid, number)
    machine.home.with_name("go").touch()
    wait_until(lambda: not [*machine.tmp.iterdir(), *machine.home.glob(".handoff-upload-*")])
    assert read_tree(machine.home) == {"t": "old"}


def test_a_rerun_after_a_cut_connection_waits_for_the_script(ansible, machine):
    waited = f"timeout 60 sh -c 'until grep -q Waiting {ansible.folder}/log; do sleep 0.05; done'"
    script = ["echo start >> log", 'kill $(pgrep -P "$(cat ../pid)")', waited, "echo end >> log"]
    task = step("remote_exec", inline=script, once="a")
    run = run_steps(ansible, machine, {"cut": task, "rerun": task}, env={"ANSIBLE_LOG_PATH": ansible.folder / "log"})
    assert statuses(run) == {"cut": "unreachable", "rerun": "ok"}
    assert "'a' is already running for id-web" in run.output
    assert (machine.home / "log").read_text() == "start\nend\n"
