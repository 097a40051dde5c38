# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A task's name, from what its provisioner does."""

from __future__ import annotations

import re
import textwrap
from pathlib import PurePosixPath

from .code import Code
from .text import pieces_of

_PREAMBLE = re.compile(r"#|set\s|export\s|cd\s|chmod\s|sudo chmod\s|sleep\s")


def task_name(kind: str, given: dict[str, Code]) -> str:
    return " ".join(_describe(kind, given).split())


def _describe(kind: str, given: dict[str, Code]) -> str:
    if kind == "file":
        destination = _outline(given.get("destination"))
        return f"Copy {_base(given['source'])} to {destination}" if "source" in given else f"Write {destination}"
    if "script" in given:
        return f"Run {_base(given['script'])}"
    code = next((given[name] for name in ("command", "inline", "scripts") if name in given), None)
    items = code.members if code and isinstance(code.members, list) else [code]
    if "scripts" in given:
        return f"Run {', '.join(map(_base, items))}"
    lines = [line.strip() for item in items for line in _outline(item).splitlines() if line.strip()]
    line = next((line for line in lines if not _PREAMBLE.match(line)), lines[0] if lines else "nothing")
    where = " on the controller" * (kind == "local-exec")
    return f"Run {textwrap.shorten(line, 60, placeholder=' ...')}{where}"


def _base(path: Code | None) -> str:
    return PurePosixPath(_outline(path)).name or "the project"


def _outline(code: Code | None) -> str:
    """Text with the last name of each expression in its place, and nothing that Ansible would evaluate."""
    pieces = pieces_of(code) if code else ()
    words = [
        piece if isinstance(piece, str) else f"<{_last_name(piece)}>" if isinstance(piece, Code) else ""
        for piece in pieces
    ]
    printable = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in "".join(words))
    return re.sub(r"\{(?=[{%#])", "{ ", printable)


def _last_name(code: Code) -> str:
    start = re.match(r"[\w.]*", code.text)
    return re.sub(r"^(?:module_\w+?_)?(?:var|local)_", "", start[0].rpartition(".")[2] if start else "") or "value"
