# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The time and the random bytes that functions get."""

from __future__ import annotations

import hmac
import itertools
import os
import secrets
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from .._language.world import World
from .disk import Disk


def fresh_world(folder: Path) -> World:
    """Return a world in which each call of `uuid` or `timestamp` has a new result."""
    return World(Disk(folder), _now, _now, secrets.token_bytes)


def _now() -> datetime:
    return datetime.now(UTC)


class Chance:
    """Gives `uuid` and `timestamp` a new result at each call."""

    def direct_world(self, folder: Path) -> World:
        """Return the world of an expression that the user gives directly."""
        return fresh_world(folder)

    def named_world(self, folder: Path, name: str) -> World:
        """Return the world of a named value, such as a local."""
        return fresh_world(folder)


class RunChance(Chance):
    """Gives a local that calls `uuid` or `timestamp` one value in a run, whichever process works it out.

    The first process that needs it leaves a random seed in the run's folder. The file's time is the run's time.
    """

    def __init__(self, run_folder: Path) -> None:
        self._path = run_folder / "handoff-seed"

    def direct_world(self, folder: Path) -> World:
        return fresh_world(folder)._replace(started=self._time)

    def named_world(self, folder: Path, name: str) -> World:
        """This world gives the same bytes each time for the same folder and name."""
        calls = itertools.count()

        def random_bytes(size: int) -> bytes:
            return hmac.digest(self._seed, repr((str(folder.resolve()), name, next(calls))).encode(), "sha256")[:size]

        return World(Disk(folder), self._time, self._time, random_bytes)

    @cached_property
    def _seed(self) -> bytes:
        if not self._path.exists():
            with tempfile.NamedTemporaryFile(dir=self._path.parent) as draft:
                draft.write(secrets.token_bytes(32))
                draft.flush()
                # A link appears whole, and fails if another process was first.
                with suppress(FileExistsError):
                    os.link(draft.name, self._path)
        return self._path.read_bytes()

    def _time(self) -> datetime:
        _ = self._seed
        return datetime.fromtimestamp(self._path.stat().st_mtime, UTC)
