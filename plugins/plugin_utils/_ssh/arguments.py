# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Options of ssh, spelt for its command line."""

from __future__ import annotations

from collections.abc import Iterable


def flags(options: Iterable[str]) -> list[str]:
    """Return the words that pass options such as `LogLevel=ERROR` to ssh."""
    return [word for option in options for word in ("-o", option)]


def path_options(**paths: str | None) -> list[str]:
    """Return an option for each path that is given, safe from ssh's splitting at spaces and from its % tokens."""
    return [f'{option}="{literal(path)}"' for option, path in paths.items() if path]


def literal(text: str) -> str:
    """Return the text such that ssh expands no % token in it."""
    return text.replace("%", "%%")
