# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""YAML as a person would write it: with comments, blank lines and blocks of text."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any, cast

import yaml

from ..translating.values import Condition, Jinja

_LONGEST_LINE = 160
"""ansible-lint's limit."""
_LONGEST_SCALAR = 140
"""Text that would end after this column is folded, which does not change it. The rest is room for indentation."""
_FOLDED_WIDTH = 80


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        """PyYAML gives up a block for a tab or for a space at the end of a line, though it can write both."""
        event = cast(yaml.ScalarEvent, self.event)
        text = event.value
        style: str = "|" if event.style == "|" else super().choose_scalar_style()
        is_long = style != "|" and not self.simple_key_context and self.column + len(text) > _LONGEST_SCALAR
        self.best_width = _FOLDED_WIDTH if is_long else 1 << 30
        if not is_long:
            return style
        return ">" if text.isprintable() and text == text.strip() and not re.search(r"\S{140}", text) else '"'


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    is_unsafe = not isinstance(text, Jinja) and re.search(r"\{[{%#]|\A#jinja2", text)
    style: str | None
    if _needs_escapes(text):
        style = '"'
    elif "\n" in text:
        style = "|"
        text = "\n".join(map(_broken_in_braces, text.split("\n"))) if isinstance(text, Jinja) else text
    elif not is_unsafe and yaml.safe_dump([str(text)], allow_unicode=True, width=1 << 30)[2] not in "'\"":
        style = None
    else:
        style = "'" if re.search(r'["\\]', text) else '"'
    return dumper.represent_scalar("!unsafe" if is_unsafe else "tag:yaml.org,2002:str", str(text), style)


def _needs_escapes(text: str) -> bool:
    # libyaml would take a first tab for a block's indentation.
    has_awkward_ends = text.lstrip("\n").startswith("\t") or text.endswith("\n\n") or not text.strip()
    return has_awkward_ends or not re.sub("[\n\t]", "", text).isprintable()


def _broken_in_braces(line: str) -> str:
    """Return a long line of a template as several. A newline between Jinja's braces is no part of the result."""
    lines = [""]
    for piece in re.split(r"(?<=\{\{)(?= )", line):
        if lines[-1] and len(lines[-1] + piece) > _LONGEST_SCALAR:
            lines.append(" ")
        lines[-1] += piece
    return "\n".join(lines)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(Jinja, _represent_text)
_Dumper.add_representer(Condition, _represent_text)


def dump(data: Any, comment: str = "") -> str:
    text: str = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True)
    return commented(comment) + text


def commented(text: str) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(text, 118, break_long_words=False, break_on_hyphens=False))


def with_children(entry: dict[str, Any], key: str, children: Sequence[str]) -> str:
    """Return a list's item whose last member is a list of items that are text already."""
    return f"{dump([entry])}  {key}:\n" + textwrap.indent("\n".join(children), "    ", lambda line: line != "\n")


def document(comment: str, parts: Iterable[str]) -> str:
    body = "\n".join(parts)
    # A script or a file's content cannot be tidied without changing it.
    broken = {
        "line-length": max(map(len, body.split("\n"))) > _LONGEST_LINE,
        "empty-lines": "\n\n\n\n" in body,
        "trailing-spaces": re.search(r"[ \t]\n", body),
    }
    waived = " ".join(f"rule:{rule}" for rule, is_broken in broken.items() if is_broken)
    return "---\n" + commented(comment) + commented(waived and f"yamllint disable {waived}") + "\n" + body
