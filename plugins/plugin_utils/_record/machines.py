# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The part of a record that holds notes on machines, and how it stays small. No I/O."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from .._common.markers import fingerprint
from .contents import Contents, Note

UNLISTED_KEPT = 500
"""Of the machines that no state holds, such as those of an Auto Scaling group, this many may be gone and still kept."""


def short_digest(value: object) -> str:
    """Return what the record holds in place of a value, such as a machine's id."""
    return fingerprint(value)[:20]


class Census(NamedTuple):
    """The machines that a writer knows to exist, each by the digest of its id."""

    lineage: str
    serial: int
    in_state: Collection[str]
    """Those that the state holds, whatever the options of an inventory are."""
    listed: Collection[str]
    """The hosts of the writer's inventory. Another inventory of the same state may list others."""


class Swap(NamedTuple):
    """A change of one note, which is made only if the note is still as its writer saw it."""

    machine: str
    name: str
    expected: Note
    wanted: Note
    """An empty note is deleted."""


def find_note(contents: Contents, machine: str, name: str) -> Note:
    return dict(contents.machines.get(machine, {}).get("notes", {}).get(name, {}))


def make_swap(contents: Contents, swap: Swap, census: Census) -> None:
    if find_note(contents, swap.machine, swap.name) != swap.expected:
        return
    # It is taken out and put back, so that the machines stand in the order of their last change.
    notes = contents.machines.pop(swap.machine, {}).get("notes", {}) | {swap.name: swap.wanted}
    if notes := {name: note for name, note in notes.items() if note}:
        is_seen = census.lineage and swap.machine in census.in_state
        seen = [short_digest(census.lineage), census.serial] if is_seen else []
        contents.machines[swap.machine] = {"seen": seen, "notes": notes}


def drop_gone(contents: Contents, census: Census) -> None:
    """Forget the machines that are gone. A writer whose state is older than a machine proves nothing about it."""
    own_lineage, unlisted = short_digest(census.lineage), []
    for machine, entry in list(contents.machines.items()):
        if machine in census.in_state or machine in census.listed:
            continue
        if not entry["seen"]:
            unlisted.append(machine)
            continue
        lineage, serial = entry["seen"]
        if census.lineage and (lineage != own_lineage or serial < census.serial):
            del contents.machines[machine]
    for machine in unlisted[:-UNLISTED_KEPT]:
        del contents.machines[machine]
