# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A limit on how long a server may hold us up.

The time-outs of sockets and SDKs measure silence, so a server that sends a byte now and then never trips them. The work
therefore runs in a thread of its own, which is abandoned if it stops making headway.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from ..._common.errors import HandoffError

CHUNK_BYTES = 64 * 1024
"""Receiving this much counts as headway."""

_Result = TypeVar("_Result")


class _Attempt(threading.Thread, Generic[_Result]):
    def __init__(self, action: Callable[[], _Result], patience: float) -> None:
        super().__init__(daemon=True)
        self._action = action
        self.patience = patience
        self.deadline = time.monotonic() + patience
        self.outcome: Future[_Result] = Future()

    def run(self) -> None:
        try:
            self.outcome.set_result(self._action())
        except BaseException as error:
            self.outcome.set_exception(error)


def patience_for(timeout: float) -> float:
    """Return the seconds allowed without headway: enough for three silent tries and the pauses between them."""
    return 4 * timeout + 5


def within_deadline(action: Callable[[], _Result], timeout: float) -> _Result:
    """Return what the action returns, or raise if it goes too long without calling `note_headway`."""
    attempt = _Attempt(action, patience_for(timeout))
    attempt.start()
    while attempt.is_alive():
        if (left := attempt.deadline - time.monotonic()) <= 0:
            raise HandoffError(
                f"The server is too slow: next to nothing came from it in {attempt.patience:g} s. "
                "If that is to be expected, raise request_timeout."
            )
        attempt.join(left)
    return attempt.outcome.result()


def note_headway(coming_bytes: int = 0) -> None:
    """Move the deadline on. `coming_bytes` is the size of a download that an SDK is about to make in one call."""
    if isinstance(attempt := threading.current_thread(), _Attempt):
        attempt.deadline = time.monotonic() + attempt.patience + coming_bytes / CHUNK_BYTES
