"""The keeper of a lease, beside a stand-in for Ansible: a main process that forks a worker for each task."""

import os
import signal
import subprocess
import sys

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._record.lease import TERM_VARIABLE
from ansible_collections.handoff.terraform.plugins.plugin_utils._record.places import open_record
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.options import SourceOptions
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources.reader import unread_sources
from support.records import until
from support.sources import Log

RUN = """
import multiprocessing, os, sys
from pathlib import Path
from ansible_collections.handoff.terraform.plugins.plugin_utils._record import keeper, lease, places
from ansible_collections.handoff.terraform.plugins.plugin_utils._sources import options, reader
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform import private, process

here = Path.cwd()

def plan():
    (source,) = reader.unread_sources([options.SourceOptions(here)], None)
    ours = lease.new_lease({}, here)
    lease.acquire(places.open_record(source), ours, wait=0, log=None)
    keeper.keep_lease(source, None, ours.holder, run_pid=os.getppid(), run_folder=here)

def apply():
    with private.private_folder() as folder:
        process.run_guarded(["/bin/sh", "-c", sys.argv[1]], here, os.environ, print, private=folder)

for task in (plan, apply):
    worker = multiprocessing.get_context("fork").Process(target=task)
    worker.start()
    worker.join()
"""
SLOW_TO_STOP = "trap '' INT; touch busy; while [ -e busy ]; do sleep 0.02; done"


def start(folder, command):
    env = {**os.environ, TERM_VARIABLE: "1"}
    words = [sys.executable, "-c", RUN, command]
    return subprocess.Popen(words, cwd=folder, env=env, stdout=subprocess.PIPE, start_new_session=True)


@pytest.fixture
def record(tmp_path):
    yield open_record(*unread_sources([SourceOptions(tmp_path)], Log()))
    (tmp_path / "busy").unlink(missing_ok=True)


def test_the_lease_is_freed_when_the_run_ends_even_as_a_zombie(record, tmp_path):
    with start(tmp_path, "touch done") as run:
        assert run.stdout.read() == b""
        assert (tmp_path / "done").exists()
        until(lambda: record.read().lease is None)
    assert {path.stat().st_mode & 0o607 for path in tmp_path.glob("terraform.tfstate.handoff*")} == {0o600}


def test_the_lease_outlasts_a_killed_run_until_its_terraform_has_ended(record, tmp_path):
    with start(tmp_path, SLOW_TO_STOP) as run:
        until((tmp_path / "busy").exists)
        os.killpg(run.pid, signal.SIGKILL)
    beat = record.read().lease.beat
    until(lambda: record.read().lease.beat > beat + 4)
    (tmp_path / "busy").unlink()
    until(lambda: record.read().lease is None)
