# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The configuration files of one folder. Parsing is slow, so only files that can hold what is asked for are parsed."""

from __future__ import annotations

import re
from functools import cached_property

from .blocks import Block
from .parser import parse, source_of
from .scanner import mask

_LATER_WORDS = re.compile(r'terraform_data|for_each|required_version"?\s*[=:]\s*"[>~= ]*(?:[1-9]|0\.1[2-5])')
_LATER_CODE = re.compile(r"[a-zA-Z]\.[a-zA-Z]|\(|=\s*(?!true|false)[a-zA-Z]")
"""A reference, call or keyword outside a string."""


class Folder:
    """The configuration files of one module."""

    def __init__(self, texts: dict[str, str]) -> None:
        """`texts` holds the content of each file by its name, in the order of loading."""
        self._texts = texts
        self._parsed: dict[str, Block] = {}
        self._parts: dict[tuple[str, tuple[str, ...]], Block] = {}
        self._found: dict[tuple[tuple[str, ...], int, str], list[Block]] = {}

    def __bool__(self) -> bool:
        return bool(self._texts)

    def without_crlf(self) -> Folder:
        """Return the same files with LF line ends."""
        return Folder({name: text.replace("\r\n", "\n") for name, text in self._texts.items()})

    @cached_property
    def suits_0_11(self) -> bool:
        """Whether nothing in the folder needs a later release of Terraform."""
        return not any(
            _LATER_WORDS.search(text)
            or (not name.endswith(".json") and _LATER_CODE.search(mask(source_of(text, name)).text))
            for name, text in self._texts.items()
        )

    def files(self, *words: str) -> list[Block]:
        """Return the files that hold all of `words`, parsed, in the order of loading."""
        return self._parse([name for name, text in self._texts.items() if all(word in text for word in words)])

    def declaring(self, kind: str, *labels: str) -> list[Block]:
        """Return the files in which a block may start with these words."""
        header = re.compile(r'[\s"]+'.join(map(re.escape, (kind, *labels))) + r'(?:"|\s+["{]|\{|[ \t]+[\w-]+[\s"{])')
        return self._parse(
            [
                name
                for name, text in self._texts.items()
                if all(word in text for word in (kind, *labels)) and (name.endswith(".json") or header.search(text))
            ]
        )

    def blocks(self, kind: str, *labels: str, holding: str = "") -> list[Block]:
        """Return the top-level blocks with this kind and these labels, and parse no others.

        Files that lack the word `holding` are passed over.
        """
        found = self._blocks((kind, *labels), len(labels), holding)
        return [block for block in found if block.labels == labels]

    def names(self, kind: str, *labels: str) -> list[str]:
        """Return the last label of each block that starts with these words, such as `output`, or `data` and a type."""
        found = self._blocks((kind, *labels), len(labels) + 1)
        return list(dict.fromkeys(block.labels[-1] for block in found if block.labels[:-1] == labels))

    def _blocks(self, header: tuple[str, ...], labels: int, holding: str = "") -> list[Block]:
        if (header, labels, holding) in self._found:
            return self._found[header, labels, holding]
        found = []
        for name, text in self._texts.items():
            if all(word in text for word in (*header, holding)):
                if (name, header) not in self._parts:
                    self._parts[name, header] = parse(text, name, only=header)
                found += self._parts[name, header].blocks(header[0], labels)
        self._found[header, labels, holding] = found
        return found

    def _parse(self, names: list[str]) -> list[Block]:
        for name in names:
            if name not in self._parsed:
                self._parsed[name] = parse(self._texts[name], name)
        return [self._parsed[name] for name in names]

    def find(self, kind: str, *labels: str) -> Block | None:
        """Return the block with these labels, its overrides applied."""
        found = None
        for block in self.blocks(kind, *labels):
            found = found.overridden_by(block) if found else block
        return found
