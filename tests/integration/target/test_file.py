import os
import random
import stat
from pathlib import Path

import pytest

from support.programs import require
from support.sshd import serve_sshd, write_program
from support.steps import read_tree, run_steps, statuses, step, write_tree

SITE = {"a": "A\n", "sub/b": "B\n", "empty": None}


@pytest.mark.every_core
def test_only_what_differs_changes(ansible, machine):
    write_tree(ansible.folder / "files/site", SITE)
    copy = step("file", source="site", destination="t")
    steps = {
        "check": copy | {"check_mode": True},
        "nothing-written": step("remote_exec", inline='test -z "$(ls -A)"'),
        "first": copy,
        "second": copy,
        "edit": step("local_exec", command="echo new > files/site/sub/b"),
        "third": copy,
        "empty-it": step("remote_exec", inline="mv t kept && mkdir t"),
        "into-existing": copy,
        "again": copy,
    }
    run = run_steps(ansible, machine, steps, "--diff")
    assert statuses(run) == dict.fromkeys(steps, "changed") | {"second": "ok", "again": "ok"}
    assert run.result("check")["changed_paths"] == run.result("first")["changed_paths"]
    assert run.result("third")["changed_paths"] == [f"{machine.home}/t/sub/b"]
    assert "-B\n+new\n" in run.stdout
    assert read_tree(machine.home / "kept") == read_tree(machine.home / "t/site") == SITE | {"sub/b": "new\n"}
    assert [path.name for path in (machine.home / "t").iterdir()] == ["site"]
    assert not run.stderr


def test_a_folder_that_terraform_copied_is_recognised(ansible, machine):
    write_tree(ansible.folder / "site", SITE)
    write_tree(machine.home / "t", SITE)
    copy = step("file", source="site", destination="t")
    run = run_steps(ansible, machine, {"1": copy, "edit": step("local_exec", command="echo > site/a"), "2": copy})
    assert statuses(run)["1"] == "ok"
    assert read_tree(machine.home / "t") == SITE | {"a": "\n"}


@pytest.mark.skipif(os.getuid() != 0, reason="only root gives files away")
def test_permissions(ansible, machine):
    write_tree(ansible.folder / "site", {"tool": ("T", 0o750), "sub/plain": "P"})
    write_tree(machine.home, {"theirs": ("old", 0o640), "same": "S", "read-only": ("old", 0o444), "linked": "old"})
    os.chown(machine.home / "theirs", 1, 2)
    os.link(machine.home / "linked", machine.home / "twin")
    owned = step("file", source="site/", destination="up/t", mode="preserve", owner="daemon", group="2")
    steps = {
        "owned": owned,
        "again": owned,
        "kept": step("file", content="new", destination="theirs"),
        "mode-alone": step("file", content="S", destination="same", mode="4755", owner="1"),
        "mode-again": step("file", content="S", destination="same", mode="4755", owner="1"),
        "read-only": step("file", content="new", destination="read-only"),
        "linked": step("file", content="new", destination="linked"),
        "unknown-owner": step("file", content="new", destination="same", owner="no-such-user"),
    }
    run = run_steps(ansible, machine, steps, "--diff")
    assert statuses(run) == dict.fromkeys(steps, "changed") | {
        "again": "ok",
        "mode-again": "ok",
        "unknown-owner": "failed",
    }
    assert "no-such-user" in run.result("unknown-owner")["msg"]
    assert "-mode 0644\n+mode 4755" in run.stdout
    assert read_tree(machine.home) == {
        "up/t/tool": ("T", 0o750),
        "up/t/sub/plain": "P",
        "theirs": ("new", 0o640),
        "same": ("S", 0o4755),
        "read-only": ("new", 0o444),
        "linked": "new",
        "twin": "old",
    }
    owners = {
        name: (machine.home / name).stat()[stat.ST_UID : stat.ST_GID + 1]
        for name in ("up", "up/t", "up/t/tool", "theirs")
    }
    assert owners == {"up": (0, 0), "up/t": (1, 2), "up/t/tool": (1, 2), "theirs": (1, 2)}


def test_a_step_takes_one_round_trip_and_a_large_tree_two(ansible, machine):
    many = {f"{number % 3}/{number}": str(number) for number in range(450)}
    write_tree(ansible.folder / "many", many)
    write_tree(ansible.folder / "one", {"a": "A"})
    steps = {
        f"{name}-{turn}": step("file", source=f"{name}/", destination=name)
        for turn in (1, 2)
        for name in ("one", "many")
    }
    steps |= {
        "script": step("remote_exec", inline="true", once="a"),
        "done": step("remote_exec", inline="true", once="a"),
        "up": step("wait_for_machine"),
        "booted": step("wait_for_machine", cloud_init=True),
    }
    run = run_steps(ansible, machine, steps, "-vvv")
    trips = [task.count("SSH: EXEC") for task in run.stdout.split("\nTASK [")[1:]]
    assert dict(zip(steps, trips, strict=True)) == dict.fromkeys(steps, 1) | {"many-1": 2}
    assert read_tree(machine.home / "many") == many


@pytest.mark.every_core
def test_large_and_odd_files_on_a_machine_with_tcsh_and_few_tools(ansible, tmp_path):
    data = random.Random(1).randbytes(20_000_001)
    write_tree(tmp_path / "d", {"back\\slash": "", "latin-\udce9": "L"})
    (tmp_path / "d/large").write_bytes(data)
    copy = step("file", source="d/", destination="t")
    steps = {"first": copy, "second": copy, "script": step("remote_exec", inline="echo '!!'", once="a", stream=True)}
    hidden = ["sha256sum", "tar", "base64", "stat", "perl"]
    with serve_sshd(tmp_path / "machine", hidden=hidden, shell=require("tcsh", "install tcsh")) as machine:
        run = run_steps(ansible, machine, steps, "--diff")
    assert statuses(run) == {"first": "changed", "second": "ok", "script": "changed"}
    assert run.result("script")["stdout"] == "!!\n"
    assert read_tree(machine.home / "t") == read_tree(tmp_path / "d")
    assert "diff skipped: source file size is greater" in run.output


@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        pytest.param('exec /bin/dd "$@" > /dev/full', "failed", "No space left", id="full-disk"),
        pytest.param(': > "$HOME/../../d/z"; sleep 0.2', "failed", "z shrank while it was being sent", id="shrunk"),
        pytest.param('kill $(/usr/bin/pgrep -P "$(cat "$HOME/../pid")"); sleep 1; exit 1', "unreachable", "", id="cut"),
    ],
)
def test_a_fault_midway_leaves_the_old_files_whole(ansible, machine, fault, status, message):
    old = {"a": "old", "z": "old"}
    write_tree(machine.home / "t", old)
    write_tree(ansible.folder / "d", {"a": "new", "new/b": "new", "y": "n" * 23456, "z": "n" * 12_000_000})
    write_program(machine.bin / "dd", f'if [ "$2" = bs=23456 ]; then {fault}; fi; exec /bin/dd "$@"')
    run = run_steps(ansible, machine, {"copy": step("file", source="d/", destination="t")})
    assert statuses(run) == {"copy": status}
    assert message in run.result("copy")["msg"]
    assert read_tree(machine.home / "t") == old


def test_vault_and_structured_content(ansible, machine):
    write_tree(ansible.folder, {"password": "p", "d/key": "secret", "d/long": "secret" * 999, "job": "echo >ran"})
    ansible.run("ansible-vault", "encrypt", "--vault-password-file", "password", "d/key", "d/long", "job")
    steps = {
        "vault": step("file", {"no_log": True}, source="d/", destination="~"),
        "json": step("file", content={"a": [True]}, destination="json"),
        "script": step("remote_exec", script="job"),
    }
    run = run_steps(ansible, machine, steps, "--vault-password-file", "password", "--diff")
    assert read_tree(machine.home) == {"key": "secret", "long": "secret" * 999, "json": '{"a": [true]}', "ran": "\n"}
    assert "secret" not in run.output


def test_a_link_that_leads_nowhere_is_written_through_and_a_pipe_is_left(ansible, machine):
    write_tree(machine.home, {"link": Path("real")})
    os.mkfifo(machine.home / "pipe")
    run = run_steps(ansible, machine, {name: step("file", content="C", destination=name) for name in ("link", "pipe")})
    assert statuses(run) == {"link": "changed", "pipe": "failed"}
    assert (machine.home / "real").read_text() == "C"
    assert (machine.home / "pipe").is_fifo()
