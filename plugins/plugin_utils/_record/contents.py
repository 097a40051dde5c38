# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a record holds, and the JSON document that it is stored as. No I/O."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._common.errors import HandoffError

VERSION = 1
TERM_SECONDS = 60.0

Note = dict[str, Any]
"""One thing that is remembered about a machine."""

_NOTE_FIELDS: dict[str, dict[str, type]] = {
    "once": {"done": str, "holder": str, "who": str, "beat": int, "term": float},
    "instance": {"stamp": str, "generation": int, "finished": bool},
    "host_keys": {"stamp": str, "keys": str},
}
"""The kinds of note, and the fields that each may have. A note's name is its kind, perhaps with a slash and more."""


class Lease(NamedTuple):
    """The claim of one run to be the only deployment of a state."""

    holder: str
    """A random id of the run."""
    who: str = ""
    """As user@host."""
    since: str = ""
    """An ISO time by the holder's clock. It is only shown, and never compared."""
    commit: str = ""
    job: str = ""
    beat: int = 0
    """How often the lease has been renewed."""
    term: float = TERM_SECONDS
    """The holder promises to renew within this many seconds, for as long as it lives."""

    def describe(self) -> str:
        """Say who holds the lease, for a message."""
        details = [f"since {self.since}", self.commit and f"commit {self.commit}", self.job and f"job {self.job}"]
        return ", ".join(filter(None, [self.who, *details]))


@dataclass
class Contents:
    """The record of one state. It holds addresses, digests and who did what, and no attribute's value."""

    lineage: str = ""
    lease: Lease | None = None
    events: list[dict[str, Any]] = field(default_factory=list)
    """What unfinished deployments have done. `_deploy` owns this and `history`, and keeps both bounded."""
    history: list[dict[str, Any]] = field(default_factory=list)
    machines: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The `notes` on each machine, and the state in which it was `seen`. `machines.py` keeps this bounded."""
    writes: list[str] = field(default_factory=list, compare=False, repr=False)
    """The ids of the last writes, oldest first, by which a writer that got no answer finds out whether it wrote."""


def encode(contents: Contents) -> bytes:
    fields = vars(contents) | {"lease": contents.lease and contents.lease._asdict()}
    return json.dumps({"version": VERSION, **fields}, separators=(",", ":")).encode() + b"\n"


def decode(data: bytes, place: str) -> Contents:
    """Return what a document holds, or raise. Nothing in it is skipped, since the next write would lose that."""
    try:
        fields = json.loads(data)
        version = fields.pop("version")
        if version > VERSION:
            raise HandoffError(
                f"The record {place} has version {version}, so a newer release of this collection wrote it. "
                "Upgrade the collection here. The record is left as it is."
            )
        lease = fields.pop("lease")
        contents = Contents(**fields, lease=None if lease is None else Lease(**lease))
        if version == VERSION and _is_sound(contents):
            return contents
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        pass
    raise HandoffError(
        f"The record {place} is damaged, and is left as it is. Restore an earlier version of it, or delete it to "
        "forget all that it held, such as which machines are unfinished."
    )


def _is_sound(contents: Contents) -> bool:
    lease = contents.lease or Lease("")
    return (
        all(isinstance(text, str) for text in (contents.lineage, *lease[:5]))
        and isinstance(lease.beat, int)
        and 0 < lease.term <= TERM_SECONDS * 60
        and all(_is_list_of(dict, entries) for entries in (contents.events, contents.history))
        and _is_list_of(str, contents.writes)
        and all(_is_sound_machine(**entry) for entry in contents.machines.values())
    )


def _is_sound_machine(seen: list[Any], notes: dict[str, Note]) -> bool:
    return list(map(type, seen)) in ([], [str, int]) and all(
        isinstance(value, _NOTE_FIELDS[name.partition("/")[0]][field_name])
        for name, note in notes.items()
        for field_name, value in note.items()
    )


def _is_list_of(kind: type, value: object) -> bool:
    return isinstance(value, list) and all(isinstance(entry, kind) for entry in value)
