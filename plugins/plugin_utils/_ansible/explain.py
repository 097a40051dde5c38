# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`handoff-terraform explain`: reads the inventory as Ansible does, and prints what it says about one subject."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from typing import Any

from ansible.inventory.manager import InventoryManager

from .._common.errors import HandoffError, suggest
from .._inventory.explanations import Explanation
from .command import read_inventory, refuse_group
from .explain_overrides import describe_overrides
from .inventory import collect_explanations


def main(arguments: dict[str, Any]) -> int:
    lines = list(_explain(arguments))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `explain | head` ends quietly.
    print("\n".join(lines))
    return 0


def _explain(arguments: dict[str, Any]) -> Iterator[str]:
    subject, explanations = arguments["subject"], collect_explanations()
    inventory, loader = read_inventory(arguments)
    found = _about(subject, explanations)
    advice = [line for one in explanations if one.is_advice and one not in found for line in one.lines]
    if not found and subject in inventory.hosts:
        yield f"{subject}: it comes from {inventory.hosts[subject].vars.get('inventory_file')}, not from a state"
    elif not found:
        refuse_group(subject, inventory)
        raise HandoffError("\n".join([_describe_absence(subject, explanations, inventory), *advice]))
    for explanation in found:
        yield from explanation.lines
        if explanation.host and explanation.is_listed:
            yield from describe_overrides(explanation.host, inventory, loader)
    yield from advice


def _about(subject: str, explanations: list[Explanation]) -> list[Explanation]:
    """Return the explanation of the host of this name, else of all that the name or address may mean."""
    return [one for one in explanations if one.host and one.host.name == subject] or [
        one
        for one in explanations
        if (one.host and one.host.wanted == subject)
        or any(name == subject or name.startswith(f"{subject}[") for name in one.addresses)
    ]


def _describe_absence(subject: str, explanations: list[Explanation], inventory: InventoryManager) -> str:
    known = {*inventory.hosts, *(address for one in explanations for address in one.addresses)}
    return (
        f"{subject} is neither a host nor a resource in the state. A resource gets there when it is applied, in the "
        f"workspace that the inventory reads. {suggest(subject, known)}"
    )
