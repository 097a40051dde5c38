# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Settling a machine that someone has dealt with by hand."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .._common.errors import HandoffError, listing, suggest
from .._common.log import Log
from .._inventory.learned_keys import forget_keys
from .._inventory.records import InventoryRecord, find_host
from .._record.lease import new_lease
from .._sources.reader import read_states
from . import ledger
from .life import Life
from .settings import Settings
from .status import Status, addresses_of, hosts_of, read_statuses


def forget(name: str, records: Sequence[InventoryRecord], settings: Settings, home: Path, log: Log) -> list[str]:
    """Take a machine and its host keys out of the record, and say what was done. `name` may be an address."""
    host = find_host(records, name)
    if host and host.source.options.state_file:  # No deployment has it.
        forget_keys(host)
        return [_of_keys(name) if host.learned_keys else _of_nothing(name)]
    status = _choose(name, read_statuses(records, settings, home, log), records)
    journal = status.journal
    try:
        journal.take_lease(new_lease({}, status.source.options.base), None, settings.lease_timeout, log)
        # The deployment that had the lease until now may have changed both the state and the record.
        ((_, state),) = read_states([status.source.pinned_options._replace(missing_state="empty")], log)
        status.read(state)
        addresses = _addresses(name, status)
        _refuse_beside_old(name, addresses, status)
        phases = {one: life.phase for one, life in journal.ledger.lives.items() if one in addresses}
        with_keys = [one for one in status.hosts if one.learned_keys and name in (one.name, *addresses_of(one))]
        for one in with_keys:
            forget_keys(one)
        if phases:
            journal.write(ledger.entered(address, Life()) for address in phases)
    finally:
        journal.free_lease()
    lines = [f"{address} was {phase}, and now counts as settled." for address, phase in phases.items()]
    return [*lines, *(_of_keys(one.name) for one in with_keys)] or [_of_nothing(name)]


def _choose(name: str, statuses: list[Status], records: Sequence[InventoryRecord]) -> Status:
    """Return the one state that has the machine."""
    found = [status for status in statuses if _addresses(name, status)]
    if len(found) > 1:
        raise HandoffError(
            f"{name} is a machine of each of {listing(status.name for status in found)}. Nothing was changed. "
            f"Choose one, as in `-e handoff_sources={found[0].source.name}/{found[0].source.workspace}`."
        )
    if found:
        return found[0]
    known = {host.name for host in hosts_of(records)}
    if name in known:
        raise HandoffError(f"{name} is of a source that handoff_sources leaves out. Add that source.")
    known |= {one.host or one.address for status in statuses for one in status.machines}
    raise HandoffError(f"{name} is neither a host of a state nor an unfinished machine. {suggest(name, known)}")


def _addresses(name: str, status: Status) -> list[str]:
    """Return the addresses that a name means, by the inventory and by the record, since the host may be gone."""
    hosted = [address for host in status.hosts for address in addresses_of(host) if name in (host.name, address)]
    return hosted + [one.address for one in status.machines if name in (one.host, one.address)]


def _refuse_beside_old(name: str, addresses: list[str], status: Status) -> None:
    """Only the record knows what belongs to an old machine, and how to put it back."""
    parts = (part for address in addresses for part in status.journal.ledger.life(address).parts.aside)
    if aside := [status.set_aside[one] for one in dict.fromkeys([*addresses, *parts]) if one in status.set_aside]:
        raise HandoffError(
            f"The old machine of {name} is still set aside, as {listing(aside)}. Nothing was changed. Deploy again, "
            "which retires it or puts it back. Or end the launch by hand, and then forget the machine: a plain "
            "`terraform apply` destroys the old one with no drain, and `terraform state mv` moves it back."
        )


def _of_keys(name: str) -> str:
    return f"The record no longer has the host keys of {name}."


def _of_nothing(name: str) -> str:
    return f"{name} is settled, and the record has no host key for it. There was nothing to forget."
