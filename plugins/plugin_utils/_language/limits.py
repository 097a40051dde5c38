# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The limits that keep a mistaken expression from taking all time or memory."""

from __future__ import annotations

from .errors import Unavailable
from .values import LazyObject, Sensitive, Value

MAX_EXPRESSION_CHARACTERS = 256 << 10
MAX_STEPS = 500_000
MAX_ITEMS = 1_000_000
MAX_CHARACTERS = 16 << 20
MAX_DEPTH = 100
REGEX_SECONDS = 5

TOO_DEEP = f"A value or a chain of references is nested too deeply. The limit for a value is {MAX_DEPTH} levels."


def check_items(count: int) -> None:
    if count > MAX_ITEMS:
        raise Unavailable(f"A value would have more than {MAX_ITEMS:,} elements, which is the limit.")


def check_characters(count: int) -> None:
    if count > MAX_CHARACTERS:
        raise Unavailable(f"A value would have more than {MAX_CHARACTERS >> 20} MiB of text, which is the limit.")


class Budget:
    """Counts the steps of one evaluation, and measures the values that it makes."""

    def __init__(self) -> None:
        self._steps = 0
        # Each value is kept beside its measures, so that no other value can take its id.
        self._measured: dict[int, tuple[Value, tuple[int, int, int]]] = {}
        self._made = 0

    def step(self) -> None:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise Unavailable(f"The evaluation takes more than {MAX_STEPS:,} steps, which is the limit.")

    def check(self, value: Value) -> None:
        """Refuse a value that is too large. A part that it holds twice counts twice."""
        items, characters, depth = self._measure(value)
        check_items(items)
        check_characters(characters)
        if depth > MAX_DEPTH:
            raise Unavailable(TOO_DEEP)
        self._made += len(value) // 16 if isinstance(value, str) else 0
        if self._made > 5 * MAX_ITEMS:
            raise Unavailable("The values that the evaluation makes are together five times the limit for one value.")

    def _measure(self, value: Value) -> tuple[int, int, int]:
        """Return the elements, characters and levels of a value."""
        if isinstance(value, str):
            return 0, len(value), 0
        if isinstance(value, Sensitive):
            return self._measure(value.value)
        if isinstance(value, LazyObject):
            return len(value), 0, 1
        if not isinstance(value, tuple | dict):
            return 0, 0, 0
        if id(value) not in self._measured:
            items, characters, depth = len(value), 0, 0
            for child in value.values() if isinstance(value, dict) else value:
                inner = self._measure(child)
                items, characters, depth = items + inner[0], characters + inner[1], max(depth, inner[2])
            characters += sum(map(len, value)) if isinstance(value, dict) else 0
            self._measured[id(value)] = value, (items, characters, depth + 1)
            self._made += len(value)
        return self._measured[id(value)][1]
