# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is to be copied, as it is on the controller."""

from __future__ import annotations

import hashlib
import io
import stat
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from .._common.errors import HandoffError

_REVERSED_BITS = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Content(NamedTuple):
    origin: Path | bytes
    size: int
    mode: int = 0o644

    def open(self) -> BinaryIO:
        return io.BytesIO(self.origin) if isinstance(self.origin, bytes) else self.origin.open("rb")

    def blocks(self, size: int = 1 << 20) -> Iterator[bytes]:
        with self.open() as file:
            yield from iter(lambda: file.read(size), b"")

    def matches(self, digest: str) -> bool:
        """Whether `sha256sum`, or `cksum` on a machine without it, would print this."""
        return digest == (self._sha256() if len(digest) == 64 else self._cksum())

    def _sha256(self) -> str:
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
"""By path below the root, which is "" itself; others start with a slash. A folder is None, and precedes its files."""


def read_tree(root: Path, decrypted: Callable[[Path], Path]) -> Tree:
    """Everything at `root`, with links followed."""
    tree: Tree = {}

    def visit(path: Path, name: str, parents: tuple[Path, ...]) -> None:
        if "\n" in name:
            raise HandoffError(f"{str(path)!r} has a line break in its name. Rename it.")
        if path.is_dir():
            if path.resolve() in parents:
                raise HandoffError(f"{path} is a link to a folder that holds it. Remove the link.")
            tree[name] = None
            for child in sorted(path.iterdir()):
                visit(child, f"{name}/{child.name}", (*parents, path.resolve()))
        elif path.is_file():
            plain = decrypted(path)
            tree[name] = Content(plain, plain.stat().st_size, stat.S_IMODE(path.stat().st_mode))
        else:
            fault = "neither a file nor a folder" if path.exists() else "a link that leads nowhere"
            raise HandoffError(f"{path} is {fault}. Remove it from the source.")

    visit(root, "", ())
    return tree
