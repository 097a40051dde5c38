# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""States that this process has parsed, kept in memory for as long as their backends report no change.

Ansible forks a worker for each task and host, so a worker inherits what the inventory kept, and asks the backend once.
It need not ask at all if the main process has just done so for every host of the task.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable

from .._common.errors import HandoffError
from .._common.log import Log
from .._state.model import State
from .backends.base import Backend
from .options import SourceOptions
from .reader import read_states, read_stores
from .source import Source
from .stores import find_stores

Reading = tuple[Source, State]

_PAUSE = 1.0
"""After this many seconds without a lookup, a task asks again: it is waiting, as with `until`, perhaps for an apply."""

_kept: dict[str, Reading] = {}
"""The last reading of each state, by `_key`."""
_answers: dict[str, tuple[float, list[Reading]]] = {}
"""What each set of options gave in the current task, and when it was last asked for."""

_replaced: set[str] = set()
"""The keys whose readings have been replaced lately, by ones that can be reused."""
_vouched: dict[str, float] = {}
"""When the main process last found each state current, if that was for the task that it is now handing out."""

# A fork starts another task, which may follow an apply. The parent forgets too, since it renders the names of tasks.
os.register_at_fork(before=_answers.clear, after_in_child=_replaced.clear)


def keep(readings: Iterable[Reading]) -> None:
    """Offer states that have just been read to later calls of `current_states`."""
    for source, state in readings:
        if source.backend:
            key = _key(source.backend, source.workspace, source.options)
            if key in _kept and _has_version(source):
                _replaced.add(key)
            _kept[key] = source, state


def kept_state(source: Source) -> State | None:
    """Return the last reading of a state, without asking whether it is current."""
    reading = source.backend and _kept.get(_key(source.backend, source.workspace, source.options))
    return reading[1] if reading else None


def has_read_newer() -> bool:
    """Tell whether a kept state has been replaced since the last call, or since this process was forked."""
    found = bool(_replaced)
    _replaced.clear()
    return found


def vouch_for(source: Source, log: Log) -> None:
    """Bring a kept state up to date, so that workers that are forked in the next moment need not ask its backend."""
    key = source.backend and _key(source.backend, source.workspace, source.options)
    if not key or key not in _kept or _is_local(source) or not _has_version(_kept[key][0]):
        return
    # It is renewed early, so that it outlasts the start of the next worker.
    if _is_vouched(key, _PAUSE / 2):
        return
    _vouched.pop(key, None)
    try:
        if not _unchanged([key]):
            keep(read_states([source.pinned_options], log))
        _vouched[key] = time.monotonic()
    except HandoffError:
        del _kept[key]  # A lookup that needs this state will meet the failure too, and report it.


def stop_vouching() -> None:
    """Have workers ask again, since an apply may have run."""
    _vouched.clear()


def current_states(wanted: list[SourceOptions], log: Log) -> list[Reading]:
    """Return what `read_states` would, but without downloading a state that is kept and unchanged."""
    return _answer(wanted, None, log)


def reread(source: Source, options: SourceOptions, log: Log) -> list[Reading]:
    """Do as `current_states` does for a source's options or pinned options, without parsing its project again."""
    same_workspace = options.state_file or options.workspace or source.is_selected
    return _answer([options], source if same_workspace else None, log)


def _answer(wanted: list[SourceOptions], known: Source | None, log: Log) -> list[Reading]:
    question = repr(wanted)
    asked, readings = _answers.get(question, (0, []))
    if not readings or time.monotonic() - asked > _PAUSE or any(_is_local(source) for source, _ in readings):
        keys = [_key(known.backend, known.workspace, known.options)] if known and known.backend else []
        readings = _unchanged(keys) or _find(wanted, log)
    _answers[question] = time.monotonic(), readings
    return readings


def _find(wanted: list[SourceOptions], log: Log) -> list[Reading]:
    stores = find_stores(wanted, log)
    # A glob is the name of no kept workspace, so the workspaces are listed anew.
    keys = [_key(store.backend, workspace, store.options) for store in stores for workspace in store.workspaces]
    if readings := _unchanged(keys):
        return readings
    keep(readings := list(read_stores(stores, log)))
    return readings


def _unchanged(keys: list[str]) -> list[Reading]:
    """Return the kept readings if there is one for every key and all are current, else none."""
    if not all(key in _kept for key in keys):
        return []
    readings = {key: _kept[key] for key in keys}
    doubtful = (source for key, (source, _) in readings.items() if not _is_vouched(key, _PAUSE))
    current = all(source.backend and source.backend.is_current(source.workspace) for source in doubtful)
    return list(readings.values()) if current else []


def _is_vouched(key: str, seconds: float) -> bool:
    return key in _vouched and time.monotonic() - _vouched[key] <= seconds


def _has_version(source: Source) -> bool:
    """Tell whether the backend marked the version that was read, without which each task must read it anew."""
    return bool(source.backend and source.backend.versions.get(source.workspace))


def _is_local(source: Source) -> bool:
    """Tell whether the state is a file, which costs nothing to look at for every lookup."""
    return source.backend is not None and source.backend.settings.type == "local"


def _key(backend: Backend, workspace: str, options: SourceOptions) -> str:
    """Identify a state together with the credentials that opened it."""
    settings = backend.settings
    parts = [settings.type, settings.arguments, str(settings.folder), settings.role, workspace, options.passphrase]
    return json.dumps(parts, sort_keys=True)
