# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which states a lookup reads. `docs/lookups.md` gives the rules, in the order in which they are tried here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, listing, suggest
from .._common.log import Log
from .._inventory.model import Host
from .._inventory.records import InventoryRecord, find_host
from .._sources.cache import Reading, current_states, reread
from .._sources.layout import STATE_NAME, WORKSPACES_NAME, is_project
from .._sources.options import PLACE_OPTIONS, SOURCE_OPTIONS, read_source_options, with_options
from .._sources.reader import unread_sources
from .._sources.source import Source


class StateChooser:
    """Finds the states for the lookups of one host."""

    def __init__(self, records: Sequence[InventoryRecord], host_name: str, base: Path, log: Log) -> None:
        """`base` is the playbook's folder."""
        self._records = records
        self._host_name = host_name
        self._base = base
        self._log = log

    def read(self, options: Mapping[str, Any], about: str = "") -> list[Reading]:
        """Return the current states that a lookup's options mean. `about` names a host whose state is wanted."""
        given = {name: options[name] for name in SOURCE_OPTIONS if options.get(name) is not None}
        places = [name for name in PLACE_OPTIONS if name in given]
        name = options.get("source")
        if places and name is not None:
            raise HandoffError(f"source and {places[0]} both say which state to read. Remove one.")
        if places or (name is None and not self.find_host(about) and self._playbook_stands_alone()):
            return current_states(read_source_options(given, self._base), self._log)
        host = self.find_host(about) or self.find_host(self._host_name)
        sources = self._implied(host) if name is None else self._named(str(name), host)
        readings = (reading for source in sources for reading in self._read_source(source, given, host))
        # With `workspace`, the workspaces of one project all lead to the same state.
        return list({source: (source, state) for source, state in readings}.values())

    def find_host(self, name: str) -> Host | None:
        """Return the host of this name that an inventory file of ours made."""
        return find_host(self._records, name)

    def _read_source(self, source: Source, given: dict[str, Any], host: Host | None) -> list[Reading]:
        # A host stays with its own state. Any other follows `terraform workspace select`, as the inventory would.
        options = source.pinned_options if host and host.source == source else source.options
        if "workspace" in given and options.state_file:
            raise HandoffError(f"The source {source.name} is a state_file, which has no workspaces. Remove workspace.")
        if given:
            return current_states([with_options(options._replace(base=self._base), given)], self._log)
        return reread(source, options, self._log)

    def _sources(self) -> list[Source]:
        """Return the inventory's sources. A file that could not be read still says which states are meant."""
        sources: list[Source] = []
        for record in self._records:
            complete = record.hosts is not None and record.states
            sources += record.states if complete else unread_sources(record.options, self._log)
        return list(dict.fromkeys(sources))

    def _playbook_stands_alone(self) -> bool:
        """Tell whether there is no inventory of ours, or the playbook lies in a project that the inventory omits."""
        if not self._records:
            return True
        return is_project(self._base) and not any(_lies_in(source, self._base) for source in self._sources())

    def _named(self, name: str, host: Host | None) -> list[Source]:
        if not self._records:
            raise HandoffError(
                f"source={name!r} means a source of the inventory, but no inventory file of handoff.terraform was "
                "read. Give one with -i, or use project_path."
            )
        sources = self._sources()
        named = [source for source in sources if source.name == name]
        if not named:
            raise HandoffError(f"The inventory has no source {name!r}. {suggest(name, {one.name for one in sources})}")
        if host and host.source in named:
            return [host.source]
        if len(set(map(_place, named))) > 1:
            raise HandoffError(
                f"Several inventory files have a source called {name!r}: {listing(one.origin for one in named)}. "
                "Give their entries of sources a name each."
            )
        # A host in the workspace prod of one project means the workspace prod of another.
        return [source for source in named if host and source.workspace == host.source.workspace] or named

    def _implied(self, host: Host | None) -> list[Source]:
        if host:
            return [host.source]
        sources = self._sources()
        # A playbook that lies in one of the projects means that one, in its selected workspace.
        if beside := [source for source in sources if _lies_in(source, self._base)]:
            return [source for source in beside if source.is_selected] or beside
        if not sources:
            raise HandoffError("The inventory's options match no project or state. Give project_path or state_file.")
        if len(set(map(_place, sources))) > 1:
            raise HandoffError(
                f"The inventory has several sources, and {self._host_name or 'this play'} came from none of them. "
                f"Choose one with source=: {listing(dict.fromkeys(source.name for source in sources))}."
            )
        return sources


def _place(source: Source) -> object:
    """Return what the workspaces of one project have in common."""
    return source.name, source.folder, source.backend and source.backend.settings.type


def _lies_in(source: Source, folder: Path) -> bool:
    """Tell whether a source is the project in this folder, or one of that project's local states."""
    folder = folder.resolve()
    files = [Path(path).resolve() for path in source.options.state_file]
    return any(Path(path).resolve() == folder for path in source.options.project_path) or any(
        path == folder / STATE_NAME or path.is_relative_to(folder / WORKSPACES_NAME) for path in files
    )
