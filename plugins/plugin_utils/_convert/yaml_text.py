# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""YAML as a person would write it: with comments, blank lines and blocks of text."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

import yaml

from .text import Jinja

_LONGEST_LINE = 160


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.ScalarNode:
    is_unsafe = not isinstance(text, Jinja) and re.search(r"\{[{%#]|\A#jinja2", text)
    style: str | None
    if not text.replace("\n", "").isprintable() or text.endswith("\n\n") or text == "\n":
        style = '"'
    elif "\n" in text:
        style = "|"
    elif not is_unsafe and yaml.safe_dump([str(text)], allow_unicode=True)[2] != "'":
        style = None
    else:
        style = "'" if re.search(r'["\\]', text) else '"'
    return dumper.represent_scalar("!unsafe" if is_unsafe else "tag:yaml.org,2002:str", str(text), style)


_Dumper.add_representer(str, _represent_text)
_Dumper.add_representer(Jinja, _represent_text)


def dump(data: Any, comment: str = "") -> str:
    text: str = yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=float("inf"))
    return commented(comment) + text


def commented(text: str) -> str:
    return "".join(f"# {line}".rstrip() + "\n" for line in text.splitlines())


def with_children(entry: dict[str, Any], key: str, children: Sequence[str]) -> str:
    """A list's item whose last member is a list of items that are text already."""
    return f"{dump([entry])}  {key}:\n" + textwrap.indent("\n".join(children), "    ")


def document(comment: str, parts: Iterable[str]) -> str:
    body = "\n".join(parts)
    # A command or a file's content cannot be folded without changing it.
    rules = {"line-length": max(map(len, body.split("\n"))) > _LONGEST_LINE, "empty-lines": "\n\n\n\n" in body}
    waived = " ".join(f"rule:{rule}" for rule, broken in rules.items() if broken)
    return "---\n" + commented(comment) + commented(waived and f"yamllint disable {waived}") + "\n" + body
