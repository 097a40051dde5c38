import base64
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from support.programs import require
from support.sshd import write_program
from support.steps import read_tree, run_steps, statuses, step, write_tree

AWKWARD = "a'b\"c $(id) `id` \\ é\n{x}"


@pytest.mark.every_core
def test_results(ansible, machine):
    write_program(machine.bin / "noisy", "echo a banner")
    machine.home.with_name("login").write_text(
        machine.home.with_name("login").read_text().replace("cd &&", "noisy; cd &&")
    )
    script = [
        'printf "%s\\r\\n\\n" "$SECRET"',
        "echo one >&2",
        "printf two > /dev/stderr",
        "echo ran >> log",
        "exit 255",
    ]
    steps = {
        "remote": step("remote_exec", {"environment": {"SECRET": AWKWARD}}, inline=script),
        "local": step(
            "local_exec",
            {"register": "made", "environment": {"A": "a", "B": "-"}},
            command='printf "$A$B{""{ 1 }}\\n\\n"',
            environment={"B": "b"},
        ),
        "fed": step("file", content="{{ made.stdout }}", destination="fed"),
        "bytes": step("local_exec", command="printf '\\377'", quiet=True),
        "tolerated": step("remote_exec", {"register": "it", "failed_when": "it.rc != 2"}, inline="echo a,b; exit 2"),
        "check": step("remote_exec", {"check_mode": True}, inline="touch checked", once="check"),
        "check-local": step("local_exec", {"check_mode": True}, command=f"touch {machine.home}/checked"),
    }
    run = run_steps(ansible, machine, steps, "-vvv", variables={"ansible_ssh_retries": 2})
    assert statuses(run) == dict.fromkeys(steps, "changed") | {"remote": "failed"}
    remote = run.result("remote")
    assert (remote["rc"], remote["stdout"], remote["stderr"]) == (255, f"{AWKWARD}\r\n\n", "one\ntwo")
    assert base64.b64decode(run.result("bytes")["stdout_base64"]) == b"\xff"
    assert "cmd" in run.result("local")
    assert "cmd" not in run.result("bytes")
    assert run.result("tolerated")["stdout"] == "a,b\n"
    assert read_tree(machine.home) == {"log": "ran\n", "fed": "ab{{ 1 }}\n\n"}
    command_lines = [line for line in run.stdout.splitlines() if "EXEC" in line]
    assert command_lines
    assert not [line for line in command_lines if "SECRET" in line or "`id`" in line]


def test_background_children_outlive_the_task(ansible, machine):
    child = "until [ -e go ]; do sleep 0.1; done; echo still writing; touch $0"
    steps = {
        "plain": step("remote_exec", inline=f"nohup timeout 60 sh -c '{child}' plain &"),
        "streamed": step("remote_exec", inline=f"nohup timeout 60 sh -c '{child}' streamed &", stream=True),
        "disconnect": {"ansible.builtin.meta": "reset_connection"},
        "see": step(
            "remote_exec", inline=["touch go", "timeout 20 sh -c 'until ls plain streamed; do sleep 0.1; done'"]
        ),
    }
    assert statuses(run_steps(ansible, machine, steps)) == dict.fromkeys(["plain", "streamed", "see"], "changed")
    assert not read_tree(machine.tmp)


def test_a_cut_connection_does_not_run_the_script_again(ansible, machine):
    script = ["echo ran >> log", 'kill $(pgrep -P "$(cat ../pid)")', "sleep 0.5"]
    steps = {
        "cut": step("remote_exec", inline=script),
        "tidy": step(
            "remote_exec", inline="""timeout 20 sh -c 'until [ $(ls "$TMPDIR" | wc -l) = 1 ]; do sleep 0.1; done'"""
        ),
    }
    run = run_steps(ansible, machine, steps, variables={"ansible_ssh_retries": 2})
    assert statuses(run) == {"cut": "unreachable", "tidy": "changed"}
    assert "may still be running" in run.result("cut")["msg"]
    assert read_tree(machine.home) == {"log": "ran\n"}


def test_lines_are_shown_while_the_script_runs(ansible, machine):
    log = ansible.folder / "ansible.log"
    shown = f"timeout 20 sh -c 'until grep -q \"web: e[a]rly\" {log}; do sleep 0.1; done'"
    script = f"echo ear''ly; {shown} && printf late >&2; exit 3"
    steps = {
        "remote": step("remote_exec", inline=script, stream=True),
        "local": step("local_exec", command="echo here", stream=True),
        "hidden": step("remote_exec", {"no_log": True}, inline="echo hush$((1 + 1))", stream=True),
    }
    run = run_steps(ansible, machine, steps, env={"ANSIBLE_LOG_PATH": str(log)})
    remote = run.result("remote")
    assert (remote["rc"], remote["stdout"], remote["stderr"]) == (3, "early\n", "late")
    shown = [line for line in run.stdout.splitlines() if line.startswith("web: ")]
    assert shown == ["web: early", "web: late", "web: Executing: /bin/sh -c 'echo here'", "web: here"]
    assert "hush2" not in run.output
    assert not read_tree(machine.tmp)


@pytest.fixture
def open_folder():
    """One that every user can reach, unlike pytest's."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o777)
    yield folder
    shutil.rmtree(folder)


@pytest.mark.skipif(os.getuid() != 0, reason="only root becomes another user without a password")
@pytest.mark.parametrize("method", ["sudo", "su"])
def test_become(ansible, machine, open_folder, method):
    require(method, f"install {method}")
    write_tree(ansible.folder / "d", {"a": "A\r\n"})
    variables = {
        "ansible_become": True,
        "ansible_become_method": method,
        "ansible_become_user": "nobody",
        "ansible_su_flags": "-s /bin/sh",
    }
    # su keeps the environment, where TMPDIR and PATH name folders that only root can reach.
    write_program(machine.bin / "su", 'unset TMPDIR; PATH=/usr/bin:/bin exec /bin/su "$@"')
    copy = step("file", source="d", destination=f"{open_folder}/t")
    state = {"environment": {"XDG_STATE_HOME": str(open_folder / "state"), "V": "v"}}
    steps = {
        "remote": step("remote_exec", state, inline=["echo $V $(id -un)", "printf 'e\\r\\n' >&2"], once="label"),
        "homeless": step("remote_exec", inline=f"touch {open_folder}/ran", once="label"),
        "copy": copy,
        "again": copy,
        "local": step("local_exec", command="id -un"),
        "local-become": step("local_exec", {"become": True}, command="id -un", working_dir="/"),
    }
    run = run_steps(ansible, machine, steps, variables=variables)
    assert statuses(run) == dict.fromkeys(steps, "changed") | {"homeless": "failed", "again": "ok"}
    assert (run.result("remote")["stdout"], run.result("remote")["stderr"]) == ("v nobody\n", "e\r\n")
    assert "XDG_STATE_HOME" in run.result("homeless")["msg"]
    assert sorted(path.name for path in open_folder.iterdir()) == ["state", "t"]
    assert read_tree(open_folder / "t") == {"a": "A\r\n"}
    assert (open_folder / "t/a").owner() == "nobody"
    assert [run.result(name)["stdout"] for name in ("local", "local-become")] == ["root\n", "nobody\n"]


def test_bad_input_names_its_cause(ansible, machine):
    write_tree(ansible.folder, {"crlf.sh": "echo a\r\n", "folder": None})
    (ansible.folder / "wide.sh").write_text("echo a\n", encoding="utf-16")
    steps = {
        "Windows line endings (CRLF)": step("remote_exec", script="crlf.sh"),
        "Save it as UTF-8": step("remote_exec", script="wide.sh"),
        "Is a directory": step("remote_exec", script="folder"),
        "script absent.sh is not on the controller": step("remote_exec", script="absent.sh"),
        "Did you mean 'inline'": step("remote_exec", inlines=["true"]),
        "exactly one of: inline, script, scripts": step("remote_exec", inline=["true"], script="crlf.sh"),
        "Item 2 of inline is not text": step("remote_exec", inline=["true", {"echo a": "b"}]),
        "not a duration": step("remote_exec", inline=["true"], timeout="soon"),
        "takes a label": step("remote_exec", inline=["true"], once=True),
        "triggers needs once": step("remote_exec", inline=["true"], triggers=1),
        "cannot name an environment variable": step("local_exec", command="true", environment={"a b": 1}),
        "NUL": step("local_exec", command="a\0b"),
        "octal digits in quotes": step("file", content="", destination="t", mode=644),
        "unknown user": step("file", content="", destination="~no-such-user/t"),
        "destination must be a path": step("file", content="", destination=""),
    }
    run = run_steps(ansible, machine, steps)
    assert statuses(run) == dict.fromkeys(steps, "failed")
    assert {name: run.result(name)["msg"] for name in steps if name not in run.result(name)["msg"]} == {}
    assert not read_tree(machine.home)
