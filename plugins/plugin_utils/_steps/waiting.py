# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Waits for a new machine to accept a login, and for its cloud-init to end."""

from __future__ import annotations

import re
import secrets
import time
from collections.abc import Callable
from typing import TypeVar

from .._common.duration import parse_duration
from .._common.errors import HandoffError
from .._common.network import NO_ADDRESS
from .connection import Connection, Unreachable
from .shell import NoLogin, Shell

_Value = TypeVar("_Value")
_LONGEST_PAUSE = 3.0
_SILENT_SECONDS = 30
_FIRST_KEY = "To trust the first key of each new machine, set `host_keys: per_machine` in the inventory file."


class _NotReady(HandoffError):
    """The machine answers, but cloud-init has not ended."""


class Wait:
    """One budget of time, shared by everything that a task waits for."""

    def __init__(self, connection: Connection, timeout: object, host: str, notify: Callable[[str], None]) -> None:
        self._connection, self._host, self._notify = connection, host, notify
        self._budget = parse_duration(timeout, "timeout")
        self._start = time.monotonic()
        if connection.address == NO_ADDRESS:
            raise Unreachable("The machine has no address. Start it, and refresh the state.")

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def for_login(self) -> None:
        """Return once a command runs on the machine."""
        self._retry(self._log_in, "a login")

    def for_cloud_init(self, shell: Shell, warn: Callable[[str], None]) -> str:
        """Return how cloud-init ended: `done`, `disabled` or `absent`."""
        return self._retry(lambda: self._cloud_init_status(shell, warn), "cloud-init")

    def _log_in(self) -> None:
        word = secrets.token_hex(8)
        _status, stdout, stderr = self._connection.execute(f"echo {word}", become=False)
        if word not in stdout:
            raise Unreachable(f"The login runs no commands: {stdout} {stderr}")

    def _cloud_init_status(self, shell: Shell, warn: Callable[[str], None]) -> str:
        (reply,) = shell.call([("cloud_init_status",)])
        report = reply.decode(errors="replace").strip()
        statuses = re.findall(r"^(?:extended_)?status: (.*)", report, re.MULTILINE)
        if not statuses or any(re.search("running|not ", status) for status in statuses):
            raise _NotReady(report)
        if "error" in statuses[0]:
            raise HandoffError(f"cloud-init failed. See /var/log/cloud-init-output.log on the machine.\n{report}")
        if "degraded" in statuses[-1]:
            warn(f"cloud-init on {self._host} finished with recoverable errors: {report}")
        return str(statuses[0].split()[-1])

    def _retry(self, attempt: Callable[[], _Value], goal: str) -> _Value:
        pause, warned = 0.25, False
        while True:
            try:
                return attempt()
            except (Unreachable, _NotReady) as error:
                cause = str(error).strip()
                if isinstance(error, NoLogin):  # The shell has done its own waiting.
                    raise
                if "Host key verification failed" in cause:  # No amount of waiting makes a key trusted.
                    raise Unreachable(cause if "HAS CHANGED" in cause else f"{cause} {_FIRST_KEY}") from None
                if self.elapsed >= self._budget:
                    expired = f"Gave up waiting for {goal} after {self.elapsed:.0f}s (see timeout). Last error: {cause}"
                    raise (Unreachable if isinstance(error, Unreachable) else HandoffError)(expired) from None
                if not warned and self.elapsed > _SILENT_SECONDS and isinstance(error, Unreachable):
                    self._notify(f"Still waiting for {goal} on {self._host}: {cause}")
                    warned = True
            time.sleep(max(0, min(pause, self._budget - self.elapsed)))
            pause = min(2 * pause, _LONGEST_PAUSE)
            self._connection.reset()
