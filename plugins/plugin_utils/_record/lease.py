# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The lease, which lets one deployment at a time work on a state.

Runners' clocks differ, so none is compared with another. A holder shows that it lives by renewing its lease, and one
who waits takes it for dead when it has not changed for its whole term, by the waiter's own clock.
"""

from __future__ import annotations

import getpass
import os
import secrets
import socket
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from .._common.errors import HandoffError
from .._common.log import Log
from .contents import TERM_SECONDS, Contents, Lease
from .record import Record

TERM_VARIABLE = "_HANDOFF_LEASE_TERM"
"""For tests: the term of a new lease in seconds. Renewing and watching speed up with it."""

_LOOKS_IN_A_TERM = 60
_USERS = ("GITHUB_ACTOR", "GITLAB_USER_LOGIN", "BUILD_USER_ID", "CIRCLE_USERNAME")
_COMMITS = (
    "GITHUB_SHA",
    "CI_COMMIT_SHA",
    "GIT_COMMIT",
    "PROJECT_REVISION",
    "BUILD_SOURCEVERSION",
    "BITBUCKET_COMMIT",
    "BUILDKITE_COMMIT",
    "CIRCLE_SHA1",
)
_JOBS = (
    "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}",
    "{CI_JOB_URL}",
    "{BUILD_URL}",
    "{BUILDKITE_BUILD_URL}",
    "{CIRCLE_BUILD_URL}",
    "{AWX_HOST}/#/jobs/playbook/{JOB_ID}",
    "{GITHUB_RUN_ID}",
    "{BUILD_TAG}",
    "{BUILD_BUILDID}",
    "{BITBUCKET_BUILD_NUMBER}",
    "{JOB_ID}",
)
"""How CI systems name a job. The first whose variables are all set is taken."""


class LeaseHeld(HandoffError):
    """Another deployment is alive, and has the lease."""


def new_lease(environment: Mapping[str, str], folder: Path) -> Lease:
    """Describe this run. `environment` is laid over that of the process, and `folder` is in the repository."""
    variables = {name: value for name, value in {**os.environ, **environment}.items() if value}
    user = next(filter(None, map(variables.get, _USERS)), None) or _login_name()
    commit = next(filter(None, map(variables.get, _COMMITS)), None) or _checked_out_commit(folder)
    return Lease(
        holder=secrets.token_hex(16),
        who=f"{user}@{socket.gethostname()}",
        since=time_now(),
        commit=commit[:12],
        job=_job(variables),
        term=float(variables.get(TERM_VARIABLE, TERM_SECONDS)),
    )


def time_now() -> str:
    """Return the time as the record writes it. It is only shown, and never compared."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def acquire(record: Record, lease: Lease, *, wait: float, log: Log) -> Contents:
    """Take the lease, and return the record as it then is.

    `wait` is how many seconds to wait for a holder that lives. One that seems dead is always waited for.
    """
    record.prove_conditions()
    watch = _Watch(record.place, wait, log)

    def take(contents: Contents) -> None:
        if contents.lease and contents.lease.holder == lease.holder:
            contents.lease = contents.lease._replace(beat=contents.lease.beat + 1)
        elif not contents.lease or watch.has_run_out(contents.lease):
            contents.lease = lease

    while True:
        contents = record.change(take)
        other = contents.lease or lease
        if other.holder == lease.holder:
            return contents
        watch.wait_for(other)


def wait_until_free(record: Record, *, wait: float, log: Log) -> None:
    """Wait for a holder as `acquire` does, but only read. This is for a run that may not write the record."""
    watch = _Watch(record.place, wait, log)
    while (other := record.read().lease) and not watch.has_run_out(other):
        watch.wait_for(other)


def release(record: Record, holder: str) -> None:
    """Free the lease, if this holder has it."""

    def free(contents: Contents) -> None:
        if contents.lease and contents.lease.holder == holder:
            contents.lease = None

    record.change(free)


class _Watch:
    """What one who waits has seen of another's lease."""

    def __init__(self, place: str, wait: float, log: Log) -> None:
        self._place, self._log = place, log
        self._give_up = time.monotonic() + wait
        self._watched: Lease | None = None
        self._runs_out = float("inf")

    def has_run_out(self, other: Lease) -> bool:
        return other == self._watched and time.monotonic() >= self._runs_out

    def wait_for(self, other: Lease) -> None:
        """Pause until the next look, or raise if the holder has shown that it lives and the time to wait is over."""
        if other != (watched := self._watched):
            if watched and time.monotonic() >= self._give_up:
                raise LeaseHeld(
                    f"Another deployment is running: {other.describe()}. It has the lease in {self._place}. "
                    "Try again when it has ended, or set handoff_lease_timeout to wait longer for it, such as 30m."
                )
            if not watched or watched.holder != other.holder:
                self._log.warning(
                    f"Another deployment has the lease in {self._place}: {other.describe()}. "
                    f"If it has died, its lease runs out within {other.term:g} s, and this run goes on."
                )
            self._watched, self._runs_out = other, time.monotonic() + other.term
        time.sleep(other.term / _LOOKS_IN_A_TERM)


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return str(os.getuid())


def _checked_out_commit(folder: Path) -> str:
    command = ["git", "rev-parse", "--verify", "--quiet", "HEAD"]
    try:
        found = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError:
        return ""
    return found.stdout.decode().strip()


def _job(variables: Mapping[str, str]) -> str:
    for pattern in _JOBS:
        with suppress(KeyError):
            return pattern.format_map(variables)
    return ""
