# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The error that users see, and the pieces that its messages share."""

from __future__ import annotations

import importlib
import importlib.util
import shlex
import sys
from collections.abc import Iterable, Mapping
from typing import Any


class HandoffError(Exception):
    """A fault that the user can fix. The message names the cause and the fix, and holds no secret."""


class MissingLibraries(HandoffError):
    """Python packages that `purpose` needs are not installed. The message has one command that installs them all."""

    def __init__(self, purpose: str, packages: Iterable[str]) -> None:
        self.purpose, self.packages = purpose, sorted(set(packages))
        super().__init__(purpose, self.packages)

    def __str__(self) -> str:
        # A bare `pip` seldom belongs to the Python that runs Ansible, and the environments that uv makes have none.
        is_uvs = sys.prefix != sys.base_prefix and not importlib.util.find_spec("pip")
        install = (
            ["uv", "pip", "install", "--python", sys.executable] if is_uvs else [sys.executable, "-m", "pip", "install"]
        )
        what = "a Python library" if len(self.packages) == 1 else "Python libraries"
        return f"{self.purpose} needs {what} on the controller: {shlex.join([*install, *self.packages])}"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names nearest to a wrong one."""
    names = sorted(known)
    if nearest := near_names(name, names):
        return f"Did you mean {' or '.join(map(repr, nearest))}?"
    return f"Choose from: {listing(names)}." if names else "There are none."


def near_names(name: str, known: Iterable[str], *, likeness: float = 0.6) -> list[str]:
    """Return up to three known names that look like a wrong one, the nearest first. A `likeness` of 1 is equality."""
    import difflib  # Only a mistake needs it, and every run starts sooner without.

    return difflib.get_close_matches(name, known, cutoff=likeness)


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
        raise MissingLibraries(purpose, [package]) from error


def lacking(libraries: Mapping[str, str]) -> list[str]:
    """Given modules and the packages that hold them, return the packages whose module cannot be imported."""
    packages = []
    for module, package in libraries.items():
        try:
            importlib.import_module(module)
        except ImportError:
            packages.append(package)
    return packages
