# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `handoff-terraform status` prints. No I/O."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._common.errors import listing
from .life import Phase
from .status import Status, Unfinished

_ADVICE = {
    Phase.DRAINING: "It may be out of service. Deploy again, or put it back in service by hand and `forget` it.",
    Phase.CHANGING: "Terraform had begun with it, so it may be missing or half made. Deploy again.",
    Phase.UNCONFIGURED: (
        "It is new or changed, and has not passed its plays. Mend what failed, or go back to the old value, and "
        "deploy again."
    ),
    Phase.SWITCHING: "It may have traffic, and has not passed its batch. Deploy again, which checks it first.",
    Phase.RETIRING: "The new machine serves, and the old one may still run. Deploy again, which retires the old one.",
    Phase.RETURNING: "The new machine failed, and the old one is not fully back. Deploy again, which puts it back.",
    Phase.FAILED: (
        "The old machine serves, and the one that failed is kept aside. Mend the cause and deploy again, which "
        "destroys the failed one."
    ),
    Phase.PASSED: "It has passed its batch. Deploy again, which runs the plays after the apply on it.",
    Phase.WAITING: "It has not been touched. The next deployment changes it, if the plan still says so.",
}
"""What to do in each phase when no deployment runs, with the most urgent first."""

_WHO = ("who", "since", "commit", "job")
_NAMES_SHOWN = 50
_DEPLOYMENTS_SHOWN = 5


def as_json(statuses: Sequence[Status]) -> dict[str, Any]:
    return {"version": 1, "sources": list(map(_source_as_json, statuses))}


def as_text(statuses: Sequence[Status]) -> str:
    return "\n\n".join("\n".join(_lines(status)) for status in statuses)


def _source_as_json(status: Status) -> dict[str, Any]:
    lease, history = status.journal.found.lease, status.journal.found.history
    return {
        "name": status.name,
        "lease": lease and {name: getattr(lease, name) for name in _WHO},
        "machines": [machine._asdict() for machine in status.machines],
        "history": [{name: one.get(name) for name in (*_WHO, "until", "changes", "result")} for one in history[::-1]],
    }


def _lines(status: Status) -> Iterator[str]:
    journal, machines = status.journal, status.machines
    lease, history = journal.found.lease, journal.found.history
    yield f"{status.name}: {'being deployed' if lease else 'settled' if status.is_settled else 'unfinished'}"
    if not status.has_state:
        yield f"  There is no state at {status.source.origin} yet."
    if not journal.no_place:
        yield f"  Record: {journal.place}"
    for path in journal.taken_over:
        yield f"  Progress of an earlier release, which only this machine may have: {path}"
    if lease:
        yield f"  Lease: {lease.describe()}"
        yield f"    Wait for that run. If it has died, deploy again: its lease runs out within {lease.term:g} s."
    for phase, advice in _ADVICE.items():
        if own := [machine for machine in machines if machine.phase is phase]:
            yield f"  {phase} ({len(own)}): {_names(own)}"
            if not lease:
                yield f"    {advice}"
    if history:
        yield "  Last deployments:"
        yield from (f"    {_deployment(entry)}" for entry in history[::-1][:_DEPLOYMENTS_SHOWN])


def _names(machines: Sequence[Unfinished]) -> str:
    names = [machine.host or machine.address for machine in machines]
    return listing(names) if machines[0].phase is Phase.WAITING else listing(names, _NAMES_SHOWN)


def _deployment(entry: Mapping[str, Any]) -> str:
    changes = entry.get("changes")
    details = [f"{changes} change{'' if changes == 1 else 's'} planned", f"by {entry.get('who')}"]
    details += [f"{name} {entry[name]}" for name in ("commit", "job") if entry.get(name)]
    return f"{entry.get('since')}  {entry.get('result')!s:10}  {', '.join(details)}"
