# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the inventory read, kept in memory for the lookups and deployments of the same run.

Ansible forks a worker for each task from the process that parsed the inventory, so every worker inherits this.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from .._machines.table import Table
from .._sources.cache import Reading, keep
from .._sources.options import SourceOptions
from .._sources.source import Source
from .._state.model import State
from .model import Host


class InventoryRecord:
    """The last reading of one inventory file of ours."""

    def __init__(self, path: Path, options: list[SourceOptions]) -> None:
        self.path = path
        self.options = options
        self.states: dict[Source, State] = {}
        """Kept only by a command that runs tasks."""
        self.tables: Mapping[str, Table] = {}
        """The resource types that are machines, with those of `machine_types`."""
        self.instances: list[str] = []
        """The resource blocks of the option `instances`."""
        self.instance_hosts: list[Host] = []
        """The hosts that this option adds. They are no machines, and not among `hosts`."""
        self.hosts: list[Host] | None = None
        """None if the reading failed."""
        self._by_name: dict[str, Host] = {}

    def finish(self, hosts: list[Host]) -> None:
        """Note that the file has been read, and gave these hosts."""
        self.hosts = hosts
        self._by_name = {host.name: host for host in hosts}

    def host_called(self, name: str) -> Host | None:
        return self._by_name.get(name)

    def keeping(self, states: Iterable[Reading]) -> Iterator[Reading]:
        """Pass the states on, and keep them so that lookups need not download them again."""
        for source, state in states:
            self.states[source] = state
            keep([(source, state)])
            yield source, state


_RECORDS: dict[Path, InventoryRecord] = {}
FAILED_FILES: set[str] = set()
"""The files of ours whose last reading has failed. One whose options are wrong has no record to show that."""


def start_record(path: Path, options: list[SourceOptions]) -> InventoryRecord:
    """Begin the record of a file, in place of the one from before `meta: refresh_inventory`."""
    record = _RECORDS[path.absolute()] = InventoryRecord(path.absolute(), options)
    return record


def inventory_records() -> list[InventoryRecord]:
    """Return the record of each inventory file, in the order in which Ansible read them."""
    return list(_RECORDS.values())


def find_host(records: Sequence[InventoryRecord], name: str) -> Host | None:
    """Return the host of this name that an inventory file of ours made. The last file wins, as in Ansible."""
    return next(filter(None, (record.host_called(name) for record in reversed(records))), None)
