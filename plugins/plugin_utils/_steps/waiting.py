# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Waiting for a new machine."""

from __future__ import annotations

import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from .._common.duration import parse_duration
from .._common.errors import HandoffError
from .._common.log import Log
from .._common.network import NO_ADDRESS
from .shell import Shell

_Value = TypeVar("_Value")
_LONGEST_PAUSE = 3.0
_SILENT_SECONDS = 30


class _NotYet(HandoffError):
    """The machine answers, but is not ready."""


class Wait:
    """One budget of time, shared by everything that is waited for."""

    def __init__(self, shell: Shell, timeout: object, host: str, log: Log) -> None:
        self._shell, self._host, self._log = shell, host, log
        self._budget = parse_duration(timeout, "timeout")
        self._start = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    def for_login(self) -> None:
        if self._shell.address == NO_ADDRESS:
            raise AnsibleConnectionFailure("The machine has no address. Start it, and refresh the state.")
        self._retry(self._shell.log_in, "a login")

    def for_cloud_init(self) -> str:
        """How it ended: `done`, `disabled` or `absent`."""
        return self._retry(self._cloud_init_status, "cloud-init")

    def _cloud_init_status(self) -> str:
        (reply,) = self._shell.call([("cloud_init_status",)])
        report = reply.decode(errors="replace").strip()
        statuses = re.findall(r"^(?:extended_)?status: (.*)", report, re.MULTILINE)
        if not statuses or any(re.search("running|not ", status) for status in statuses):
            raise _NotYet(report)
        if "error" in statuses[0]:
            raise HandoffError(f"cloud-init failed. See /var/log/cloud-init-output.log on the machine.\n{report}")
        if "degraded" in statuses[-1]:
            self._log.warning(f"cloud-init on {self._host} finished with recoverable errors: {report}")
        return str(statuses[0].split()[-1])

    def _retry(self, attempt: Callable[[], _Value], goal: str) -> _Value:
        pause, told = 0.25, False
        while True:
            try:
                return attempt()
            except (AnsibleConnectionFailure, _NotYet) as error:
                cause = str(error).strip()
                if "Host key verification failed" in cause:  # No amount of waiting makes a key trusted.
                    raise
                if self.elapsed >= self._budget:
                    expired = f"Gave up waiting for {goal} after {self.elapsed:.0f}s (see timeout). Last error: {cause}"
                    raise (HandoffError if isinstance(error, _NotYet) else AnsibleConnectionFailure)(expired) from None
                if not told and self.elapsed > _SILENT_SECONDS and not isinstance(error, _NotYet):
                    self._log.warning(f"Still waiting for {goal} on {self._host}: {cause}")
                    told = True
            time.sleep(max(0, min(pause, self._budget - self.elapsed)))
            pause = min(2 * pause, _LONGEST_PAUSE)
            with suppress(AnsibleError):
                self._shell.reconnect()
