# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the record of a state is kept."""

from __future__ import annotations

from pathlib import Path

from .._common.errors import HandoffError
from .._common.log import Silent
from .._common.markers import fingerprint
from .._sources.backends.base import DEFAULT, Backend
from .._sources.backends.local import LocalBackend
from .._sources.source import Source
from .._sources.stores import find_stores
from .record import Record
from .store import ELSEWHERE, Store
from .stores.local import FileStore


class NoPlaceForRecord(HandoffError):
    """The state's backend cannot hold a record, and the user has named no other place."""


def open_record(source: Source, folder: Path | None = None) -> Record:
    """Return the record of a state, without asking any server yet. `folder` is `handoff_progress_path`."""
    if folder:
        return Record(FileStore(folder / f"{fingerprint([source.place, source.workspace])}.record.json"))
    # A backend of its own shares no connection with another process, and signs in anew.
    (found,) = find_stores([source.pinned_options], Silent())
    return Record(_beside(found.backend, source.workspace))


def _beside(backend: Backend, workspace: str) -> Store:
    if isinstance(backend, LocalBackend):
        state = Path(backend.origin(workspace)).resolve()
        # To make a workspace's folder would be to create the workspace, so the file lies beside that folder.
        return FileStore(Path(f"{state if workspace == DEFAULT else state.parent}.handoff"))
    raise NoPlaceForRecord(f"There is no place for a record beside the state {backend.origin(workspace)}. {ELSEWHERE}")
