# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads what is to be copied from the controller."""

# Making a Path for each of many small files takes longer than reading them.
# ruff: noqa: PTH116, PTH123, PTH208

from __future__ import annotations

import hashlib
import os
import stat
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from .._common.errors import HandoffError
from .payload import Piece, Span

_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_LARGEST_READ_AHEAD = 64 << 10
_VAULT_HEADER = b"$ANSIBLE_VAULT"
_FIRST_READ = 2048
"""Each file's start is read to see whether it is encrypted. A file that ends there is kept, and not read again."""

Decrypt = Callable[[str], str]
"""Takes the path of a file that Ansible Vault encrypted, and returns that of a private plain copy."""


class Content(NamedTuple):
    """One file to copy."""

    origin: str | bytes
    """The path of the file on the controller, or the data itself."""
    size: int
    mode: int = 0o644

    def blocks(self, size: int = 1 << 20) -> Iterator[bytes]:
        """Yield the data in blocks, so that a large file is never in memory whole."""
        if isinstance(self.origin, bytes):
            yield from (self.origin[start : start + size] for start in range(0, len(self.origin), size))
            return
        with open(self.origin, "rb", buffering=0) as file:
            # Python sets aside as much memory as is asked for, which is slow for many small files.
            while block := file.read(min(size, self.size + 4096)):
                yield block

    def pieces(self, size: int) -> Iterator[Piece]:
        """Return the data as `blocks` does, but leave that of a large file unread."""
        if isinstance(self.origin, bytes) or self.size <= _LARGEST_READ_AHEAD:
            return self.blocks(size)
        return (Span(self.origin, start, min(size, self.size - start)) for start in range(0, self.size, size))

    def matches(self, digest: str) -> bool:
        """Tell whether `sha256sum`, or `cksum` on a machine without it, would print this digest."""
        return digest == (self.sha256() if len(digest) == 64 else self._cksum())

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for block in self.blocks():
            digest.update(block)
        return digest.hexdigest()

    def _cksum(self) -> str:
        """POSIX's CRC is zlib's with the bits in the other order, taken over the data and then its length."""
        crc = 0xFFFFFFFF
        for block in self.blocks():
            crc = zlib.crc32(block.translate(_REVERSED_BITS), crc)
        length = self.size.to_bytes((self.size.bit_length() + 7) // 8, "little")
        return str(int(f"{zlib.crc32(length.translate(_REVERSED_BITS), crc):032b}"[::-1], 2))


Tree = dict[str, Content | None]
"""The entries by name. The root's is empty, and others start with a slash. A folder is None, and precedes its files."""


def read_file(path: str, status: os.stat_result, decrypt: Decrypt) -> Content:
    """Return the plain content of a file."""
    mode = stat.S_IMODE(status.st_mode)
    with open(path, "rb", buffering=0) as file:
        start = file.read(_FIRST_READ)
    if start.startswith(_VAULT_HEADER):
        plain = decrypt(path)
        return Content(plain, os.stat(plain).st_size, mode)
    return Content(start if len(start) == status.st_size else path, status.st_size, mode)


def read_tree(root: Path, decrypt: Decrypt) -> Tree:
    """Return everything at `root`, with links followed."""
    tree: Tree = {}

    def visit(path: str, name: str, parents: tuple[os.stat_result, ...]) -> None:
        if "\n" in name:
            raise HandoffError(f"{path!r} has a line break in its name. Rename it.")
        try:
            status = os.stat(path)
        except FileNotFoundError:
            raise HandoffError(f"{path} is a link that leads nowhere. Remove it from the source.") from None
        if stat.S_ISDIR(status.st_mode):
            if any(os.path.samestat(status, parent) for parent in parents):
                raise HandoffError(f"{path} is a link to a folder that holds it. Remove the link.")
            tree[name] = None
            for child in sorted(os.listdir(path)):
                visit(f"{path}/{child}", f"{name}/{child}", (*parents, status))
        elif stat.S_ISREG(status.st_mode):
            tree[name] = read_file(path, status, decrypt)
        else:
            raise HandoffError(f"{path} is neither a file nor a folder. Remove it from the source.")

    visit(str(root), "", ())
    return tree
