# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the top-level blocks of a file start and end, found without parsing what is inside them.

python-hcl2 takes seconds and tens of megabytes for each 100 KB, and most readers need one block of a file.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .scanner import MAX_DEPTH, TOO_DEEP, find_heredoc_end
from .spans import SourceText, Span

_COMMENT = r"(?:\#|//)[^\n]*+|/\*(?s:.*?)\*/"
_TEXT = r'(?:[^"\\$%\n]++|\\.|\$\$\{|%%\{|[$%]\{[^{}"#/<]*+\}|[$%](?!\{))*+'
_FLAT_CODE = rf'[^{{}}"#/<]++|"{_TEXT}"|{_COMMENT}|/(?!\*)|<(?!<)'

_GAP = re.compile(rf"(?:[ \t\n]++|{_COMMENT})*+")
_HEADER = re.compile(r'(?:(?:[\w-]++|"[^"\\\n]*+")[ \t]*+)++\{')
_WORD = re.compile(r'[\w-]+|"[^"]*"')
# Each of these skips as far as it can in one call, and stops before a character that opens or closes something.
_SKIP_CODE = re.compile(rf"(?:{_FLAT_CODE}|\{{(?:{_FLAT_CODE})*+\}})*+")
_SKIP_TEXT = re.compile(_TEXT)
_HEREDOC = re.compile(r"<<-?(\w[\w.-]*)[ \t]*\n")


class Entry(NamedTuple):
    """A top-level block that has not been parsed."""

    header: tuple[str, ...]
    """Its kind and its labels."""
    span: Span


def outline(source: SourceText, kind: str) -> Iterator[Entry]:
    """Yield the blocks of one kind. Raise if the file is anything but a row of blocks, since one could hide in it."""
    text = source.text
    position = _skip(_GAP, text, 0)
    while position < len(text):
        if not (header := _HEADER.match(text, position)):
            raise source.error(position, "a block must start here, with its kind, its labels and a {.")
        end = _block_end(source, header.end())
        if kind in header[0]:
            words = tuple(word.strip('"') for word in _WORD.findall(header[0]))
            if words[0] == kind:
                yield Entry(words, Span(source, position, end))
        position = _skip(_GAP, text, end)


def _block_end(source: SourceText, start: int) -> int:
    """Return the position after the brace that closes a block whose content begins at `start`."""
    text, position = source.text, start
    opened = ["{"]
    while opened:
        in_string = opened[-1] == '"'
        position = _skip(_SKIP_TEXT if in_string else _SKIP_CODE, text, position)
        character = text[position : position + 1]
        if character == ('"' if in_string else "}"):
            opened.pop()
        elif character in ("{", '"'):
            opened.append(character)
        elif character in ("$", "%"):
            opened.append("{")
            position += 1
        elif heredoc := _HEREDOC.match(text, position):
            position = find_heredoc_end(source, heredoc, heredoc[1]).end() - 1
        else:
            raise source.error(start, "a bracket, string or comment in this block is never closed.")
        if len(opened) > MAX_DEPTH:
            raise source.error(position, TOO_DEEP)
        position += 1
    return position


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    skipped = pattern.match(text, position)
    return skipped.end() if skipped else position
