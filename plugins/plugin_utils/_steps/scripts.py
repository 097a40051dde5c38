# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns the text of a script into the command that runs it."""

from __future__ import annotations

import codecs
import secrets
from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from .._common.errors import HandoffError
from .commands import Command
from .dialects import Append, decode, encode
from .values import argument_text

_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BATCH = (".bat", ".cmd")
# As in sh, the last command decides. Left alone, PowerShell would report success.
_LAST_STATUS = b"if ($?) { exit 0 } elseif ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 }\n"


class Script(NamedTuple):
    """A script as it is on the controller."""

    text: bytes
    file: str | None = None
    """The file as the user named it, or None for `inline`."""

    @property
    def label(self) -> str:
        return f"the script {self.file}" if self.file else "the inline script"


def inline_script(items: Sequence[object]) -> Script:
    """Join the items of `inline` into one script, as Terraform does."""
    if not items:
        raise HandoffError("inline is empty. Give at least one command.")
    for number, item in enumerate(items, 1):
        if item is None or item == "":
            raise HandoffError(f"Item {number} of inline is empty. Remove it.")
        if isinstance(item, dict | list):
            raise HandoffError(f"Item {number} of inline is not text. Put a command that holds ': ' in quotes.")
    return Script(encode("".join(f"{argument_text(item)}\n" for item in items)))


def script_command(script: Script, script_path: str | None, *, windows: bool) -> Command:
    """Return the command that puts the script on the machine and runs it."""
    if not script.text:
        raise HandoffError(f"There is nothing in {script.label}.")
    path = (script_path or "").replace("%RAND%", str(secrets.randbelow(1 << 31)))
    text, suffix, program = _for_windows(script, path) if windows else _for_posix(script)
    return Command(script.label, program, [("place_script", suffix, path), Append("", text)])


def _for_posix(script: Script) -> tuple[bytes, str, list[str]]:
    """Return the text to send, the suffix of its file, and the interpreter."""
    text = script.text.removeprefix(codecs.BOM_UTF8)
    first_line = text.partition(b"\n")[0]
    if text.startswith(_UTF16):
        raise HandoffError(f"A POSIX shell cannot run {script.label}, which is UTF-16. Save it as UTF-8.")
    if first_line.endswith(b"\r"):
        raise HandoffError(
            f"A POSIX shell cannot run {script.label}, which has Windows line endings (CRLF). "
            "Save it with LF, and keep it so with '*.sh text eol=lf' in .gitattributes."
        )
    # The interpreter is named here, as the kernel would name it, so that a noexec /tmp is no obstacle.
    interpreter = decode(first_line[2:]).strip().split(maxsplit=1) if first_line.startswith(b"#!") else []
    return text, ".sh", interpreter or ["/bin/sh"]


def _for_windows(script: Script, path: str) -> tuple[bytes, str, list[str]]:
    suffixes = [PurePath(name).suffix.lower() for name in (script.file or "", path)]
    if next((suffix for suffix in suffixes if suffix in (*_BATCH, ".ps1")), ".ps1") in _BATCH:
        return b"".join(line + b"\r\n" for line in script.text.removeprefix(codecs.BOM_UTF8).splitlines()), ".cmd", []
    text = script.text if script.file else script.text + _LAST_STATUS
    # Without the mark, Windows PowerShell reads a script in the machine's legacy code page.
    return text if text.startswith((codecs.BOM_UTF8, *_UTF16)) else codecs.BOM_UTF8 + text, ".ps1", []
