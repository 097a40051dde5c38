# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A plan in words, by host. It names attributes and never shows a value, so it holds no secret."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from .._common.errors import HandoffError, listing
from .._inventory.groups import CREATED
from .._state.addresses import natural_order
from .approval import changed_attributes
from .changes import Change, ChangeKind, has_unknown
from .deployment import Deployment
from .hosts import ManagedHost
from .run import Run
from .stack import Stack

_REASONS = {
    "replace_because_tainted": "tainted",
    "replace_by_request": "on request",
    "replace_by_triggers": "replace_triggered_by",
}

Quote = Callable[[str], str]
Section = tuple[str, list[str]]


def plain_lines(deployment: Deployment, run: Run) -> list[str]:
    """Return the summary for a terminal."""
    return [
        line for title, items in _sections(deployment, run, str) for line in (title, *(f"  {one}" for one in items))
    ]


def save_markdown(deployment: Deployment, run: Run, path: Path) -> None:
    """Write the summary for a pull request or a job's page."""
    parts = [
        f"**{title}**\n\n" + "".join(f"- {one}\n" for one in items)
        for title, items in _sections(deployment, run, _code)
    ]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("## Plan\n\n" + "\n".join(part.rstrip("\n") + "\n" for part in parts), encoding="utf-8")
    except OSError as error:
        raise HandoffError(f"Cannot write the summary to {path}: {error.strerror}.") from None


def _sections(deployment: Deployment, run: Run, quote: Quote) -> Iterator[Section]:
    hosts = deployment.hosts(run.records)
    for stack in deployment.stacks:
        own = [host for host in hosts if host.stack is stack]
        items = [] if stack.waits_for else [*_changes(stack, own, quote), *_other_effects(stack, quote)]
        yield f"{quote(stack.label)}: {_totals(stack, quote)}", items
    if batches := deployment.roll.batches:
        sick = {host.name for host in hosts if host.is_on_trial}
        names = [
            [quote(name) + (" (has not passed yet)" if name in sick else "") for name in batch] for batch in batches
        ]
        yield "Batches", [f"batch {number}: {', '.join(batch)}" for number, batch in enumerate(names, 1)]
    if deployment.roll.plays and (rest := [host for host in hosts if _is_replaced_unrolled(host, deployment)]):
        yield "In no batch, and so replaced all at once", [quote(host.name) for host in rest]
    if unfinished := deployment.groups(run.records)[CREATED]:
        yield "Made by an earlier run, and not yet configured", list(map(quote, unfinished))


def _is_replaced_unrolled(host: ManagedHost, deployment: Deployment) -> bool:
    return host.fate is ChangeKind.REPLACE and host.name not in deployment.roll.covered


def _totals(stack: Stack, quote: Quote) -> str:
    if stack.waits_for:
        then = "It is not applied." if stack.is_saved else "It is planned after them; no saved plan approves it."
        return f"not planned, since {quote(stack.waits_for)}. {then}"
    counts = Counter(change.kind for change in stack.pending.values())
    totals = ", ".join(f"{counts[kind]} to {kind}" for kind in ChangeKind if counts[kind])
    spent = f" ({len(stack.spent)} of the approved changes are applied already)" if stack.spent else ""
    return (totals or "no resource changes") + spent


def _changes(stack: Stack, hosts: list[ManagedHost], quote: Quote) -> Iterator[str]:
    names: dict[str, list[str]] = {}
    for host in hosts:
        for address in host.addresses:
            names.setdefault(address, []).append(host.name)
    for change in sorted(
        stack.pending.values(), key=lambda one: (one.address not in stack.machines, natural_order(one.address))
    ):
        subject = quote(change.label)
        if own := names.get(change.label):
            subject = f"host {', '.join(map(quote, own))} ({subject})"
        elif change.label in stack.machines:
            subject = f"machine {subject}"
        reason = _reason(change, quote)
        yield f"{change.kind} {subject}" + (f": {reason}" if reason else "")


def _other_effects(stack: Stack, quote: Quote) -> Iterator[str]:
    yield from (f"move {quote(old)} to {quote(new)}" for new, old in stack.moves.items())
    document = stack.shown.document
    imported = [entry["address"] for entry in document.get("resource_changes", ()) if "importing" in entry["change"]]
    yield from (f"import {quote(address)}" for address in imported)
    outputs = [name for name, change in document.get("output_changes", {}).items() if change["actions"] != ["no-op"]]
    if outputs:
        yield f"change the outputs {listing(map(quote, outputs), 30)}"
    yield from (f"keep the live ECS count: {quote(f'{name} = {count}')}" for name, count in stack.counts.items())


def _reason(change: Change, quote: Quote) -> str:
    if change.kind is ChangeKind.REPLACE:
        forcing = dict.fromkeys(str(path[0]) for path in change.replace_paths if path)
        return _REASONS.get(change.reason) or listing(map(quote, forcing))
    if change.kind is ChangeKind.UPDATE:
        names = sorted(changed_attributes(change))
        known = [name for name in names if not has_unknown(change.unknown.get(name))]
        return listing(map(quote, known or names))
    return ""


def _code(text: str) -> str:
    """Return a Markdown code span, in which no character has a meaning."""
    text = re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]", " ", text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
