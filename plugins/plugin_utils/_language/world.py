# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the language needs from outside: files, the time, chance, and the meaning of names."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple, Protocol

from .values import Value


class Files(Protocol):
    """The files that functions read. A relative path starts at the folder in which Terraform runs."""

    def read(self, path: str) -> bytes: ...

    def digest(self, path: str, algorithm: str) -> bytes:
        """Return the hash of a file, which may be too large to read."""

    def exists(self, path: str) -> bool: ...

    def matching(self, folder: str, pattern: str) -> Iterable[str]:
        """Return the files below a folder that match a glob, by their paths from that folder."""

    def absolute(self, path: str) -> str: ...

    def expand_home(self, path: str) -> str: ...


class World(NamedTuple):
    """All that can make two calls of a function differ."""

    files: Files
    started: Callable[[], datetime]
    """When the run began, for `plantimestamp`."""
    now: Callable[[], datetime]
    random_bytes: Callable[[int], bytes]


class Namespace(NamedTuple):
    """The start of a reference, such as `var` or `data.aws_ami`, which is no value until a name follows it."""

    name: str
    member: Callable[[str], Value]
    """Returns a value or another namespace."""
