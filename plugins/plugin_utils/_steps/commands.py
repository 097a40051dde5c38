# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs the programs of a step, and makes a task's result of their output."""

from __future__ import annotations

import base64
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .connection import Unreachable
from .dialects import Call, decode
from .gate import Gate
from .interrupts import undone_on_failure
from .shell import NoLogin, Shell

_POLL_SECONDS = 0.25

Show = Callable[[str], None]
"""Takes each line of output as it comes."""


class Command(NamedTuple):
    """One program to run."""

    label: str
    """What a message calls it."""
    program: Sequence[str]
    setup: Sequence[Call] = ()
    announcement: str = ""
    """A line to show before its output."""


class _Outcome(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes
    fault: str
    """Why the step fails. It is empty if all went well."""


def command_result(status: int = 0, stdout: bytes = b"", stderr: bytes = b"") -> dict[str, Any]:
    """Return the values that remote_exec and local_exec give for a status and output."""
    result: dict[str, Any] = {"rc": status}
    for name, data in (("stdout", stdout), ("stderr", stderr)):
        text = data.decode(errors="replace")
        result |= {name: text, f"{name}_lines": text.splitlines()}
    if result["stdout"].encode() != stdout:
        result["stdout_base64"] = base64.b64encode(stdout).decode()
    return result


def run_commands(gate: Gate, commands: Sequence[Command], show: Show | None = None) -> dict[str, Any]:
    """Run the commands in order until one fails, and return the task's result."""
    if not commands:
        gate.change(gate.record())
    stdout = stderr = b""
    for number, command in enumerate(commands, 1):
        # The machine writes the marker itself, so that it is there even if the script's last act is to reboot.
        on_success = gate.record("write_marker_on_success") if number == len(commands) else gate.pass_lock_on()
        send = gate.run_first if number == 1 else gate.run_next
        outcome = _run(gate.shell, send, command._replace(setup=[*command.setup, *on_success]), show)
        stdout, stderr = stdout + outcome.stdout, stderr + outcome.stderr
        if outcome.fault:
            failure = {"changed": True, "failed": True, "msg": outcome.fault}
            return command_result(outcome.status, stdout, stderr) | failure
    return command_result(0, stdout, stderr) | {"changed": bool(commands)}


def _run(shell: Shell, send: Callable[[Sequence[Call]], list[bytes]], command: Command, show: Show | None) -> _Outcome:
    try:
        # Windows ends a session's processes with it, so there the lines are shown afterwards.
        if show and not shell.windows:
            folder, process = map(decode, send([*command.setup, ("launch", shell.patience, *command.program)]))
            with undone_on_failure(shell, [("remove", folder)]):
                _show_lines(command.announcement, show)
                status, *streams = _follow(shell, folder, process, show)
        else:
            status, *streams = send([*command.setup, ("run", *command.program)])
            if show:
                _show_lines(b"".join(streams).decode(errors="replace"), show)
    except NoLogin:
        raise
    except Unreachable as error:
        raise Unreachable(
            f"The connection was lost during {command.label}, which may still be running: {error}"
        ) from None
    return _outcome(shell, command.label, status.decode(), streams)


def _follow(shell: Shell, folder: str, process: str, show: Show) -> list[bytes]:
    """Show the lines of a launched program until it ends. Return its status, stdout and stderr."""
    streams, shown = [b"", b""], [0, 0]
    while True:
        status, *news = shell.call([("report", folder, process, *map(len, streams))])
        running = status == b"running"
        for index, new in enumerate(news):
            streams[index] += new
            unseen = streams[index].partition(_end_mark(shell))[0][shown[index] :]
            lines = unseen[: unseen.rfind(b"\n") + 1] if running else unseen
            shown[index] += len(lines)
            _show_lines(lines.decode(errors="replace"), show)
        if not running:
            return [status, *streams]
        time.sleep(_POLL_SECONDS)


def _show_lines(text: str, show: Show) -> None:
    for line in text.splitlines():
        show(line)


def _end_mark(shell: Shell) -> bytes:
    """Return what a POSIX machine adds to a program's output. What follows it is from the program's children."""
    return f"{shell.token}-end".encode()


def _outcome(shell: Shell, label: str, reported: str, streams: list[bytes]) -> _Outcome:
    if not reported:
        raise HandoffError(f"No exit status came from {label}: it was killed, or the machine's disk is full.")
    status = reported.removesuffix("-unrecorded")
    faults = []
    if not shell.windows and not all(_end_mark(shell) in stream for stream in streams):
        faults.append("Its output is cut short, since there was no room for it in the temporary folder. Free space.")
    if status != reported:
        faults.append("Its marker for 'once' could not be written, so it will run again. See whether the disk is full.")
    fault = " ".join([f"Exit status {status} from {label}.", *faults]) if faults or int(status) else ""
    stdout, stderr = (stream.partition(_end_mark(shell))[0] for stream in streams)
    return _Outcome(int(status), stdout, stderr, fault)
