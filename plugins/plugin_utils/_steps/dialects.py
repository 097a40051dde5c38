# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How a request is written for sh and for PowerShell.

A request is a program, which defines the verbs and then calls them, followed by a payload with the data of large files.
It travels on standard input, so the command line holds nothing of the task.
"""

from __future__ import annotations

import base64
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .._common.errors import HandoffError
from .payload import Piece, Span, joined


class Append(NamedTuple):
    """The call that adds data to a file on the machine. An empty path stands for the script."""

    path: str
    data: Piece


Verb = tuple[str | int, ...]
"""The name of a verb, and its arguments."""
Call = Verb | Append

_PATHS_PER_COMMAND = 200
_BLOCK_SIZE = 128 << 10


def in_batches(verb: Verb, paths: Sequence[str]) -> Iterator[Verb]:
    """Yield the verb with the paths as its last arguments, as often as the limit of a command line demands."""
    for start in range(0, len(paths), _PATHS_PER_COMMAND):
        yield (*verb, *paths[start : start + _PATHS_PER_COMMAND])


def encode(text: str) -> bytes:
    """Return the bytes of text that came from `decode`, or from the name of a file, which need not be UTF-8."""
    return text.encode(errors="surrogateescape")


def decode(data: bytes) -> str:
    """Return text that `encode` turns back into the same bytes."""
    return data.decode(errors="surrogateescape")


def _read_verbs(pattern: str) -> bytes:
    """Return the definitions of the verbs, without the comments and indentation that only a reader needs."""
    text = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob(pattern)))
    return re.sub(rb"(?m)^ *(#.*\n)?", b"", text)


def _program(lines: Iterable[bytes]) -> bytes:
    program = b"\n".join(lines)
    if b"\0" in program:
        raise HandoffError("A path, a command or an environment value holds a NUL character. Remove it.")
    return program


def _with_spans_joined(calls: Iterable[Call]) -> list[Call]:
    """Make one call of those that add one part of a file after another, since each call starts a process."""
    fewer: list[Call] = []
    for call in calls:
        match call, fewer[-1:]:
            case Append(path, Span() as span), [Append(same, Span() as start)] if path == same and span.follows(start):
                fewer[-1] = Append(path, Span(start.path, start.start, start.size + span.size))
            case _:
                fewer.append(call)
    return fewer


class Posix:
    """Requests for any POSIX shell."""

    request_limit = 16 << 20
    """The bytes of files in one request that is held whole, in memory or in the machine's temporary folder."""
    escaped_limit = 16 << 10
    """Up to this size the shell writes a file itself, which is quicker than starting dd."""
    variable_name = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
    _verbs = _read_verbs("posix/*.sh")  # Ansible imports this before it forks, so no worker reads them again.

    def request(self, token: str, calls: Iterable[Call]) -> tuple[str, list[Piece]]:
        """Return the command, and its standard input."""
        lines, payload = [self._verbs], []
        for call in _with_spans_joined(calls):
            if not isinstance(call, Append):
                lines.append(encode(shlex.join(map(str, call))))
            elif len(call.data) <= self.escaped_limit:
                text = self._escape(joined([call.data]))
                lines.append(b"append_escaped %s '%s'" % (encode(shlex.quote(call.path)), text))
            else:
                blocks, rest = divmod(len(call.data), _BLOCK_SIZE)
                for size, count in ((_BLOCK_SIZE, blocks), (rest, 1)):
                    if size and count:
                        lines.append(encode(f"append_payload {shlex.quote(call.path)} {size} {count}"))
                payload.append(call.data)
        program = _program([*lines, f"finish # whole-{token}".encode()])
        return self._command(token, len(program) if payload else None), [program, *payload]

    def decode_reply(self, reply: str) -> bytes:
        return encode(reply)

    @staticmethod
    def _escape(data: bytes) -> bytes:
        """Return the data as `printf %b` takes it between single quotes. Bash uses the bytes 1 and 127 itself."""
        data = data.replace(b"\\", b"\\\\")
        for byte in b"'\x00\x01\x7f":
            data = data.replace(bytes([byte]), b"\\0%03o" % byte)
        return data

    @staticmethod
    def _command(token: str, program_size: int | None) -> str:
        """Return the command that reads the program and runs it. `program_size` is given if a payload follows.

        It is one line with no backslash or exclamation mark, so that any login shell hands it to sh unharmed.
        """
        if program_size is None:
            read = "_program=$(cat)"
        else:
            # A dd without fullblock takes what a pipe happens to hold, so it is given a file, which has no name.
            read_program = f"_program=$($_dd bs={program_size} count=1 2>/dev/null)"
            read = (
                f'_dd="dd iflag=fullblock"; {read_program} || {{ _dd=dd; mkdir -m 700 "$_base-$$" && '
                'exec 3>"$_base-$$/request" 4<"$_base-$$/request" && rm -r "$_base-$$" && '
                f"cat >&3 && exec <&4 3>&- 4<&- && {read_program}; }}"
            )
        return (
            f'_token={token}; _base=${{TMPDIR:-/tmp}}/handoff-$_token; echo "$_token-started" >&2; '
            'for _flag in "$_base"-waiting-*; do test -d "$_flag" && rmdir "$_flag"; done; '
            # A cut connection looks like the end of the input, and half a program must not run.
            f'{read}; case $_program in *"whole-$_token") eval "$_program" ;; *) exit 1 ;; esac'
        )


class PowerShell:
    """Requests for Windows. The command and its input are ASCII, which no code page alters."""

    request_limit = 2 << 20
    escaped_limit = 0
    variable_name = re.compile(r"[^=]+")
    _verbs = _read_verbs("windows.ps1")

    def request(self, token: str, calls: Iterable[Call]) -> tuple[str, list[Piece]]:
        """Return the command, and its standard input."""
        lines, payload = [self._verbs], []
        for call in calls:
            if isinstance(call, Append):
                lines.append(self._line(("append", call.path, len(call.data))))
                payload.append(call.data)
            else:
                lines.append(self._line(call))
        parts = (base64.b64encode(_program([*lines, b"finish\n"])), base64.b64encode(joined(payload)), b"end\n")
        start = (
            f"$Token = '{token}'; $Parts = (-join @($input)).Trim().Split(','); if ($Parts[2] -ne 'end') {{ exit 1 }}; "
            "$Program = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($Parts[0])); "
            ". ([ScriptBlock]::Create($Program))"
        )
        # The psrp connection recognises this exact spelling.
        command = "PowerShell -NoProfile -NonInteractive -ExecutionPolicy Unrestricted -EncodedCommand "
        return command + base64.b64encode(start.encode("utf-16-le")).decode(), [b",".join(parts)]

    def decode_reply(self, reply: str) -> bytes:
        return base64.b64decode(reply)

    @staticmethod
    def _line(verb: Verb) -> bytes:
        name, *arguments = map(str, verb)
        # PowerShell takes typographic single quotes for quotes too.
        quoted = ("'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", argument) + "'" for argument in arguments)
        return encode(" ".join([name, *quoted]))
