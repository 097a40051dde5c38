# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `plan -json` and `apply -json` report, line by line."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any

_PROGRESS = ("apply_", "provision_")


def _ignore(_: str) -> None:
    pass


class Events:
    """Collects the reports of the latest command, and passes on those that are worth watching."""

    def __init__(self, progress: Callable[[str], None] = _ignore, warn: Callable[[str], None] = _ignore) -> None:
        self._progress = progress
        self._warn = warn
        self.begin()

    def begin(self) -> None:
        """Forget what the previous command reported."""
        self.errors: list[str] = []
        self.drifted: list[str] = []
        self.started = False
        self.completed: defaultdict[str, set[str]] = defaultdict(set)
        """The actions that succeeded at each address."""

    def read(self, line: bytes) -> None:
        try:
            event = json.loads(line)
            kind = event["type"]
        except (ValueError, TypeError, KeyError):
            return  # A remote run, or a wrapper around the program, prints lines of its own.
        if kind.startswith(_PROGRESS):
            self._progress(event["@message"])
        if kind == "apply_start":
            self.started |= event["hook"]["action"] != "read"
        elif kind == "apply_complete":
            self.completed[event["hook"]["resource"]["addr"]].add(event["hook"]["action"])
        elif kind == "resource_drift":
            self.drifted.append(event["change"]["resource"]["addr"])
        elif kind == "diagnostic":
            report = self.errors.append if event["@level"] == "error" else self._warn
            report(_describe(event["diagnostic"]))


def _describe(diagnostic: dict[str, Any]) -> str:
    """The source snippet is left out: it may come from a file of secrets."""
    parts = [diagnostic.get("address"), diagnostic["summary"], diagnostic.get("detail", "").strip()]
    if place := diagnostic.get("range"):
        parts.insert(0, f"{place['filename']}:{place['start']['line']}")
    return ": ".join(filter(None, parts))
