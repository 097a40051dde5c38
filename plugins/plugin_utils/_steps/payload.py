# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The data of a request. That of large files stays on the disk until it is sent."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._common.errors import HandoffError

_BLOCK_SIZE = 256 << 10
_SAMPLE_SIZE = 4096
_SAMPLE_COUNT = 32


@dataclass(frozen=True)
class Span:
    """A part of a file on the controller."""

    path: str
    start: int
    size: int

    def __len__(self) -> int:
        return self.size

    def follows(self, other: Span) -> bool:
        return (self.path, self.start) == (other.path, other.start + other.size)

    def blocks(self, size: int) -> Iterator[bytes]:
        with Path(self.path).open("rb") as file:
            file.seek(self.start)
            for done in range(0, self.size, size):
                wanted = min(size, self.size - done)
                block = file.read(wanted)
                if len(block) != wanted:
                    raise HandoffError(f"{self.path} shrank while it was being sent. Run again when it is complete.")
                yield block


Piece = bytes | Span


def blocks_of(pieces: Iterable[Piece], size: int = _BLOCK_SIZE) -> Iterator[bytes]:
    """Yield the data of the pieces, reading at most `size` bytes of a file at a time."""
    for piece in pieces:
        yield from piece.blocks(size) if isinstance(piece, Span) else [piece]


def joined(pieces: Iterable[Piece]) -> bytes:
    """Return the data of the pieces, for a connection that takes a command's input only as a whole."""
    return b"".join(blocks_of(pieces))


def worth_compressing(pieces: Sequence[Piece]) -> bool:
    """Judge by samples that are spread evenly over the data, since an archive may hold both kinds."""
    distance = sum(map(len, pieces)) // _SAMPLE_COUNT + 1
    samples, offset = [], 0
    for piece in pieces:
        while offset < len(piece):
            samples.append(_part(piece, offset, min(_SAMPLE_SIZE, distance, len(piece) - offset)))
            offset += distance
        offset -= len(piece)
    sample = joined(samples)
    return len(zlib.compress(sample, 1)) < 0.9 * len(sample)


def _part(piece: Piece, start: int, size: int) -> Piece:
    return Span(piece.path, piece.start + start, size) if isinstance(piece, Span) else piece[start : start + size]
