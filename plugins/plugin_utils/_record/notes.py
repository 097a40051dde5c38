# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The notes on machines, as the workers of one run read and write them.

Ansible has a worker for each host and task, and Google lets an object be written about once a second. So the workers
share one copy of the record in a folder, and whichever has the turn writes the changes of all who are waiting.
"""

from __future__ import annotations

import fcntl
import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path

from .._common.errors import HandoffError
from .._common.log import Log
from .._sources.source import Source
from .contents import Contents, Note, decode, encode
from .machines import Census, Swap, drop_gone, find_note, make_swap, short_digest
from .places import open_record
from .record import Record
from .store import NoPlaceForRecord


class Notes:
    """The notes on one machine.

    Where no record can be kept, and the user has named no place, there is one warning and changes are dropped. Callers
    then have only what they keep on the controller.
    """

    def __init__(
        self, source: Source, machine_id: str, census: Callable[[], Census], run_folder: Path, log: Log
    ) -> None:
        self._source, self._machine, self._census, self._log = source, short_digest(machine_id), cache(census), log
        self._folder = run_folder / "handoff-notes" / short_digest([source.name, source.origin, source.options.record])
        self._folder.mkdir(parents=True, exist_ok=True)
        self._copy, self._proved, self._refused = (self._folder / name for name in ("copy", "proved", "refused"))

    @property
    def are_kept(self) -> bool:
        """Whether changes reach the record, as far as this run has found out."""
        return not self._refused.exists()

    def try_writing(self) -> bool:
        """Find out now whether changes reach the record."""
        with self._turn():
            return self._may_write()

    def get(self, name: str) -> Note:
        """Return a note as this run last saw it."""
        if not self._copy.exists():
            with self._turn():
                if not self._copy.exists():
                    self._read()
        return find_note(decode(self._copy.read_bytes(), str(self._copy)), self._machine, name)

    def refresh(self) -> None:
        """Look at the record again, for what other runs have written."""
        with self._turn():
            self._read()

    def swap(self, name: str, expected: Note, wanted: Note) -> bool:
        """Change a note unless another run has done so first. Tell whether it is now as wanted."""
        request = self._folder / f"{secrets.token_hex(8)}.swap"
        _write_whole(request, json.dumps(Swap(self._machine, name, expected, wanted)).encode())
        with self._turn():
            try:
                if request.exists() and self._may_write():
                    self._write_requests()
            finally:
                request.unlink(missing_ok=True)
        return not self.are_kept or self.get(name) == wanted

    def put(self, name: str, wanted: Note) -> None:
        """Change a note, whatever it holds."""
        while (found := self.get(name)) != wanted and not self.swap(name, found, wanted):
            pass

    @cached_property
    def _record(self) -> Record:
        return open_record(self._source)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with (self._folder / "turn").open("wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _read(self) -> None:
        try:
            contents = self._record.read()
        except NoPlaceForRecord as error:
            self._go_without(error)
            contents = Contents()
        _write_whole(self._copy, encode(contents))

    def _may_write(self) -> bool:
        if self.are_kept and not self._proved.exists():
            try:
                self._record.prove_conditions()
                self._proved.touch()
            except NoPlaceForRecord as error:
                self._go_without(error)
        return self.are_kept

    def _write_requests(self) -> None:
        requests = list(self._folder.glob("*.swap"))
        swaps = [Swap(*json.loads(request.read_bytes())) for request in requests]

        def edit(contents: Contents) -> None:
            for swap in swaps:
                make_swap(contents, swap, self._census())
            drop_gone(contents, self._census())

        _write_whole(self._copy, encode(self._record.change(edit)))
        for request in requests:
            request.unlink()

    def _go_without(self, error: NoPlaceForRecord) -> None:
        if self._source.options.record or self._proved.exists():
            raise HandoffError(str(error))
        if self.are_kept:
            self._refused.touch()
            self._log.warning(f"Finished steps and host keys are remembered only in files on this controller. {error}")


def _write_whole(path: Path, data: bytes) -> None:
    draft = path.with_suffix(".new")
    draft.write_bytes(data)
    draft.replace(path)
