# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Scripts, their lock and their output, in each real shell."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.gate import NotDue
from support.shells import LocalMachine, wait_until

HELD = "echo start >> log; echo $$ $PPID > pids.new; mv pids.new pids; until [ -e go ]; do sleep 0.02; done"
STREAMS = pytest.mark.parametrize("show", [None, [].append], ids=["plain", "streamed"])


@pytest.fixture
def pool(local):
    with ThreadPoolExecutor(8) as pool:
        yield pool
        (local.home / "go").touch()


def start_holder(local, pool, *scripts, **options):
    """Return the running step, and the IDs of its script and of the shell above that."""
    running = pool.submit(local.run, *scripts, once="a", **options)
    wait_until((local.home / "pids").exists)
    return running, [int(word) for word in (local.home / "pids").read_text().split()]


def log(local):
    return (local.home / "log").read_text().split()


@STREAMS
def test_a_second_run_waits_and_then_finds_the_step_done(local, pool, show):
    first, _ = start_holder(local, pool, "true", HELD, "echo end >> log", show=show)
    second = pool.submit(local.run, "echo second >> log", once="a")
    wait_until(lambda: local.notices)
    assert local.run("true", once="another label")["changed"]
    (local.home / "go").touch()
    assert first.result()["changed"]
    with pytest.raises(NotDue, match="already run"):
        second.result()
    assert log(local) == ["start", "end"]
    assert "already running for web in process" in local.notices[0]
    assert not local.leftovers()


def test_runs_that_start_together_take_turns(local, pool):
    scripts = ["echo start >> log", "echo end >> log; test -e failed || ! touch failed"]
    runs = [pool.submit(local.run, *scripts, once="a") for _ in range(4)]
    outcomes = sorted("done before" if run.exception() else f"status {run.result()['rc']}" for run in runs)
    assert outcomes == ["done before", "done before", "status 0", "status 1"]
    assert log(local) == ["start", "end"] * 2


def test_a_run_that_looks_at_the_lock_between_two_scripts_does_not_take_it_away(local):
    ((_, name, _),) = local.gate("a").record()
    birth = "$(cut -d ' ' -f 22 /proc/1/stat)-$(cat /proc/sys/kernel/random/boot_id)"
    assert local.run(f"touch .local/state/handoff/{name}.lock.0123.1.{birth}", "true", once="a")["changed"]
    assert len(local.requests) == 2


def test_the_lock_lasts_as_long_as_the_script_and_no_longer(local, pool):
    _, (script, shell) = start_holder(local, pool, HELD)
    os.kill(shell, signal.SIGKILL)
    second = pool.submit(local.run, "echo second >> log", once="a")
    wait_until(lambda: local.notices)
    assert log(local) == ["start"]
    os.kill(script, signal.SIGKILL)
    assert second.result()["changed"]
    assert log(local) == ["start", "second"]


def test_a_process_that_only_has_the_id_of_a_dead_holder_does_not_block(local):
    local.run("false", once="a")
    ((_, name, _),) = local.gate("a").record()
    (local.home / f".local/state/handoff/{name}.lock.0123.{os.getpid()}.1-another-boot").touch()
    assert local.run("true", once="a")["changed"]
    assert not local.leftovers()


def test_a_daemon_that_a_failed_script_left_does_not_hold_the_lock(local, pool):
    assert local.run("(until [ -e go ]; do sleep 0.1; done) & exit 1", once="a")["failed"]
    assert local.run("true", once="a")["changed"]
    assert not local.notices


@STREAMS
def test_output_without_room_fails_the_step_but_not_the_script(local, show):
    local.before = "ulimit -f 100"
    result = local.run("seq 100000 && touch whole", show=show)
    assert (result["failed"], result["rc"]) == (True, 0)
    assert "output is cut short" in result["msg"]
    assert result["stdout"].startswith("1\n2\n")
    assert (local.home / "whole").exists()
    assert not local.leftovers()


def test_an_environment_beyond_the_limit_is_refused_before_anything_runs(local):
    assert local.run('echo "${#BIG}"', environment={"BIG": "x" * 100_000})["stdout"] == "100000\n"
    with pytest.raises(HandoffError, match=r"BIG has 200,000 bytes.*Put the value in a file"):
        local.run("touch ran", environment={"BIG": "x" * 200_000, "SMALL": "x"}, once="a")
    assert not [*local.home.iterdir(), *local.leftovers()]


def test_half_a_request_runs_nothing(tmp_path):
    class CutShort(LocalMachine):
        def execute(self, command, data=None, **options):
            return super().execute(command, data[:-10], **options)

    machine = CutShort(tmp_path)
    with pytest.raises(HandoffError, match="stopped with status 1"):
        machine.run("touch ran")
    assert not [*machine.home.iterdir(), *machine.leftovers()]
