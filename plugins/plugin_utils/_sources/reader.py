# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From the source options to states."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from .._errors import HandoffError, listing
from .._log import Log
from .._state import formats
from .._state.model import State
from .backends.base import DEFAULT, Backend, Missing, NeedsBinary
from .options import SOURCE_OPTIONS, read_requests
from .stores import Store, find_stores, is_glob

__all__ = ["SOURCE_OPTIONS", "Missing", "Source", "read_states"]

CONCURRENCY = 16
_PATIENCE = 5
"""Seconds to wait for an apply that is rewriting its state."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Source(NamedTuple):
    """Where one state came from. No two have the same name and workspace."""

    name: str
    """A short label, which the workspaces of one project share."""
    workspace: str
    origin: str
    """A path or URL for messages, with no credential."""
    folder: Path | None
    """The project, unless the state was given as a file."""


class _Job(NamedTuple):
    source: Source
    store: Store
    listed: bool
    """Found by a glob, so no one is surprised if it holds no state."""


class _Fetched(NamedTuple):
    data: bytes | Missing
    applying: bool


def read_states(options: Mapping[str, Any], base: Path, log: Log) -> Iterator[tuple[Source, State]]:
    """Each state that the options mean, in a stable order. Only one at a time is decoded."""
    stores = find_stores(read_requests(options, base.absolute()), base.absolute())
    remote = any(store.backend.settings.type != "local" for store in stores)
    each = _concurrently if remote else map
    unique: dict[object, _Job] = {}
    for found in each(_jobs, stores):
        for job in found:
            unique.setdefault(job.store.backend.identity(job.source.workspace), job)
    jobs = list(unique.values())
    _refuse_shared_names([job.source for job in jobs])
    for fetched, job in zip(each(_fetch, jobs), jobs, strict=True):
        log.vvv(f"Reading the state of {job.source.name}, workspace {job.source.workspace}, from {job.source.origin}")
        try:
            yield job.source, _decode(job, fetched, log)
        except Missing as absence:
            if not job.listed and job.store.request.missing_state == "error":
                raise Missing(_describe_absence(job, absence)) from None
            log.vvv(f"There is no state at {job.source.origin}")
            if not job.listed:
                yield job.source, State([], {})


def _concurrently(action: Callable[[_Item], _Result], items: Sequence[_Item]) -> Iterator[_Result]:
    """Like `map`, but working ahead of the consumer by a bounded number of items."""
    from concurrent.futures import Future, ThreadPoolExecutor

    with ThreadPoolExecutor(CONCURRENCY) as pool:
        ahead: deque[Future[_Result]] = deque()
        for item in items:
            ahead.append(pool.submit(action, item))
            if len(ahead) == CONCURRENCY:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


@contextmanager
def _explained(backend: Backend, attempt: str) -> Iterator[None]:
    """Each SDK has its own errors, and lets others through. None is chained, since its text may hold a credential."""
    try:
        yield
    except Missing:
        raise
    except Exception as error:
        raise HandoffError(f"Cannot {attempt}: {backend.explain(error)}") from None


def _jobs(store: Store) -> list[_Job]:
    backend, existing = store.backend, []
    if any(map(is_glob, store.workspaces)):
        with _explained(backend, f"list the workspaces of {backend.origin(DEFAULT)}"):
            existing = sorted(backend.workspaces())
    folder = None if store.request.state_file else backend.settings.folder
    jobs = []
    for pattern in store.workspaces:
        names = [name for name in existing if fnmatchcase(name, pattern)] if is_glob(pattern) else [pattern]
        if not names and store.request.missing_state == "error":
            raise Missing(
                f"No workspace of {backend.origin(DEFAULT)} matches {pattern!r}. "
                f"Workspaces that exist: {listing(existing) or 'none'}."
            )
        jobs += [
            _Job(Source(store.name, name, backend.origin(name), folder), store, is_glob(pattern)) for name in names
        ]
    return jobs


def _refuse_shared_names(sources: list[Source]) -> None:
    seen: dict[tuple[str, str], Source] = {}
    for source in sources:
        if (other := seen.setdefault((source.name, source.workspace), source)) is not source:
            raise HandoffError(
                f"{other.origin} and {source.origin} would both be called {source.name!r}. "
                "Give their entries of sources a name each."
            )


def _fetch(job: _Job) -> _Fetched:
    backend, workspace = job.store.backend, job.source.workspace
    with _explained(backend, f"read the state {job.source.origin}"):
        applying = backend.applying(workspace)
        try:
            return _Fetched(backend.read(workspace), applying)
        except Missing as absence:
            return _Fetched(absence, applying)


def _decode(job: _Job, fetched: _Fetched, log: Log) -> State:
    origin, deadline = job.source.origin, time.monotonic() + _PATIENCE
    if fetched.applying:
        log.warning(f"An apply holds the lock of {origin}, so the state may lack machines or list some that are gone.")
    while True:
        if isinstance(fetched.data, Missing):
            raise fetched.data
        try:
            document = formats.decode(fetched.data, origin)
            break
        except formats.Incomplete:
            if not fetched.applying:
                raise
            if time.monotonic() > deadline:
                raise HandoffError(f"An apply is still writing {origin}. Try again when it has finished.") from None
        time.sleep(0.1)
        fetched = _fetch(job)
    if isinstance(document.get("encryption_version"), str):
        document = formats.decode(_decrypt(job, document), origin)
    return formats.read_document(document, origin)


def _decrypt(job: _Job, envelope: dict[str, Any]) -> bytes:
    from .backends.binary import Binary
    from .encryption import decrypt

    backend, request = job.store.backend, job.store.request
    attempt = f"decrypt the state {job.source.origin}"
    with _explained(backend, attempt):
        try:
            return decrypt(envelope, backend.settings.folder, request)
        except NeedsBinary as reason:
            binary = Binary(backend.settings, request, reason, program="tofu")
    with _explained(binary, attempt):
        return binary.read(job.source.workspace)


def _describe_absence(job: _Job, absence: Missing) -> str:
    others = ""
    # The listing is a courtesy, and may need a permission that reading does not.
    with suppress(Exception):
        if names := sorted(set(job.store.backend.workspaces()) - {job.source.workspace}):
            others = f" Workspaces that exist: {listing(names)}; choose with the workspace option."
    return (
        f"There is no state at {job.source.origin} (workspace {job.source.workspace}). {absence}{others} "
        "If nothing has been applied yet, set `missing_state: empty`."
    )
