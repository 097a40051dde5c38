# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs one command under the guard, and waits for it to stop gently when the run is cut short."""

from __future__ import annotations

import multiprocessing
import os
import selectors
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from .._common.errors import HandoffError
from .private import PrivateFolder

_GUARD = Path(__file__).with_name("guard.py")
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_POLL_SECONDS = 0.2


def run_guarded(
    command: Sequence[str],
    folder: Path,
    env: Mapping[str, str],
    on_line: Callable[[bytes], None],
    *,
    private: PrivateFolder | None = None,
    interrupt_children: bool = False,
) -> tuple[int, bytes]:
    """Return the exit status and standard error. `on_line` gets standard output, also while the command is stopping.

    After a signal, or the death of Ansible's main process, this raises KeyboardInterrupt once the command has ended.
    """
    if _is_orphan():
        raise KeyboardInterrupt
    guard = [sys.executable, "-I", "-S", str(_GUARD), "children" if interrupt_children else "program"]
    with _holding_interrupts() as interrupts:
        try:
            # In a session of its own, a Ctrl-C reaches the program only through the guard, and so only once.
            process = subprocess.Popen(
                [*guard, str(private.path) if private else "", *command],
                cwd=folder,
                env=env,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=[private.lock] if private else [],
                start_new_session=True,
            )
        except OSError as error:
            raise HandoffError(f"Cannot run {command[0]} in {folder}: {error.strerror}.") from error
        with process:
            stderr = _read_output(process, on_line, lambda: bool(interrupts) or _is_orphan())
            # Closing the guard's standard input while it runs would tell it that we are dead.
            code = process.wait()
    if interrupts or _is_orphan():
        raise KeyboardInterrupt
    return code, stderr


def _read_output(
    process: subprocess.Popen[bytes], on_line: Callable[[bytes], None], must_stop: Callable[[], bool]
) -> bytes:
    """Read both streams to their ends, and return standard error."""
    stdin, stdout, stderr = (cast(IO[bytes], pipe) for pipe in (process.stdin, process.stdout, process.stderr))
    unfinished_line, errors, stopping = bytearray(), bytearray(), False
    with selectors.DefaultSelector() as selector:
        selector.register(stdout, selectors.EVENT_READ)
        selector.register(stderr, selectors.EVENT_READ)
        while selector.get_map():
            if not stopping and must_stop():
                stopping = True
                with suppress(BrokenPipeError):
                    stdin.write(b"stop")
            for key, _ in selector.select(_POLL_SECONDS):
                if not (data := os.read(key.fd, 65536)):
                    selector.unregister(key.fileobj)
                elif key.fileobj is stderr:
                    errors += data
                else:
                    *line_ends, rest = data.split(b"\n")
                    for end in line_ends:
                        on_line(bytes(unfinished_line) + end + b"\n")
                        unfinished_line.clear()
                    unfinished_line += rest
    if unfinished_line:
        on_line(bytes(unfinished_line))
    return bytes(errors)


def _is_orphan() -> bool:
    """Tell whether this is a worker whose main process was killed. Left alone, a worker would go on applying."""
    parent = multiprocessing.parent_process()
    return parent is not None and parent.pid != os.getppid()


@contextmanager
def _holding_interrupts() -> Iterator[list[int]]:
    """Collect signals in a list instead of acting on them. Ansible follows an interrupt with one of its own."""
    received: list[int] = []
    handled = _INTERRUPTS if threading.current_thread() is threading.main_thread() else ()
    previous = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in handled
        if signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        yield received
    finally:
        # The caller still has secrets to remove and maybe a state to rescue, and Ansible's handler would kill it.
        if not received:
            for number, handler in previous.items():
                signal.signal(number, handler)
