# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The marker and the lock of a step that runs on the controller, in a note that every runner sees.

The lock works as the lease does: its holder renews it, and one who waits takes it when it has stood still for its term.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from .._common.errors import HandoffError
from .contents import TERM_SECONDS, Lease, Note
from .machines import short_digest
from .notes import Notes

_RENEWALS_IN_A_TERM = 4
_LOOKS_IN_A_TERM = 30


class SharedOnce:
    """One step for one machine."""

    def __init__(self, notes: Notes, step: object, triggers: object) -> None:
        self._notes, self._name, self._triggers = notes, f"once/{short_digest(step)}", short_digest(triggers)
        self._outcome: Note = {}

    @property
    def is_done(self) -> bool:
        return self._notes.get(self._name).get("done") == self._triggers

    @property
    def has_run_before(self) -> bool:
        """Whether the record knows of any run of the step. If so, it knows better than a marker on one controller."""
        return self._notes.are_kept and "done" in self._notes.get(self._name)

    def finish(self) -> None:
        """Have the step recorded as done, by the write that frees the lock."""
        self._outcome = {"done": self._triggers}

    @contextmanager
    def locked(self, run: Lease, announce_wait: Callable[[str], None]) -> Iterator[None]:
        """Hold the lock, or wait until another run has done the step. So ask `is_done` inside."""
        if not (lock := self._take_lock(run, announce_wait)):
            yield
            return
        ended = threading.Event()
        renewer = threading.Thread(target=self._renew, args=(run, ended), daemon=True)
        renewer.start()
        try:
            yield
        finally:
            ended.set()
            renewer.join()
            if self._outcome:
                self._record_outcome()
            else:
                with suppress(HandoffError):  # The step's own fault matters more, and the lock runs out by itself.
                    self._change_own_lock(run, lambda _: _without_lock(lock))

    def _take_lock(self, run: Lease, announce_wait: Callable[[str], None]) -> Note | None:
        watched: Note = {}
        runs_out = float("inf")
        while (note := self._notes.get(self._name)).get("done") != self._triggers:
            if "holder" not in note or (note == watched and time.monotonic() >= runs_out):
                lock = note | {"holder": run.holder, "who": run.describe(), "beat": 0, "term": float(run.term)}
                if self._notes.swap(self._name, note, lock):
                    return lock
                continue
            term = note.get("term", TERM_SECONDS)
            if note != watched:
                if note["holder"] != watched.get("holder"):
                    announce_wait(note.get("who", ""))
                watched, runs_out = note, time.monotonic() + term
            time.sleep(term / _LOOKS_IN_A_TERM)
            self._notes.refresh()
        return None

    def _renew(self, run: Lease, ended: threading.Event) -> None:
        while not ended.wait(run.term / _RENEWALS_IN_A_TERM):
            with suppress(HandoffError):  # The store may come back before the step ends.
                self._change_own_lock(run, lambda lock: lock | {"beat": lock["beat"] + 1})

    def _change_own_lock(self, run: Lease, change: Callable[[Note], Note]) -> None:
        while (lock := self._notes.get(self._name)).get("holder") == run.holder:
            if self._notes.swap(self._name, lock, change(lock)):
                return

    def _record_outcome(self) -> None:
        try:
            self._notes.put(self._name, self._outcome)
        except HandoffError as error:
            raise HandoffError(f"The step ran, but is not recorded, so a later run may repeat it. {error}") from None


def _without_lock(note: Note) -> Note:
    return {"done": note["done"]} if "done" in note else {}
