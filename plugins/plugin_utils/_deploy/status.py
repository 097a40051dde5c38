# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the deployments of each state stand, as seen from outside any run. No Terraform is started."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from .._common.errors import HandoffError, listing, suggest
from .._common.log import Log
from .._inventory.model import Host
from .._inventory.records import InventoryRecord
from .._sources.backends.base import DEFAULT
from .._sources.reader import read_states
from .._sources.source import Source
from .._state.addresses import natural_order
from .._state.aside import OLD, home_address
from .._state.model import State
from .journal import Journal
from .life import Phase
from .settings import Settings
from .stacks import for_first_apply


class Unfinished(NamedTuple):
    """A machine that the record lists."""

    host: str | None
    address: str
    phase: Phase


class Status:
    """One state, with its record as `read` last found it."""

    def __init__(self, source: Source, hosts: Iterable[Host], folder: Path | None, home: Path) -> None:
        self.source, self.journal, self._home = source, Journal(source, folder), home
        self.name = source.name if source.workspace == DEFAULT else f"{source.name}/{source.workspace}"
        self.hosts = [host for host in hosts if _state_key(host.source) == _state_key(source)]
        self.has_state = False
        self.set_aside: dict[str, str] = {}
        """The old objects that a launch has set aside: the address that each had, and the one that it has now."""

    def read(self, state: State) -> None:
        self.journal.read(state, self._home)
        if self.journal.is_hidden:
            raise HandoffError(self.journal.no_place)
        self.has_state = bool(state.lineage or state.resources)
        self.set_aside = {home_address(one.address): one.address for one in state.aside if one.name.endswith(OLD)}

    @property
    def machines(self) -> list[Unfinished]:
        """The unfinished machines. One whose host is gone has the name that it last had, if the record knows it."""
        names = {address: host.name for host in reversed(self.hosts) for address in addresses_of(host)}
        lives = self.journal.ledger.lives
        return [
            Unfinished(names.get(address) or lives[address].host or None, address, lives[address].phase)
            for address in sorted(lives, key=natural_order)
        ]

    @property
    def strays(self) -> list[str]:
        """What is set aside although no machine of the record accounts for it."""
        known = {address for life in self.journal.ledger.lives.values() for address in life.parts.aside}
        return [now for address, now in self.set_aside.items() if address not in known]

    @property
    def is_settled(self) -> bool:
        return not (self.journal.found.lease or self.journal.ledger.lives or self.set_aside)


def read_statuses(records: Sequence[InventoryRecord], settings: Settings, home: Path, log: Log) -> list[Status]:
    """Return the status of each state that a deployment with these settings would change. `home` is Ansible's."""
    hosts, statuses, names = hosts_of(records), {}, set()
    for record in records:
        for source, state in read_states(list(map(for_first_apply, record.options)), log):
            if source.options.state_file:
                continue
            own = {source.name, f"{source.name}/{source.workspace}"}
            names |= own
            if _state_key(source) not in statuses and (not settings.sources or own.intersection(settings.sources)):
                status = statuses[_state_key(source)] = Status(source, hosts, settings.progress_path, home)
                status.read(state)
    if unknown := [name for name in settings.sources if name not in names]:
        raise HandoffError(f"handoff_sources names {unknown[0]!r}, which is no project. {suggest(unknown[0], names)}")
    if not statuses:
        raise HandoffError(
            f"{listing(str(record.path) for record in records)} names nothing to deploy: a state_file is never "
            "applied, and a pattern of workspaces must match one. Give the inventory file that deployments use."
        )
    return list(statuses.values())


def hosts_of(records: Iterable[InventoryRecord]) -> list[Host]:
    return [host for record in records for host in (*(record.hosts or ()), *record.instance_hosts)]


def addresses_of(host: Host) -> tuple[str, ...]:
    """Return the addresses under which the record may list a host's machine."""
    return host.resource_addresses or (host.resource.address,)


def _state_key(source: Source) -> tuple[str, str]:
    return source.origin, source.workspace
