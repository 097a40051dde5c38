# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Paths into an instance's attributes: `a[0].b`, `a[].b`, `a[k=v].b` and `a["x.y"]`."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._common.text import to_text


class Every(NamedTuple):
    """`[]` or `[*]`: each element of a list, or each value of a map."""


class Where(NamedTuple):
    """`[key=value]`: the elements of a list whose `key` is spelt `value`, or an object itself if its `key` is."""

    key: str
    value: str


Path = tuple[str | int | Every | Where, ...]

_QUOTED = r""""[^"]*"|'[^']*'"""
_STEP = rf"""(?x)
    (?:\A|(?!\A)\.) (?P<name>[^.\[\]\s]+)
  | \[ (?P<index>-?[0-9]{{1,18}}) \]
  | \[ (?P<quoted>{_QUOTED}) \]
  | \[ (?P<key>[\w-]+) \ *=\ * (?P<value>{_QUOTED}|[^\]"']*) \]
  | \[ \*? \]
"""


@functools.cache
def parse_path(text: str) -> Path:
    """Return the steps of a path. The empty path leads to the value itself."""
    steps: list[str | int | Every | Where] = []
    position = 0
    while position < len(text):
        if not (match := re.compile(_STEP).match(text, position)):
            raise HandoffError(f'{text!r} is not an attribute path. Write it like a[0].b, a[].b, a[k=v].b or a["x.y"].')
        steps.append(_step(**match.groupdict()))
        position = match.end()
    return tuple(steps)


def _step(name: str, index: str, quoted: str, key: str, value: str) -> str | int | Every | Where:
    if key:
        return Where(key, value[1:-1] if value.startswith(('"', "'")) else value)
    if index:
        return int(index)
    if quoted:
        return quoted[1:-1]
    return Every() if name in (None, "*") else name


def select(value: Any, path: Path) -> list[Any]:
    """Return every value that the path leads to, nulls included."""
    found = [value]
    for step in path:
        found = [child for parent in found for child in _children(parent, step)]
    return found


def _children(parent: Any, step: str | int | Every | Where) -> list[Any]:
    if isinstance(step, Where):
        candidates = parent if isinstance(parent, list) else [parent]
        return [item for item in candidates if isinstance(item, dict) and to_text(item.get(step.key)) == step.value]
    if isinstance(parent, dict):
        if isinstance(step, Every):
            return list(parent.values())
        return [parent[key]] if (key := str(step)) in parent else []
    if isinstance(parent, list):
        if isinstance(step, Every):
            return parent
        # Terraform 0.11 wrote `a.0.b`.
        index = int(step) if isinstance(step, str) and re.fullmatch("[0-9]{1,18}", step) else step
        return [parent[index]] if isinstance(index, int) and -len(parent) <= index < len(parent) else []
    return []
