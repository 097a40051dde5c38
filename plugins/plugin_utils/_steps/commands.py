# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Running a program through a shell, and what a task makes of its output."""

from __future__ import annotations

import base64
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ansible.errors import AnsibleConnectionFailure

from .._common.errors import HandoffError
from .dialects import Call, to_text
from .shell import Shell

_POLL_SECONDS = 0.25


class Command(NamedTuple):
    label: str
    """What a message calls it."""
    program: Sequence[str]
    setup: Sequence[Call] = ()
    payload: bytes = b""


@dataclass
class Outcome:
    rc: int = 0
    stdout: bytes = b""
    stderr: bytes = b""

    @property
    def result(self) -> dict[str, Any]:
        result: dict[str, Any] = {"rc": self.rc}
        for name, data in (("stdout", self.stdout), ("stderr", self.stderr)):
            text = data.decode(errors="replace")
            result |= {name: text, f"{name}_lines": text.splitlines()}
        if result["stdout"].encode() != self.stdout:
            result["stdout_base64"] = base64.b64encode(self.stdout).decode()
        return result


def run_commands(
    shell: Shell, commands: Sequence[Command], record: tuple[str, str] | None, show: Callable[[str], None] | None
) -> dict[str, Any]:
    """The task's result of running them in order until one fails. `show` gets each line of output as it comes."""
    if record and not commands:
        shell.call([("write_marker", *record)])
    total = Outcome()
    for number, command in enumerate(commands, 1):
        setup = list(command.setup)
        if record and number == len(commands):
            # The machine writes it, so that it is there even if the script's last act is to reboot.
            setup.append(("write_marker_on_success", *record))
        try:
            outcome = (
                _follow(shell, command, setup, show) if show and not shell.windows else _run(shell, command, setup)
            )
        except AnsibleConnectionFailure as error:
            lost = f"The connection was lost during {command.label}, which may still be running: {error}"
            raise AnsibleConnectionFailure(lost) from None
        if show and shell.windows:  # Windows ends a session's processes with it, so there is nothing to follow.
            _show_lines(outcome.stdout + outcome.stderr, show)
        total = Outcome(outcome.rc, total.stdout + outcome.stdout, total.stderr + outcome.stderr)
        if total.rc:
            failure = f"Exit status {total.rc} from {command.label}."
            return {**total.result, "changed": True, "failed": True, "msg": failure}
    return {**total.result, "changed": bool(commands)}


def _run(shell: Shell, command: Command, setup: list[Call]) -> Outcome:
    status, *streams = shell.call([*setup, ("run", *command.program)], command.payload)
    return _outcome(shell, command, status, streams)


def _follow(shell: Shell, command: Command, setup: list[Call], show: Callable[[str], None]) -> Outcome:
    job = [to_text(reply) for reply in shell.call([*setup, ("launch", *command.program)], command.payload)]
    streams, shown = [b"", b""], [0, 0]
    while True:
        status, *news = shell.call([("report", *job, *map(len, streams))])
        running = status == b"running"
        for index, new in enumerate(news):
            streams[index] += new
            unseen = _own(shell, streams[index])[shown[index] :]
            lines = unseen[: unseen.rfind(b"\n") + 1] if running else unseen
            shown[index] += len(lines)
            _show_lines(lines, show)
        if not running:
            return _outcome(shell, command, status, streams)
        time.sleep(_POLL_SECONDS)


def _show_lines(data: bytes, show: Callable[[str], None]) -> None:
    for line in data.decode(errors="replace").splitlines():
        show(line)


def _own(shell: Shell, stream: bytes) -> bytes:
    """Without what children wrote after the program had ended."""
    return stream.partition(f"{shell.token}-end".encode())[0]


def _outcome(shell: Shell, command: Command, status: bytes, streams: list[bytes]) -> Outcome:
    if not status:
        raise HandoffError(f"No exit status came from {command.label}: it was killed, or the machine's disk is full.")
    return Outcome(int(status), *(_own(shell, stream) for stream in streams))
