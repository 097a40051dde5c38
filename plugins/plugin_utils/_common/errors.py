# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The error that users see, and the pieces that its messages share."""

from __future__ import annotations

import difflib
import importlib
from collections.abc import Iterable
from typing import Any


class HandoffError(Exception):
    """A fault that the user can fix. The message names the cause and the fix, and holds no secret."""


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names nearest to a wrong one."""
    names = sorted(known)
    if nearest := difflib.get_close_matches(name, names):
        return f"Did you mean {' or '.join(map(repr, nearest))}?"
    return f"Choose from: {listing(names)}." if names else "There are none."


def listing(names: Iterable[str], limit: int = 10) -> str:
    """Names for a message, cut short when there are many."""
    every = list(names)
    rest = f" and {len(every) - limit} more" if len(every) > limit else ""
    return ", ".join(every[:limit]) + rest


def require_library(module: str, package: str, purpose: str) -> Any:
    """Import a third-party module when it is first needed."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise HandoffError(f"{purpose} needs a Python library on the controller: pip install '{package}'") from error
