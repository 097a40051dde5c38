# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How a request is spelt for sh and for PowerShell.

A request is the dialect's verbs, then calls of them, then a payload. It travels on standard input, so the command line
holds nothing of the task.
"""

from __future__ import annotations

import base64
import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from .._common.errors import HandoffError

Call = tuple[str | int, ...]
"""A verb and its arguments."""


def to_bytes(text: str) -> bytes:
    """File names need not be UTF-8, so bytes that are not survive the round trip."""
    return text.encode(errors="surrogateescape")


def to_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _program(library: str, lines: Iterable[str]) -> bytes:
    text = "\n".join([Path(__file__).with_name(library).read_text(encoding="utf-8"), *lines, "finish\n"])
    if "\0" in text:
        raise HandoffError("A path, a command or an environment value holds a NUL character. Remove it.")
    return to_bytes(text)


class Posix:
    payload_limit = 8 << 20
    variable_name = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")

    def request(self, token: str, calls: Iterable[Call], payload: bytes) -> tuple[str, bytes]:
        """The command, and its standard input."""
        program = _program("verbs.sh", (shlex.join(map(str, call)) for call in calls))
        # One line with no backslash or exclamation mark, so that any login shell hands it to sh unharmed.
        # The size is checked because a cut connection looks like the end of the input.
        command = (
            f"_token={token}; _work=${{TMPDIR:-/tmp}}/handoff-$_token-$$; "
            """mkdir -m 700 "$_work" && trap 'rm -rf "$_work"' EXIT && trap 'exit 1' HUP INT PIPE TERM && """
            f'cat >"$_work/request" && [ $(wc -c <"$_work/request") -eq {len(program) + len(payload)} ] && '
            f'exec 3<"$_work/request" && dd bs={len(program)} count=1 <&3 >"$_work/program" 2>/dev/null && '
            '. "$_work/program"'
        )
        return command, program + payload

    def decode(self, reply: str) -> bytes:
        return to_bytes(reply)


class PowerShell:
    payload_limit = 2 << 20
    variable_name = re.compile(r"[^=]+")

    def request(self, token: str, calls: Iterable[Call], payload: bytes) -> tuple[str, bytes]:
        """The command, and its standard input. Both are ASCII, which no code page alters."""
        lines = (" ".join([str(verb), *map(self._quote, arguments)]) for verb, *arguments in calls)
        parts = (base64.b64encode(_program("verbs.ps1", lines)), base64.b64encode(payload), b"end\n")
        start = (
            f"$Token = '{token}'; $Parts = (-join @($input)).Trim().Split(','); if ($Parts[2] -ne 'end') {{ exit 1 }}; "
            "$Program = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($Parts[0])); "
            ". ([ScriptBlock]::Create($Program))"
        )
        # The psrp connection recognises this exact spelling.
        command = "PowerShell -NoProfile -NonInteractive -ExecutionPolicy Unrestricted -EncodedCommand "
        return command + base64.b64encode(start.encode("utf-16-le")).decode(), b",".join(parts)

    def decode(self, reply: str) -> bytes:
        return base64.b64decode(reply)

    @staticmethod
    def _quote(value: str | int) -> str:
        # PowerShell takes typographic single quotes for quotes too.
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", str(value)) + "'"
