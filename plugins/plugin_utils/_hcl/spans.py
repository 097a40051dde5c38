# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Places in a file, for messages."""

from __future__ import annotations

from typing import NamedTuple

from .._common.errors import HandoffError


class SourceText(NamedTuple):
    """A text that is parsed, and the name that messages give it."""

    name: str
    text: str
    first_line: int = 1
    """Above 1 for a template that is a string of a JSON file."""
    columns: bool = False
    """Whether messages give the column too, as they must for an expression of one line."""
    crlf: frozenset[int] = frozenset()
    """The positions of the line breaks that were CRLF in the file. A heredoc keeps those."""

    def error(self, position: int, cause: str) -> HandoffError:
        """Return a syntax error. The line itself is not quoted, since it may hold a secret."""
        return HandoffError(f"Cannot parse {Span(self, position, position).where}: {cause}")


class Span(NamedTuple):
    """A stretch of a text."""

    source: SourceText
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def where(self) -> str:
        """The place for a message, such as `main.tf:12`."""
        line = self.source.first_line + self.source.text.count("\n", 0, self.start)
        column = self.start - self.source.text.rfind("\n", 0, self.start)
        return f"{self.source.name}:{line}:{column}" if self.source.columns else f"{self.source.name}:{line}"
