# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Sends requests to the shell of a machine, and reads the replies."""

from __future__ import annotations

import re
import secrets
from collections.abc import Callable, Iterable, Mapping, Sequence

from .._common.errors import HandoffError
from .connection import Connection, Unreachable
from .dialects import Call, Posix, PowerShell, Verb, encode
from .payload import Piece, blocks_of, joined

_ALWAYS_FITTING_ENVIRONMENT = 32 << 10
# What OpenSSH and Ansible say when a command cannot have reached the machine.
_BEFORE_LOGIN = re.compile(
    r"ssh: (connect to|Could not resolve)|_exchange_identification|banner exchange"
    r"|Connection (closed|reset) by \S+( port \d+)?\s*$"
    r"|port \d+ timed out|Permission denied|[Aa]uthentication fail|Host key verification failed|Unable to negotiate"
    r"|Session open refused|control master|System is booting|privilege escalation|can be reached over (ssh|SSH)\.?$"
)


class Stopped(Exception):
    """The machine did not carry out the rest of a request, because a condition in it did not hold."""

    def __init__(self, reason: str, detail: bytes) -> None:
        super().__init__(reason)
        self.reason, self.detail = reason, detail


class NoLogin(Unreachable):
    """The machine never accepted a login, so nothing has run on it."""


class _NoAnswer(HandoffError):
    """The login ended without running our command, as when it only prints "Please log in as ubuntu"."""


class Shell:
    """The shell of one machine, for one task.

    Most machines are up, so the first request is simply sent. Only if it does not get through is `wait_for_login`
    called, and the request sent again.
    """

    def __init__(
        self, connection: Connection, environment: Mapping[str, str], wait_for_login: Callable[[], None] | None = None
    ) -> None:
        self._connection, self._wait_for_login = connection, wait_for_login
        self.windows = connection.windows
        self.dialect = PowerShell() if self.windows else Posix()
        self.token = secrets.token_hex(8)
        self.preamble = self._set_environment(environment)
        """The calls with which every request starts."""
        # su and its like want a terminal, and Ansible gives none to a command that has input.
        self._takes_input = self.windows or (connection.has_pipelining and connection.become_method in (None, "sudo"))
        connection.forbid_retries()

    @property
    def patience(self) -> int:
        """The seconds for which the machine keeps things for our next request, before it takes us to be gone."""
        # A request that is uploaded first does not show itself until all of it has arrived.
        return 30 if self._takes_input else 900

    @property
    def streams(self) -> bool:
        """Whether the controller reads a request's files while it sends them, and so never holds them whole."""
        return self._takes_input and self._connection.can_stream

    @property
    def can_tell_start(self) -> bool:
        """Whether a request that must not run twice may be sent now: a failure would show if it had started."""
        over_ssh = self._connection.transport == "ssh" and self._takes_input and not self.windows
        return over_ssh or self._wait_for_login is None

    def call(self, calls: Iterable[Call], *, repeatable: bool = True, compress: bool = True) -> list[bytes]:
        """Return the replies to the calls, which take one round trip."""
        if self.windows and self._connection.become_method:
            raise HandoffError("become has no effect on Windows here. Set become: false and log in as that user.")
        command, data = self.dialect.request(self.token, [*self.preamble, *calls])
        try:
            return self._exchange(command, data, compress=compress)
        except (Unreachable, _NoAnswer) as error:
            if self._wait_for_login is None:
                raise
            if isinstance(error, Unreachable) and not repeatable and not _BEFORE_LOGIN.search(str(error)):
                raise
        wait_for_login, self._wait_for_login = self._wait_for_login, None
        try:
            wait_for_login()
        except Unreachable as error:
            raise NoLogin(str(error)) from None
        return self._exchange(command, data, compress=compress)

    def _set_environment(self, environment: Mapping[str, str]) -> list[Verb]:
        for name in environment:
            if not self.dialect.variable_name.fullmatch(name):
                raise HandoffError(f"{name!r} cannot name an environment variable. Use letters, digits and _.")
        verbs: list[Verb] = [("set_variable", name, value) for name, value in environment.items()]
        sizes = {name: len(encode(value)) for name, value in environment.items()}
        if not self.windows and sum(sizes.values()) > _ALWAYS_FITTING_ENVIRONMENT:
            largest = max(sizes, key=lambda name: sizes[name])
            message = (
                f"The environment is larger than the system allows: {largest} has {sizes[largest]:,} bytes, and Linux "
                "takes 128 KiB for one variable. Put the value in a file, and pass its path."
            )
            verbs.append(("check_environment", message))
        return verbs

    def _exchange(self, command: str, data: Sequence[Piece], *, compress: bool) -> list[bytes]:
        started = f"{self.token}-started"
        try:
            status, stdout, stderr = self._execute(command, data, compress=compress)
        except Unreachable as error:
            if started in str(error):
                self._wait_for_login = None
            raise Unreachable(str(error).replace(started, "").strip()) from None
        said = stderr if self.token in stdout.replace(started, "") else f"{stdout} {stderr}"
        fault = f"The machine's shell stopped with status {status}: {said.replace(started, '').strip()}"
        if self.token not in stdout + stderr:
            raise _NoAnswer(fault)
        self._wait_for_login = None
        if not self.windows and f"{self.token} end\n" not in stdout:
            stdout = stdout.replace("\r\n", "\n")  # A terminal puts a carriage return before each line feed.
        frames = [(kind, self.dialect.decode_reply(body)) for kind, body in self._split(stdout)]
        last = dict(frames)
        if "error" in last:
            raise HandoffError(last["error"].decode(errors="replace").strip())
        if "end" not in last:
            raise HandoffError(fault)
        if "stop" in last:
            reason, _, detail = last["stop"].partition(b" ")
            raise Stopped(reason.decode(), detail)
        return [body for kind, body in frames if kind == "reply"]

    def _split(self, output: str) -> list[tuple[str, str]]:
        """Return the kind and body of each frame. What a login prints before the first is left out."""
        _banner, *frames = f"\n{output}".split(f"\n{self.token} ")
        return [(kind.rstrip("\r"), body) for kind, _, body in (frame.partition("\n") for frame in frames)]

    def _execute(self, command: str, data: Sequence[Piece], *, compress: bool) -> tuple[int, str, str]:
        if self._takes_input:
            if self._connection.can_stream:
                status, stdout, stderr = self._connection.stream(command, lambda: blocks_of(data), compress=compress)
            else:
                status, stdout, stderr = self._connection.execute(command, joined(data))
            if "must have a tty" not in stderr:  # This is how sudo's requiretty refuses.
                return status, stdout, stderr
            self._takes_input, self._wait_for_login = False, None
        return self._connection.execute_with_upload(command, joined(data))
