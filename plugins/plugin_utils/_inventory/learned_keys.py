# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The host keys that `host_keys: per_machine` has learned, in the record, so that a new runner checks them too."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from .._common.errors import HandoffError
from .._common.log import Log
from .._record.contents import Contents
from .._record.machines import find_note, short_digest
from .._record.notes import Notes
from .._record.places import open_record
from .._record.record import Record
from .._record.store import NoPlaceForRecord
from .._sources.backends.base import CONCURRENCY
from .._sources.source import Source
from .._ssh.known_hosts import pinned_keys, takes_keys_from_command
from .model import Host

_NOTE = "host_keys"
_KEY = re.compile(r"[a-z][a-z0-9@.-]* [A-Za-z0-9+/]+=*")


def recall_keys(hosts: Iterable[Host], log: Log) -> None:
    """Give each host the keys that its state's record has for it."""
    by_source: dict[Source, list[Host]] = defaultdict(list)
    for host in hosts:
        by_source[host.source].append(host)
    records: dict[Source, Record] = {}
    for source in by_source:
        with suppress(NoPlaceForRecord):  # Then no run can have kept a key.
            records[source] = open_record(source)
    with ThreadPoolExecutor(CONCURRENCY) as pool:
        readings = {source: pool.submit(record.read) for source, record in records.items()}
    found: dict[Host, list[str]] = {}
    for source, reading in readings.items():
        try:
            found |= {host: _keys_of(host, reading.result(), records[source].place) for host in by_source[source]}
        except NoPlaceForRecord as error:
            if source.options.record:
                raise
            log.warning(f"Only the host keys that this controller has pinned are checked. {error}")
    if any(found.values()) and not takes_keys_from_command():
        log.warning("Only the host keys that this controller has pinned are checked. The rest need OpenSSH 8.5.")
        return
    for host, keys in found.items():
        host.learned_keys = keys


def keep_keys(host: Host, pins: Path, notes: Notes) -> None:
    """Copy a host's pin to the record. Call this only after a login, which proves that the pin is not outdated."""
    if keys := list(filter(_KEY.fullmatch, pinned_keys(pins, host.pin_name))):
        notes.put(_NOTE, {"stamp": _stamp(host), "keys": ",".join(keys)})


def forget_keys(host: Host) -> None:
    """Take a machine's keys out of the record, since it has new ones under the same id.

    An inventory that was read before this still expects the old keys.
    """
    machine = short_digest(str(host.variables.get("tf_id")))

    def edit(contents: Contents) -> None:
        if find_note(contents, machine, _NOTE):
            del contents.machines[machine]["notes"][_NOTE]

    if host.learned_keys:
        open_record(host.source).change(edit)


def _keys_of(host: Host, contents: Contents, place: str) -> list[str]:
    note = find_note(contents, short_digest(str(host.variables["tf_id"])), _NOTE)
    keys = str(note.get("keys")).split(",") if note.get("stamp") == _stamp(host) else []
    if not all(map(_KEY.fullmatch, keys)):  # They become words of a command.
        raise HandoffError(f"The record {place} has a damaged key for {host.name}. Restore an earlier version of it.")
    return keys


def _stamp(host: Host) -> str:
    return short_digest([host.resource.type, *host.signs_of_replacement])
