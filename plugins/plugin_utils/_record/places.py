# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the record of a state is kept."""

from __future__ import annotations

import importlib
from pathlib import Path

from .._common.errors import HandoffError
from .._common.log import Silent
from .._common.markers import fingerprint
from .._sources.backends.base import DEFAULT, NeedsBinary, Settings, backend_class
from .._sources.discovery import without_nulls
from .._sources.source import Source
from .._sources.stores import find_stores
from .record import Record
from .store import ELSEWHERE, NoPlaceForRecord, Store
from .stores.local import FileStore

__all__ = ["NoPlaceForRecord", "open_record"]

_SERVERS = {
    "azurerm": "AzureStore",
    "consul": "ConsulStore",
    "gcs": "GcsStore",
    "kubernetes": "KubernetesStore",
    "pg": "PostgresStore",
    "s3": "S3Store",
}
"""The backends whose server can hold a record: each has a module of its name in `stores`, which holds this class."""


def open_record(source: Source, folder: Path | None = None) -> Record:
    """Return the record of a state, without asking any server yet. `folder` is `handoff_progress_path`."""
    chosen = folder or source.options.record
    if not chosen:
        return Record(_beside(source))
    # A place that the user names may serve many states, so each record there is named after its own.
    digest = fingerprint([source.place, source.workspace])
    if not isinstance(chosen, dict):
        return Record(FileStore(Path(chosen, f"{digest}.record.json")))
    settings = Settings(chosen["backend_type"], without_nulls(chosen["backend_config"]), source.options.base)
    try:
        return Record(_on_server(settings, source.options.request_timeout, DEFAULT, f"-{digest[:16]}"))
    except HandoffError as error:
        # Its first sentence says what is wrong. The advice after it is about the state's own backend.
        fault = str(error).partition(" Run `terraform init`")[0]
        raise HandoffError(f"The option record cannot be used. {fault} Mend record.backend_config.") from None


def _beside(source: Source) -> Store:
    backend = source.backend or find_stores([source.pinned_options], Silent())[0].backend
    settings, workspace = backend.settings, source.workspace
    if settings.type == "local":
        state = Path(backend.origin(workspace)).resolve()
        # To make a workspace's folder would be to create the workspace, so the file lies beside that folder.
        return FileStore(Path(f"{state if workspace == DEFAULT else state.parent}.handoff"))
    reason = f"The {settings.type} backend has no room for one."
    if settings.type in _SERVERS:
        try:
            return _on_server(settings, source.options.request_timeout, workspace)
        except NeedsBinary as error:
            reason = str(error)
    raise NoPlaceForRecord(f"No record can be kept beside the state {source.origin}. {reason} {ELSEWHERE}")


def _on_server(settings: Settings, timeout: float, workspace: str, tag: str = "") -> Store:
    # A backend of its own shares no connection with another process, and signs in anew.
    backend = backend_class(settings.type)(settings, timeout)
    store_class = getattr(importlib.import_module(f".stores.{settings.type}", __package__), _SERVERS[settings.type])
    store: Store = store_class(backend, workspace, tag)
    return store
