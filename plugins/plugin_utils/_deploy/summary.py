# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A plan in words, by host. It names attributes and never shows a value, so it holds no secret."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError, listing
from .report import report
from .world import RealWorld

LONGEST_MARKDOWN = 60_000
"""GitHub refuses a comment of more than 65,536 characters. The rest is room for what a pipeline adds."""

Quote = Callable[[str], str]


class Section(NamedTuple):
    title: str
    items: list[str]
    rank: int = 0
    """A summary that is too long loses the items of the highest rank first."""


def plain_lines(world: RealWorld) -> list[str]:
    """Return the summary for a terminal."""
    sections = _sections(report(world), _printable)
    return [line for title, items, _ in sections for line in (title, *(f"  {one}" for one in items))]


def save_summary(world: RealWorld, path: Path) -> None:
    """Write the summary for a pull request or a job's page, or as JSON for a program."""
    facts = report(world)
    text = json.dumps(facts, indent=1) + "\n" if path.suffix.lower() == ".json" else markdown(facts)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise HandoffError(f"Cannot write the summary to {path}: {error.strerror}.") from None


def markdown(facts: dict[str, Any]) -> str:
    """Return the summary as Markdown, cut to `LONGEST_MARKDOWN` bytes."""
    sections = list(_sections(facts, _code))
    room = LONGEST_MARKDOWN - sum(len(section.title.encode()) + 100 for section in sections)
    kept = [0] * len(sections)
    for rank in sorted({section.rank for section in sections}):
        # The sections of one rank take turns, so that a long one does not crowd out the others.
        waiting = [number for number, section in enumerate(sections) if section.rank == rank]
        while waiting := [number for number in waiting if kept[number] < len(sections[number].items)]:
            for number in list(waiting):
                if (size := len(sections[number].items[kept[number]].encode()) + 3) > room:
                    waiting.remove(number)
                else:
                    room, kept[number] = room - size, kept[number] + 1
    parts = []
    for (title, items, _), count in zip(sections, kept, strict=True):
        cut = [f"{len(items) - count} more lines are cut for length. The job's log has them."] if items[count:] else []
        parts.append(f"**{title}**\n" + "".join(f"\n- {one}" for one in (*items[:count], *cut)))
    text = "## Plan\n\n" + "\n".join(part.rstrip("\n") + "\n" for part in parts)
    if len(text.encode()) > LONGEST_MARKDOWN:  # There are so many sources that their titles alone are too long.
        return text.encode()[:LONGEST_MARKDOWN].rpartition(b"\n")[0].decode() + "\n\nThe rest is cut for length.\n"
    return text


def _sections(facts: dict[str, Any], quote: Quote) -> Iterator[Section]:
    for source in facts["sources"]:
        items = [*(_change(change, quote) for change in source["changes"]), *_other_effects(source, quote)]
        yield Section(f"{quote(source['name'])}: {_totals(source, quote)}", items, rank=2)
        if drift := [
            f"{quote(one['address'])}: {listing(map(quote, one['attributes'])) or 'gone'}" for one in source["drift"]
        ]:
            yield Section(f"Changed outside Terraform in {quote(source['name'])}", drift, rank=3)
        if notes := [*(_action(action, quote) for action in source["actions"]), *_notes(source, quote)]:
            yield Section(f"Also in {quote(source['name'])}", notes)
    if batches := facts["batches"]:
        title = "Batches" if facts["batches_bind"] else "Batches, as the playbook deploy would take them"
        yield Section(title, [_batch(number, batch, quote) for number, batch in enumerate(batches, 1)], rank=1)
    if batches and (rest := facts["in_no_batch"]):
        yield Section("In no batch, and so replaced all at once", list(map(quote, rest)), rank=1)
    if kinds := facts["in_service"]:
        yield Section("Fewest in service", [_in_service(kind, quote) for kind in kinds])
    if unfinished := facts["unfinished"]:
        yield Section("Left unfinished by an earlier run", [_unfinished(one, quote) for one in unfinished], rank=1)


def _totals(source: dict[str, Any], quote: Quote) -> str:
    if source["waits_for"]:
        then = "It is not applied." if source["is_saved"] else "It is planned after them; no saved plan approves it."
        return f"not planned, since {quote(source['waits_for'])}. {then}"
    counts = Counter(change["kind"] for change in source["changes"])
    totals = ", ".join(
        f"{counts[kind]} to {kind}" for kind in ("create", "update", "replace", "destroy", "forget") if counts[kind]
    )
    spent = f" ({source['applied']} of the approved changes are applied already)" if source["applied"] else ""
    left_over = f"{len(source['aside'])} left over from an earlier run" if source["aside"] else ""
    return (totals or left_over or "no resource changes") + spent


def _change(change: dict[str, Any], quote: Quote) -> str:
    subject = quote(change["address"])
    if change["hosts"]:
        subject = f"host {listing(map(quote, change['hosts']), 30)} ({subject})"
    elif change["is_machine"]:
        subject = f"machine {subject}"
    reasons = [change["reason"] or listing(map(quote, change["attributes"]), 30)]
    if change["forgets_old"]:
        reasons.append("the old one is forgotten, and lives on")
    if change["undoes_drift"]:
        reasons.append("this undoes a change made outside Terraform")
    reason = "; ".join(filter(None, reasons))
    return f"{change['kind']} {subject}" + (f": {reason}" if reason else "")


def _other_effects(source: dict[str, Any], quote: Quote) -> Iterator[str]:
    yield from (f"move {quote(old)} to {quote(new)}" for new, old in source["moves"].items())
    yield from (f"import {quote(address)}" for address in source["imports"])
    if source["outputs"]:
        yield f"change the outputs {listing(map(quote, source['outputs']), 30)}"
    yield from (f"keep the live ECS count: {quote(f'{name} = {count}')}" for name, count in source["counts"].items())
    yield from (f"destroy {quote(address)}, which an earlier run set aside" for address in source["aside"])


def _action(action: dict[str, Any], quote: Quote) -> str:
    hosts = f" on host {listing(map(quote, action['hosts']), 30)}" if action["hosts"] else ""
    moment = f", {action['event'].replace('_', ' ')} of {quote(action['trigger'])}" if action["trigger"] else ""
    return f"run {quote(action['address'])}{hosts}{moment}"


def _notes(source: dict[str, Any], quote: Quote) -> Iterator[str]:
    for group in source["scaling_groups"]:
        if group["refreshes"]:
            yield f"{quote(group['address'])} replaces its members itself, in no batch of ours, by its instance refresh"
        else:
            yield f"the members of {quote(group['address'])} keep their old image and settings; only new ones get these"
    for address in source["balancers_by_tag"]:
        yield f"{quote(address)} chooses its members by tag, so a new machine gets requests before it is configured"
    yield from map(quote, source["unknown_parts"])


def _batch(number: int, batch: list[dict[str, Any]], quote: Quote) -> str:
    ways = {
        "launch": "launched beside the old",
        "replace": "drained, then replaced",
        "update": "drained, then changed in place",
        "create": "made",
        "destroy": "drained, and destroyed last",
        None: "taken through the play",
    }
    names = [quote(one["host"]) + (" (has not passed yet)" if one["is_sick"] else "") for one in batch]
    return f"batch {number}: {', '.join(names)} ({'; '.join(dict.fromkeys(ways[one['way']] for one in batch))})"


def _unfinished(machine: dict[str, Any], quote: Quote) -> str:
    back = ". Its old machine is put back first, and is replaced only if it differs from the configuration"
    return f"{quote(machine['host'])}: {machine['phase']}{back if machine['goes_back'] else ''}"


def _in_service(kind: dict[str, Any], quote: Quote) -> str:
    outage = ". This is an outage" if kind["is_outage"] else ""
    return f"{quote(kind['resource'])}: {kind['fewest']} of {kind['now']}{outage}"


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def _code(text: str) -> str:
    """Return a Markdown code span, in which no character has a meaning."""
    text = _printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
