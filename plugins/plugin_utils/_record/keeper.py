# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A process that renews a run's lease while the run lives, and frees it afterwards.

No part of Ansible can do that: a worker ends with its task, and nothing of ours runs when the main process is killed.
The keeper is a fork of a worker, so it starts at no cost, and its credentials never leave memory.
"""

from __future__ import annotations

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .._common.errors import HandoffError
from .._sources.source import Source
from .._terraform.private import is_in_use_by
from .lease import release
from .places import open_record
from .record import LeaseLost, Record

_RENEWALS_IN_A_TERM = 12
_POLL_SECONDS = 0.05 if sys.platform == "linux" else 0.5


def keep_lease(source: Source, folder: Path | None, holder: str, *, run_pid: int, run_folder: Path) -> None:
    """Start the keeper of a lease that `holder` has just acquired, and return at once.

    The run has ended when the process `run_pid` has, or its `run_folder` is gone, and no Terraform of its still runs.
    """
    record = open_record(source, folder)

    def is_running() -> bool:
        return (_is_alive(run_pid) and run_folder.exists()) or is_in_use_by(run_pid)

    _detach(lambda: _keep(record, holder, is_running))


def _keep(record: Record, holder: str, is_running: Callable[[], bool]) -> None:
    ended = threading.Event()

    def watch() -> None:
        while is_running():
            time.sleep(_POLL_SECONDS)
        ended.set()

    threading.Thread(target=watch, daemon=True).start()
    pause = 0.0
    while not ended.wait(pause):
        try:
            lease = record.change(lambda _: None, holder=holder).lease
            pause = (lease.term if lease else 0) / _RENEWALS_IN_A_TERM
        except LeaseLost:
            return
        except HandoffError:  # The store may come back. If it does not, the run's next step says so.
            pause = pause or 1
    release(record, holder)


def _detach(work: Callable[[], None]) -> None:
    """Do the work in a process that is nobody's child, in a session of its own, and holds none of our files."""
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        # A job that is cancelled signals all of its processes, and this one must be the last to go.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        # Closing them would free their numbers, which inherited objects such as Ansible's log still write to.
        nothing = os.open(os.devnull, os.O_RDWR)
        for descriptor in {int(path.name) for path in Path("/dev/fd").iterdir()} - {nothing}:
            os.dup2(nothing, descriptor, inheritable=descriptor <= 2)
        if not os.fork():
            work()
    finally:
        os._exit(0)


def _is_alive(pid: int) -> bool:
    """Tell whether a process runs. One that has ended, and that its parent has not yet collected, does not."""
    state = b""
    if sys.platform == "linux":
        with suppress(OSError):
            state = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2]
    else:
        state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, check=False).stdout
    return state.strip()[:1] not in (b"", b"Z", b"X")
