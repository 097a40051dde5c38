# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds private keys among the controller's files, by their public halves."""

from __future__ import annotations

import functools
from pathlib import Path

from .._machines.documents import LARGEST
from .._machines.login.keys import PrivateKey, public_half, public_key
from .._state.model import Resource

_FILE_TYPES = ("local_file", "local_sensitive_file")
_KEY_FOLDERS = (".", "keys", "ssh", ".ssh")
_LARGEST = 1 << 16


class KeyFiles:
    """The keys that Terraform wrote, a project's `.pem` files, and the pairs with a `.pub` there and in `~/.ssh`."""

    def __init__(self, folder: Path, resources: list[Resource]) -> None:
        """`folder` is where Terraform ran."""
        self._folder = folder
        self._already_read: dict[str, PrivateKey] = {}
        # Terraform often has a folder of its own, with the keys beside it.
        self._project = [root / name for root in (folder, folder.parent) for name in _KEY_FOLDERS]
        files = [resource.attributes for resource in resources if resource.type in _FILE_TYPES]
        # A key that the state holds needs no file.
        self._written = [str(file.get("filename")) for file in files if not file.get("content")]

    def find(self, public: str) -> PrivateKey | None:
        """Return the private half of a key, or None if no file is known to hold it."""
        return self._already_read.get(public) or self._pairs.get(public) or self._lone_keys.get(public)

    def read(self, path: str) -> PrivateKey | None:
        """Return the key at a path that the state gives, or None if there is none. `find` then knows it too."""
        file = self._folder / path
        text = read_key_file(file)
        if "PRIVATE KEY-----" not in text or not (public := public_half(text)):
            return None
        return self._already_read.setdefault(public, PrivateKey(public, str(file), path=str(file)))

    def text(self, path: str) -> str:
        """Return the text at a path that the state gives, or empty text if it cannot be read."""
        return read_key_file(self._folder / path, LARGEST)

    @functools.cached_property
    def _lone_keys(self) -> dict[str, PrivateKey]:
        """The keys whose public half has to be worked out, which is slow."""
        downloaded = [str(file) for folder in self._project for file in sorted(folder.glob("*.pem"))]
        return {key.public: key for path in (*downloaded, *self._written) if (key := self.read(path))}

    @functools.cached_property
    def _pairs(self) -> dict[str, PrivateKey]:
        found: dict[str, PrivateKey] = {}
        for folder in (*self._project, Path.home() / ".ssh"):
            # Only the public half is opened, so a key may have a passphrase.
            for file in sorted(folder.glob("?*.pub")):
                halves = [path for path in (file.with_suffix(""), file.with_suffix(".pem")) if path.is_file()]
                if halves and (public := public_key(read_key_file(file))):
                    found.setdefault(public, PrivateKey(public, str(halves[0]), path=str(halves[0])))
        return found


def read_key_file(path: Path, largest: int = _LARGEST) -> str:
    """Return the text of a file that may hold a key, or empty text if it is missing, unreadable or too large."""
    try:
        is_small = path.is_file() and path.stat().st_size <= largest
        return path.read_text(encoding="utf-8-sig", errors="replace") if is_small else ""
    except (OSError, ValueError):
        return ""
