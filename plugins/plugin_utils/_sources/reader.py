# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From the source options to states."""

from __future__ import annotations

import shutil
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple, TypeVar

from .._common.errors import HandoffError, listing, near_names
from .._common.log import Log
from .._state import formats
from .._state.model import State
from .backends.base import CONCURRENCY, DEFAULT, Backend, Missing, NeedsBinary
from .layout import is_project
from .options import SourceOptions
from .source import Source
from .stores import Store, find_stores, is_glob

_PATIENCE = 5
"""Seconds to wait for an apply that is rewriting its state."""

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class _Job(NamedTuple):
    source: Source
    store: Store
    listed: bool
    """Whether a glob found the workspace, which may then hold no state as long as another does."""


class _Fetched(NamedTuple):
    data: bytes | Missing
    applying: bool


def read_states(wanted: list[SourceOptions], log: Log) -> Iterator[tuple[Source, State]]:
    """Yield each state that the options mean, in a stable order. Only one at a time is decoded."""
    yield from read_stores(find_stores(wanted, log), log)


def unread_sources(wanted: list[SourceOptions], log: Log) -> list[Source]:
    """Return the sources that the options mean, without asking a backend. A workspace may still be a glob."""
    return [_source(store, workspace) for store in find_stores(wanted, log) for workspace in store.workspaces]


def read_stores(stores: list[Store], log: Log) -> Iterator[tuple[Source, State]]:
    """Do as `read_states` does, for stores that have been found already."""
    remote = any(store.backend.settings.type != "local" for store in stores)
    each = _concurrently if remote else _in_turn
    with ExitStack() as cleanup:
        for store in stores:
            cleanup.callback(store.backend.close)
        jobs = _distinct([job for found in each(_jobs, stores) for job in found], log)
        candidates = Counter(job.store.backend for job in jobs)
        for job, fetched in zip(jobs, cleanup.enter_context(closing(each(_fetch, jobs))), strict=True):
            source = job.source
            log.vvv(f"Reading the state of {source.name}, workspace {source.workspace}, from {source.origin}")
            try:
                yield source, _decode(job, fetched, log)
            except Missing as absence:
                log.vvv(f"There is no state at {source.origin}")
                candidates[job.store.backend] -= 1
                if job.listed and candidates[job.store.backend]:
                    continue
                if job.store.options.missing_state == "error":
                    raise Missing(_describe_absence(job, absence)) from None
                _warn_of_near_workspace(job, log)
                yield source, State([], {})


def _in_turn(action: Callable[[_Item], _Result], items: Sequence[_Item]) -> Generator[_Result, None, None]:
    return (action(item) for item in items)


def _concurrently(action: Callable[[_Item], _Result], items: Sequence[_Item]) -> Generator[_Result, None, None]:
    """Do as `map` does, but work ahead of the consumer by a bounded number of items."""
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
    """Turn any failure into one of ours. It is not chained, since an SDK's own text may hold a credential."""
    try:
        yield
    except Missing:
        raise
    except Exception as error:
        raise HandoffError(f"Cannot {attempt}: {backend.explain(error)}") from None


def _jobs(store: Store) -> list[_Job]:
    backend, existing = store.backend, []
    with _explained(backend, f"read the state {backend.origin(DEFAULT)}"):
        backend.attempt(backend.connect)
    if any(map(is_glob, store.workspaces)):
        with _explained(backend, f"list the workspaces of {backend.origin(DEFAULT)}"):
            existing = sorted(backend.attempt(backend.workspaces))
    jobs = []
    for pattern in store.workspaces:
        names = [name for name in existing if fnmatchcase(name, pattern)] if is_glob(pattern) else [pattern]
        if not names and store.options.missing_state == "error":
            raise Missing(
                f"No workspace of {backend.origin(DEFAULT)} matches {pattern!r}. "
                f"Workspaces that exist: {listing(existing) or 'none'}."
            )
        jobs += [_Job(_source(store, name), store, is_glob(pattern)) for name in names]
    return jobs


def _source(store: Store, workspace: str) -> Source:
    options, origin = store.options._replace(name=store.name), store.backend.origin(workspace)
    if options.state_file:
        return Source(
            store.name, workspace, origin, None, options._replace(state_file=[str(store.path)]), store.backend
        )
    options = options._replace(project_path=[str(store.path)], workspace=[workspace] if options.workspace else [])
    return Source(store.name, workspace, origin, store.backend.settings.folder, options, store.backend)


def _distinct(jobs: list[_Job], log: Log) -> list[_Job]:
    """Keep one job for each state, however often the options reach it."""
    by_state: dict[object, _Job] = {}
    by_name: dict[tuple[str, str], Source] = {}
    for job in jobs:
        source = job.source
        if (first := by_state.setdefault(job.store.backend.identity(source.workspace), job)) is not job:
            log.vvv(f"{source.origin} is reached twice, and is read once, as {first.source.name}")
        elif (other := by_name.setdefault((source.name, source.workspace), source)) is not source:
            raise HandoffError(
                f"{other.origin} and {source.origin} would both be called {source.name!r}. "
                "Give their entries of sources a name each."
            )
    return list(by_state.values())


def _fetch(job: _Job) -> _Fetched:
    backend, workspace = job.store.backend, job.source.workspace
    with _explained(backend, f"read the state {job.source.origin}"):
        try:
            data: bytes | Missing = backend.attempt(lambda: backend.read(workspace))
        except Missing as absence:
            data = absence
        return _Fetched(data, backend.applying(workspace))


def _decode(job: _Job, fetched: _Fetched, log: Log) -> State:
    origin, deadline = job.source.origin, time.monotonic() + _PATIENCE
    if fetched.applying:
        log.warning(f"{origin} is locked, as during an apply, so it may lack machines or list some that are gone.")
    while True:
        if isinstance(fetched.data, Missing):
            raise fetched.data
        try:
            document = formats.decode(fetched.data, origin)
            break
        except formats.Incomplete:
            time.sleep(0.1)
            before, fetched = fetched, _fetch(job)
            if fetched == before and not fetched.applying:
                raise
            if time.monotonic() > deadline:
                raise HandoffError(f"An apply is still writing {origin}. Try again when it has finished.") from None
    if isinstance(document.get("encryption_version"), str):
        document = formats.decode(_decrypt(job, document), origin)
    return formats.read_document(document, origin)


def _decrypt(job: _Job, envelope: dict[str, Any]) -> bytes:
    from .backends.binary import BinaryBackend
    from .encryption import decrypt

    backend, options = job.store.backend, job.store.options
    attempt = f"decrypt the state {job.source.origin}"
    with _explained(backend, attempt):
        try:
            return decrypt(envelope, backend.settings, options)
        except NeedsBinary as reason:
            binary = BinaryBackend(backend.settings, options.binary_path or shutil.which("tofu"), reason)
    with closing(binary), _explained(binary, attempt):
        binary.connect()
        return binary.read(job.source.workspace)


def _describe_absence(job: _Job, absence: Missing) -> str:
    backend, workspace = job.store.backend, job.source.workspace
    message = f"There is no state at {job.source.origin} (workspace {workspace}). {absence}"
    options, folder = job.store.options, backend.settings.folder
    if not (options.state_file or options.backend_type or is_project(folder)):
        # `missing_state: empty` would hide the mistake behind an inventory without hosts.
        return f"{message} There are no Terraform files in {folder}. Name their folder in `project_path`."
    if others := _other_workspaces(job):
        message += f" Workspaces that exist: {listing(others)}; choose with the workspace option."
        if not backend.is_created(workspace):
            # The name is likely mistyped, and `missing_state: empty` would turn that into an inventory without hosts.
            return f"{message} If this one is new, create it with `terraform workspace new`, or apply it first."
    else:
        with suppress(Exception):
            if names := [name for name in backend.attempt(backend.neighbours) if not name.endswith("lock")]:
                message += f" Stored there: {listing(sorted(names, key=lambda name: 'tfstate' not in name))}."
    return f"{message} If nothing has been applied yet, set `missing_state: empty`."


def _warn_of_near_workspace(job: _Job, log: Log) -> None:
    workspace = job.source.workspace
    if job.listed or job.store.backend.is_created(workspace):
        return
    if near := near_names(workspace, _other_workspaces(job), likeness=0.7):
        log.warning(f"The workspace {workspace!r} has no state, so it counts as empty. Did you mean {near[0]!r}?")


def _other_workspaces(job: _Job) -> list[str]:
    backend = job.store.backend
    # The listing is a courtesy, and may need a permission that reading does not.
    with suppress(Exception):
        return sorted(set(backend.attempt(backend.workspaces)) - {job.source.workspace})
    return []
