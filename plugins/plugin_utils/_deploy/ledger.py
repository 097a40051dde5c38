# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the events of one state's record add up to. No I/O.

The events hold addresses, host names and digests, and no attribute's value. Each has the key `event`:

    begin    A deployment has begun, with the digest of its approved `plan` and the objects that are `requested`.
    enter    The machine at `address` has entered a `phase`. The other keys are the fields of `Life`.
    spend    These `labels` of the plan have been applied.
    unspend  These `labels` have been undone, since a new machine failed.
    force    These `objects` must still be replaced, for a reason that Terraform forgets. Null withdraws one.
    end      The deployment has applied all of its plan.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .._state.identity import Identity
from .._state.model import Resource
from .life import Life, Parts, Phase, Way

Event = dict[str, Any]

_SPARE_EVENTS = 100


class Ledger:
    """Only `add` changes a ledger."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.lives: dict[str, Life] = {}
        """Each machine that is not settled, by its address."""
        self.plan = ""
        """The digest of the approved plan that was begun last, if the last deployment had one."""
        self.has_ended = False
        self.spent: set[str] = set()
        self.requested: dict[str, Identity | None] = {}
        """The `handoff_replace` of the deployment, with the objects that it meant."""
        self.forced: dict[str, Identity] = {}
        self.add(events)

    def life(self, address: str) -> Life:
        return self.lives.get(address) or Life()

    def add(self, events: Iterable[Event]) -> None:
        """Take in events. Once most have been overtaken by later ones, the list starts anew, and so stays short."""
        for event in events:
            self._take(event)
            self.events.append(event)
        if self.has_ended or len(self.events) > 1.5 * len(self.lives) + _SPARE_EVENTS:
            self.events = self._shortest()

    def to_replace(self, requested: list[str], resources: Mapping[str, Resource]) -> list[str]:
        """Return the addresses for `-replace`. The same command, given again, replaces no machine twice."""

        def is_still_there(address: str, old: Identity | None) -> bool:
            return bool(old and address in resources and old.matches(resources[address]))

        if set(requested) == self.requested.keys():
            requested = [address for address in requested if is_still_there(address, self.requested[address])]
        forced = [address for address, old in self.forced.items() if is_still_there(address, old)]
        return list(dict.fromkeys([*requested, *forced]))

    def _take(self, event: Event) -> None:
        match event:
            case {"event": "begin", "plan": str() as plan, "requested": dict() as requested}:
                if self.has_ended or plan != self.plan or requested.keys() != self.requested.keys():
                    self.plan, self.has_ended, self.spent = plan, False, set()
                    self.requested = {address: _identity(old) for address, old in requested.items()}
            case {"event": "enter", "address": str() as address, **fields}:
                self.lives[address] = life = _life(fields)
                if life.phase is Phase.SETTLED:
                    del self.lives[address]
            case {"event": "spend", "labels": list() as labels}:
                self.spent.update(() if self.has_ended else labels)
            case {"event": "unspend", "labels": list() as labels}:
                self.spent.difference_update(labels)
            case {"event": "force", "objects": dict() as objects}:
                merged = self.forced | {address: _identity(old) for address, old in objects.items()}
                self.forced = {address: old for address, old in merged.items() if old}
            case {"event": "end"}:
                self.has_ended, self.spent, self.requested = True, set(), {}
            case _:
                raise ValueError("unknown event")

    def _shortest(self) -> list[Event]:
        events = [began(self.plan, self.requested)]
        events += [spent(self.spent)] if self.spent else []
        events += [forced(self.forced)] if self.forced else []
        events += [entered(address, life) for address, life in self.lives.items()]
        return [*events, ended()] if self.has_ended else events


def began(plan: str, requested: Mapping[str, Identity | None]) -> Event:
    return {"event": "begin", "plan": plan, "requested": dict(requested)}


def entered(address: str, life: Life) -> Event:
    usual = Life._field_defaults
    fields = {name: value for name, value in life._asdict().items() if value != usual[name]}
    return {"event": "enter", "address": address, **fields}


def spent(labels: Iterable[str]) -> Event:
    return {"event": "spend", "labels": sorted(labels)}


def unspent(labels: Iterable[str]) -> Event:
    return {"event": "unspend", "labels": sorted(labels)}


def forced(objects: Mapping[str, Identity | None]) -> Event:
    return {"event": "force", "objects": dict(objects)}


def ended() -> Event:
    return {"event": "end"}


def _identity(stored: Any) -> Identity | None:
    return Identity(*stored) if stored else None


def _life(fields: Mapping[Any, Any]) -> Life:
    life = Life(**fields)
    aside, traffic, followers = life.parts
    parts = Parts(dict(aside), tuple(traffic), dict(followers))
    return life._replace(phase=Phase(life.phase), way=Way(life.way), old=_identity(life.old), parts=parts)
