# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From the options to the backends that they mean, each with a name."""

from __future__ import annotations

import glob
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from .._common.errors import HandoffError, MissingLibraries
from .._common.log import Log
from .backends.base import DEFAULT, Backend, NeedsBinary, Settings, backend_class
from .backends.local import LocalBackend
from .discovery import find_backend, selected_workspace
from .layout import STATE_NAME, WORKSPACES_NAME, is_project
from .options import SourceOptions


class Store(NamedTuple):
    """One project's backend or one state file, and the workspaces wanted from it."""

    name: str
    backend: Backend
    workspaces: list[str]
    """Names and globs."""
    options: SourceOptions
    path: Path
    """The project folder, Terragrunt unit or state file, as the options name it."""


def find_stores(wanted: list[SourceOptions], log: Log) -> list[Store]:
    """Return the stores in the order of the options, and the matches of a glob in the order of their paths."""
    lacked: list[str] = []
    try:
        stores = [store for options in wanted for store in _stores(options, log, lacked)]
    except OSError as error:
        raise HandoffError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if lacked:
        raise MissingLibraries("Reading the state", lacked)
    labels = short_labels([store.name for store in stores if not store.options.name])
    named = []
    for store in stores:
        name = store.options.name
        if not name:
            name = labels[store.name]
        elif len(peers := [other.name for other in stores if other.options is store.options]) > 1:
            name += f"-{short_labels(peers)[store.name]}"
        named.append(store._replace(name=name))
    return named


def is_glob(text: str) -> bool:
    return any(mark in text for mark in "*?[")


def short_labels(places: list[str]) -> dict[str, str]:
    """Return, for each path or URL, as few of its last parts as tell it from the others."""
    parts = {place: _telling_parts(place) for place in places}
    labels: dict[str, str] = {}
    for length in range(1, max(map(len, parts.values()), default=0) + 1):
        tails = {place: "-".join(words[-length:]) for place, words in parts.items()}
        counts = Counter([*tails.values(), *labels.values()])
        labels |= {place: tail for place, tail in tails.items() if counts[tail] == 1 and place not in labels}
    for number, place in enumerate((place for place in parts if place not in labels), 1):
        labels[place] = f"{parts[place][-1]}-{number}"
    return labels


def _telling_parts(place: str) -> list[str]:
    telling = re.sub(r"(/(terraform|default))?\.tfstate(\.json)?$|\.json$", "", place)
    return re.findall(r"[^/:]+", telling) or ["root"]


def _stores(options: SourceOptions, log: Log, lacked: list[str]) -> Iterator[Store]:
    """Yield the stores of one set of options, each named by its whole path or URL, which the caller shortens.

    A project that lacks libraries is left out, and their packages are added to `lacked`.
    """
    for path in _expand(options, "state_file", Path.is_file):
        if path.name == STATE_NAME and path.parent.parent.name == WORKSPACES_NAME:
            place, workspace, arguments = path.parents[2], path.parent.name, {"workspace_dir": str(path.parents[1])}
        else:
            place, workspace, arguments = path, DEFAULT, {"path": str(path)}
        backend = LocalBackend(Settings("local", arguments, path.parent), options.request_timeout)
        yield Store(str(place).removesuffix(f"/{STATE_NAME}"), backend, [workspace], options, path)
    if options.state_file:
        return
    for folder in _expand(options, "project_path", is_project) if options.project_path else [options.base]:
        if not folder.is_dir():
            fault = "is a file. Give its folder, or use state_file" if folder.exists() else "does not exist"
            raise HandoffError(f"The project_path {folder} {fault}.")
        settings = None
        try:
            settings = find_backend(folder, options, log)
            opened = _open(settings, options, log)
        except MissingLibraries as error:
            from .libraries import lacking_for_project

            lacked += error.packages + lacking_for_project(folder, options, settings.type if settings else None)
            continue
        workspaces = options.workspace or [opened.implied_workspace(selected_workspace(opened.settings.folder))]
        by_backend = options.sets_backend and not options.project_path
        yield Store(opened.origin(DEFAULT) if by_backend else str(folder), opened, workspaces, options, folder)


def _expand(options: SourceOptions, option: str, wanted: Callable[[Path], bool]) -> Iterator[Path]:
    base = options.base
    for pattern in map(os.path.expanduser, getattr(options, option)):
        if not is_glob(pattern) or (base / pattern).exists():
            yield _tidy(base / pattern)
            continue
        names = sorted(glob.glob(pattern, root_dir=base, recursive=True))  # noqa: PTH207 (takes absolute patterns too)
        paths = [_tidy(base / name) for name in names if wanted(base / name)]
        if not paths and options.missing_state == "error":
            raise HandoffError(f"The {option} {pattern!r} matches nothing to read, starting from {base}.")
        yield from paths


def _tidy(path: Path) -> Path:
    """Resolve a path that has `..`, which would make a poor name. Any other keeps the name that the user knows."""
    return Path(os.path.realpath(path)) if ".." in path.parts else path


def _open(settings: Settings, options: SourceOptions, log: Log) -> Backend:
    try:
        return backend_class(settings.type)(settings, options.request_timeout)
    except NeedsBinary as reason:
        from .backends.binary import BinaryBackend

        log.vvv(f"{reason} Using `state pull` for {settings.folder}")
        return BinaryBackend(settings, options.binary_path, reason)
