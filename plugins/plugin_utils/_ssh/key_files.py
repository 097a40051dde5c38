# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds private keys among the controller's files, by their public halves."""

from __future__ import annotations

import functools
from pathlib import Path

from .._machines.login.keys import PrivateKey, public_half, public_key
from .._state.model import Resource

_FILE_TYPES = ("local_file", "local_sensitive_file")
_KEY_FOLDERS = (".", "keys", "ssh", ".ssh")
_LARGEST = 1 << 16


class KeyFiles:
    """The keys that Terraform wrote, and the pairs `NAME` and `NAME.pub` in a project and in `~/.ssh`."""

    def __init__(self, folder: Path, resources: list[Resource]) -> None:
        """`folder` is where Terraform ran."""
        self._folder = folder
        files = [resource.attributes for resource in resources if resource.type in _FILE_TYPES]
        # A key that the state holds needs no file.
        self._written = [str(file.get("filename")) for file in files if not file.get("content")]

    def find(self, public: str) -> PrivateKey | None:
        """Return the private half of a key, or None if no file is known to hold it."""
        return self._keys.get(public)

    def read(self, path: str) -> PrivateKey | None:
        """Return the key at a path that the state gives, or None if there is none."""
        file = self._folder / path
        text = read_key_file(file)
        public = public_half(text) if "PRIVATE KEY-----" in text else ""
        return PrivateKey(public, str(file), path=str(file)) if public else None

    @functools.cached_property
    def _keys(self) -> dict[str, PrivateKey]:
        found = {key.public: key for path in self._written if (key := self.read(path))}
        for folder in (*(self._folder / name for name in _KEY_FOLDERS), Path.home() / ".ssh"):
            # Only the public half is opened, so a key may have a passphrase.
            for file in sorted(folder.glob("?*.pub")):
                halves = [path for path in (file.with_suffix(""), file.with_suffix(".pem")) if path.is_file()]
                if halves and (public := public_key(read_key_file(file))):
                    found.setdefault(public, PrivateKey(public, str(halves[0]), path=str(halves[0])))
        return found


def read_key_file(path: Path) -> str:
    """Return the text of a file that may hold a key, or empty text if it is missing, unreadable or too large."""
    try:
        is_small = path.is_file() and path.stat().st_size <= _LARGEST
        return path.read_text(encoding="utf-8-sig", errors="replace") if is_small else ""
    except OSError:
        return ""
