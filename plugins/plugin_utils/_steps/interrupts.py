# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Removes what a step has put on a machine when the step cannot go on."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from .._common.errors import HandoffError
from .connection import Unreachable
from .dialects import Call
from .shell import Shell

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SECONDS_TO_UNDO = 5


class _Interrupted(BaseException):
    """A signal asked this process to end."""


@contextmanager
def undone_on_failure(shell: Shell, undo: Sequence[Call]) -> Iterator[None]:
    """Send the calls if the block fails or is interrupted. A signal then takes its usual course."""
    received: list[int] = []
    deadline = threading.Timer(_SECONDS_TO_UNDO, os._exit, [1])

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:  # Ansible passes on the signal that a terminal has already sent to its workers.
            deadline.start()
            raise _Interrupted

    gets_signals = threading.current_thread() is threading.main_thread()
    heeded = [number for number in _SIGNALS if gets_signals and signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    except BaseException:
        with suppress(Unreachable, HandoffError):
            shell.call(undo)
        raise
    finally:
        deadline.cancel()
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[-1])
