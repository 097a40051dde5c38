# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Places in a file, for messages."""

from __future__ import annotations

from typing import NamedTuple

from .._common.errors import HandoffError


class Source(NamedTuple):
    name: str
    text: str
    first_line: int = 1
    """Above 1 for a template that is a string of a JSON file."""

    def error(self, position: int, cause: str) -> HandoffError:
        """The line itself is not quoted, since it may hold a secret."""
        return HandoffError(f"Cannot parse {Span(self, position, position).where}: {cause}")


class Span(NamedTuple):
    source: Source
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def where(self) -> str:
        """Such as `main.tf:12`."""
        line = self.source.first_line + self.source.text.count("\n", 0, self.start)
        return f"{self.source.name}:{line}"
