# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which instances have been through all of their steps.

Terraform never returns to an instance that it has created. A note in the state's record lets a playbook do the same
without a login. Where there can be no record, or the user names a folder, each instance has a file there.
"""

from __future__ import annotations

from pathlib import Path

from .._common.errors import HandoffError
from .._common.markers import Marker, fingerprint
from .._inventory.instances import RANDOM_IDS
from .._record.machines import short_digest
from .._record.notes import Notes
from .._state.model import Resource
from .._state.reused_ids import creation_stamp

FOLDER = "provisioned"


class Record:
    """What is remembered of one instance. Of its note and its file, the one that has come further counts."""

    def __init__(
        self, notes: Notes, folder: Path, resource: Resource, identity: str, *, is_machine: bool, is_chosen: bool
    ) -> None:
        """`identity` is the host's `tf_id`, and `is_chosen` tells whether the user has named the folder."""
        block = [] if is_machine or resource.type in RANDOM_IDS else [resource.name]  # Two may manage one object.
        stamp = creation_stamp(resource) if is_machine else None
        # With nothing to tell a replacement by, only the markers on the machine itself can be trusted.
        self._is_possible = bool(identity if stamp is None else stamp)
        key = [resource.type, identity, *block, *([] if stamp is None else [stamp])]
        self._marker = Marker(f"{FOLDER}/{fingerprint(key)}")
        self._path, self._is_chosen = folder / Path(self._marker.name).name, is_chosen
        self._address = resource.address
        self._notes, self._name = notes, f"instance/{short_digest([resource.type, *block])}"
        self._stamp = short_digest(stamp) if stamp else ""

        note = notes.get(self._name) if self._is_possible else {}
        filed = self._marker.parse(self._path.read_bytes()) if self._is_possible and self._path.is_file() else {}
        known = (filed, note if note.get("stamp") == self._stamp else {})
        generation, self.is_finished = max((int(one.get("generation", 0)), bool(one.get("finished"))) for one in known)
        self.generation = generation
        """How often the instance has been made anew with the same id. The markers of its steps depend on this."""

    def start_over(self) -> None:
        self.is_finished, self.generation = False, self.generation + 1

    def prepare(self) -> None:
        """Make sure of a place, so that no step runs whose end could not be recorded."""
        if self._needs_file():
            try:
                self._path.parent.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise self._unwritable(error) from None

    def write(self, *, finished: bool) -> None:
        if not self._is_possible:
            return
        self.is_finished = finished
        if self._needs_file():
            self._write_file()
        self.write_note()

    def write_note(self) -> None:
        """Bring the record up to date. This also carries over what only a file knew."""
        self._notes.put(self._name, {"stamp": self._stamp, "generation": self.generation, "finished": self.is_finished})

    def _needs_file(self) -> bool:
        return not self._notes.try_writing() or self._is_chosen

    def _write_file(self) -> None:
        text = self._marker.text(address=self._address, finished=self.is_finished, generation=self.generation)
        self.prepare()
        unfinished = self._path.with_suffix(".new")
        try:
            unfinished.write_text(text + "\n", encoding="utf-8")
            unfinished.replace(self._path)
        except OSError as error:
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> HandoffError:
        return HandoffError(
            f"Cannot write to {self._path.parent}: {error.strerror}. Set handoff_provisioned_path to a lasting folder."
        )
