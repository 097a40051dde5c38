# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A deployment's use of one state's record: the lease, the ledger and the history."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._common.log import Log
from .._record.contents import Contents, Lease
from .._record.keeper import keep_lease
from .._record.lease import acquire, release, time_now, wait_until_free
from .._record.places import NoPlaceForRecord, open_record
from .._record.record import Record
from .._record.store import Denied
from .._sources.source import Source
from .._state.aside import stored_resources
from .._state.model import State
from .ledger import Event, Ledger
from .progress import progress_files, read_progress
from .run import Workplace

_DEPLOYMENTS_KEPT = 20


def read_ledger(contents: Contents, place: str) -> Ledger:
    try:
        return Ledger(contents.events)
    except (TypeError, ValueError):
        raise HandoffError(
            f"The record {place} has an event that this release does not know, and is left as it is. Upgrade the "
            "collection here, or restore an earlier version of the record."
        ) from None


class Journal:
    """Until `take_lease` has succeeded, what is written stays in memory. That is how a run that only plans works."""

    def __init__(self, source: Source, folder: Path | None) -> None:
        self.ledger = Ledger()
        self.no_place = ""
        """Why no record can be kept, if so."""
        self.is_hidden = False
        """Whether the login may not read the record, so that machines may be unfinished although none is known."""
        self.found = Contents()
        """The lease and the history, as `read` found them."""
        self.taken_over: list[Path] = []
        """The progress files that are part of the ledger. The first write deletes them."""
        self._source, self._folder = replace(source, backend=None), folder
        self._lease: Lease | None = None
        self._acts = False
        self._lineage = ""
        self._unwritten: list[Event] = []
        self._starts_anew = False
        self._opened: Record | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_opened": None}

    @property
    def place(self) -> str:
        return self._record.place

    def take_lease(self, lease: Lease, workplace: Workplace | None, wait: float, log: Log) -> None:
        """Become the only deployment of the state. Where no record can be kept, `check_place` says so later.

        The lease is renewed for as long as the run of the `workplace` lasts. With none, only writes renew it.
        """
        self._acts = True
        try:
            acquire(self._record, lease, wait=wait, log=log)
        except NoPlaceForRecord as error:
            self.no_place = str(error)
            # Others may have the permission that this login lacks.
            with suppress(NoPlaceForRecord):
                wait_until_free(self._record, wait=wait, log=log)
            return
        self._lease = lease
        if workplace:
            keep_lease(self._source, self._folder, lease.holder, run_pid=workplace.pid, run_folder=workplace.folder)

    def read(self, state: State, home: Path) -> None:
        """Read the ledger, with what an earlier release has left in progress files."""
        try:
            contents, place = self._record.read(), self._record.place
        except NoPlaceForRecord as error:
            if self._lease:  # It could be read a moment ago, so an empty ledger would be no truth.
                raise
            contents, place, self.no_place = Contents(), "", self.no_place or str(error)
            self.is_hidden = isinstance(error, Denied)
        self.found = Contents(lease=contents.lease, history=contents.history)
        self.ledger, self._lineage = read_ledger(contents, place), state.lineage
        self._starts_anew = contents.lineage not in ("", state.lineage)
        if self._starts_anew:
            if state.lineage and self.ledger.lives:
                raise HandoffError(
                    f"The record {place} holds an unfinished deployment of another state that was at the same place. "
                    "Give each project its own handoff_progress_path, or delete the record if that state is gone."
                )
            self.ledger = Ledger()
        self.taken_over = progress_files(self._source, home, self._folder)
        self._unwritten = read_progress(self.taken_over, state.lineage, stored_resources(state))
        self.ledger.add(self._unwritten)
        if self.ledger.lives:  # Even a plan that touches no host has these to finish.
            self.check_place()

    def check_place(self) -> None:
        """Raise unless machines may be changed."""
        if self.no_place and self._acts:
            raise HandoffError(f"{self.no_place} Nothing was changed on any machine.")

    def write(self, events: Iterable[Event] = (), *, lineage: str = "") -> None:
        """Add events. Even with none, this raises if the run has lost its lease."""
        self._lineage = lineage or self._lineage
        self._change(events, lambda contents: None)

    def open_history(self, changes: int) -> None:
        """List this deployment as unfinished, which is what it stays if the run is killed."""
        if lease := self._lease:
            entry = {name: getattr(lease, name) for name in ("holder", "who", "since", "commit", "job")}
            entry |= {"changes": changes, "result": "unfinished"}

            def add(contents: Contents) -> None:
                contents.history = [*contents.history, entry][-_DEPLOYMENTS_KEPT:]

            self._change((), add)

    def close(self, result: str, events: Iterable[Event] = ()) -> None:
        """Write the last events and the deployment's result, and free the lease."""

        def finish(contents: Contents) -> None:
            for entry in contents.history:
                if self._lease and entry.get("holder") == self._lease.holder:
                    entry |= {"result": result, "until": time_now()}
            contents.lease = None

        self._change(events, finish)
        self._lease = None

    def free_lease(self) -> None:
        """Free the lease, if this has it, and write nothing else."""
        if self._lease:
            release(self._record, self._lease.holder)
            self._lease = None

    @property
    def _record(self) -> Record:
        self._opened = self._opened or open_record(self._source, self._folder)
        return self._opened

    def _change(self, events: Iterable[Event], edit: Callable[[Contents], None]) -> None:
        if not self._lease:
            self.ledger.add(events)
            return
        new = [*self._unwritten, *events]
        ledger = self.ledger

        def store(contents: Contents) -> None:
            nonlocal ledger
            # The record counts, not our copy: a step that was killed may have written more than it could store here.
            ledger = Ledger() if self._starts_anew else read_ledger(contents, self._record.place)
            ledger.add(new)
            contents.events, contents.lineage = ledger.events, self._lineage
            edit(contents)

        self._record.change(store, holder=self._lease.holder)
        self.ledger, self._unwritten, self._starts_anew = ledger, [], False
        while self.taken_over:
            self.taken_over.pop().unlink(missing_ok=True)
