# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds out, in one request, what is at a destination on a machine."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from .._common.errors import HandoffError
from .dialects import Verb, decode, encode, in_batches
from .permissions import Permissions, mode_of_listing


@dataclass
class Present:
    """What is at a path on the machine."""

    kind: str
    """`file`, `folder`, `missing`, `special` or `unreadable`."""
    path: str
    """The path or, if it is a link, where it leads."""
    digest: str = ""
    size: int = 0
    mode: int | None = None
    ids: tuple[str, str] | None = None
    """The numbers of its owner and its group."""
    rightly_owned: bool = True


class Survey:
    """The request about some names below a destination and, once `read` has been called, the answers."""

    def __init__(self, destination: str, names: Iterable[str], wanted: Permissions, *, windows: bool) -> None:
        self._windows, self._wants_owner = windows, bool(wanted.owner or wanted.group)
        # ls sorts what it lists, so the names are sent in that order.
        self._batches = list(in_batches(("inspect", wanted.owner, wanted.group), sorted(names, key=encode)))
        self.calls: list[Verb] = [("locate", destination), *self._batches]
        self.root = ""
        """The absolute form of the destination."""
        self.occupied = False
        """Whether it is a folder that holds anything."""
        self.parents: list[str] = []
        """The folders above it that could be made, from the top down."""
        self.found: dict[str, Present] = {}
        """What is at each of the parents and names, by absolute path."""

    def path(self, name: str) -> str:
        """Return the absolute path of a name, which is empty or starts with a slash."""
        return self.root.rstrip("/") + name or "/"

    def read(self, replies: Iterator[bytes]) -> None:
        """Take the replies to `calls`, and leave any others."""
        self.root, self.occupied = str(PurePosixPath(decode(next(replies)))), bool(next(replies))
        above = _lines(next(replies))
        for path, kind in zip(above[::2], above[1::2], strict=True):
            plain = str(PurePosixPath(path))
            if plain not in self.found:
                self.parents.insert(0, plain)
                self.found[plain] = _present(plain, kind)
        for batch in self._batches:
            self._read_batch([self.path(str(name)) for name in batch[3:]], replies)

    def _read_batch(self, paths: list[str], replies: Iterator[bytes]) -> None:
        kinds, listing, digests, owned = (_lines(next(replies)) for _ in range(4))
        self.found |= {path: _present(path, kind) for path, kind in zip(paths, kinds, strict=True)}
        files = [path for path in paths if self.found[path].kind == "file"]
        if not len(files) == len(listing) == len(digests) or "" in listing or "" in digests:
            raise HandoffError(f"Files near {paths[0]} changed, or could not be read, while they were compared.")
        rightly_owned = {str(PurePosixPath(path)) for path in owned}
        for path, entry, digest in zip(files, listing, digests, strict=True):
            present = self.found[path]
            flags, _links, user, group, size, *_ = entry.split()
            # sha256sum puts a backslash before the line of a name that holds one.
            present.digest, present.size = digest.split()[0].lstrip("\\"), int(size)
            present.rightly_owned = not self._wants_owner or path in rightly_owned
            if not self._windows:
                present.mode, present.ids = mode_of_listing(flags), (user, group)


def _lines(reply: bytes) -> list[str]:
    return decode(reply).split("\n")[:-1]


def _present(path: str, line: str) -> Present:
    kind, _, target = line.partition(" ")
    return Present(kind, target or path)
