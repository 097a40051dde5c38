# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The values of `handoff_plan` and `handoff_applied`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import Any

from .._inventory.groups import safe_group
from .._state.aside import is_aside
from .._terraform.converge import shown_outputs
from .._terraform.plan import Plan
from .deployment import Deployment
from .run import Run
from .stack import Stack
from .summary import plain_lines
from .world import RealWorld


def plan_result(world: RealWorld, *, diff: bool) -> dict[str, Any]:
    """Return the apply module's result for all stacks together, and what the plan means for the hosts."""
    stacks, batches = world.deployment.stacks, world.deployment.schedule.batches
    by_stack = {stack.label: _planned(stack, diff=diff) for stack in stacks}
    replacing = Counter(
        play.key for play, batch in batches if any(world.hosts[one].is_doomed for one in batch if one in world.hosts)
    )
    return _merged(by_stack) | {
        "doomed": [name for name, host in world.hosts.items() if host.is_doomed],
        "batches": [batch for _, batch in batches],
        "plan_only": world.deployment.settings.plan_only,
        "summary": plain_lines(world),
        "replaces_in_batches": any(count > 1 for count in replacing.values()),
        "changes_machines": any(stack.waits_for or stack.pending.keys() & stack.machines for stack in stacks),
        "new_tag_groups": sorted({group for stack in stacks for group in _tag_groups(stack, world.run)}),
    }


def applied_result(deployment: Deployment) -> dict[str, Any]:
    """Return what this run has applied, in its batches too."""
    return _merged({stack.label: _applied(stack) for stack in deployment.stacks})


def _planned(stack: Stack, *, diff: bool) -> dict[str, Any]:
    result = (Plan({}) if stack.waits_for else stack.shown).result(diff=diff)
    ending = [result["moved"].get(address, address) for address in result["destroyed"] + result["replaced"]]
    ending = [address for address in ending if not is_aside(address)]
    changed = result["changed"] or bool(stack.waits_for)
    return result | {"changed": changed, "outputs": _outputs(stack), "counts": stack.counts, "destroying": ending}


def _applied(stack: Stack) -> dict[str, Any]:
    changed = any(stack.applied.values()) or (stack.is_done and stack.shown.changes)
    moved = stack.shown.moved if stack.is_done else {}
    return {
        "changed": changed,
        "moved": moved,
        "drifted": stack.shown.drifted,
        "outputs": _outputs(stack),
    } | stack.applied


def _outputs(stack: Stack) -> dict[str, dict[str, Any]]:
    return shown_outputs(stack.outputs, include_sensitive=stack.options["include_sensitive"])


def _merged(by_stack: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """Join the lists, maps and switches of the stacks, and keep each stack's own under `sources`."""
    merged: dict[str, Any] = {}
    for result in by_stack.values():
        for key, value in result.items():
            if key not in merged:
                merged[key] = value
            else:
                merged[key] = merged[key] + value if isinstance(value, list) else merged[key] | value
    sources = {label: {key: one[key] for key in one if key != "diff"} for label, one in by_stack.items()}
    return merged | {"sources": sources}


def _tag_groups(stack: Stack, run: Run) -> set[str]:
    groups = set()
    for machine in stack.machines_in(stack.shown.document.get("planned_values"), run):
        groups |= {f"tag_{key}_{value}" if value else f"tag_{key}" for key, value in machine.tags.items()}
        groups |= {f"tag_{tag}" for tag in (*machine.tag_list, *machine.category_tags)}
    return set(map(safe_group, groups))
