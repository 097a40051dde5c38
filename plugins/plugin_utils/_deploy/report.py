# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The facts that a summary tells, as the JSON that `handoff_save_summary` writes. They hold no attribute's value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .._inventory.model import SCALING_GROUP
from .._machines.traffic import joins_by_tag
from .._state.addresses import natural_order
from .._state.aside import is_aside
from .._state.identity import without_blanks
from .approval import changed_attributes
from .changes import Change, ChangeKind, has_unknown, without_keys
from .life import Phase, Way
from .model import cannot_go_on
from .observation import Key, Observed
from .ownership import is_membership, words
from .stack import Stack
from .world import RealWorld

VERSION = 1

_REASONS = {
    "replace_because_tainted": "tainted",
    "replace_by_request": "on request",
    "replace_by_triggers": "replace_triggered_by",
}
_MEMBER_SETTINGS = {"launch_template", "launch_configuration", "mixed_instances_policy"}


def report(world: RealWorld) -> dict[str, Any]:
    deployment = world.deployment
    machines = {machine.key: machine for machine in world.observe()}
    rolled = deployment.schedule.rolled
    hosts = world.hosts.values()
    missing = [one for one in machines.values() if one.is_missing and not one.waits and not one.launches]
    batches = [[_member(one.name, [one]) for one in missing]] if missing else []
    for _, batch in deployment.schedule.batches:
        batches.append(
            [_member(name, [machines[key] for key in world.keys_of([name]) if key in machines]) for name in batch]
        )
    return {
        "version": VERSION,
        "sources": [_source(stack, world) for stack in deployment.stacks],
        "batches": batches,
        "batches_bind": deployment.batches_bind,
        "in_no_batch": [
            one.name for one in hosts if one.fate is ChangeKind.REPLACE and rolled.keys().isdisjoint(one.keys)
        ],
        "in_service": list(_in_service(world, machines)),
        "unfinished": [
            {"host": one.name, "address": one.key[1], "phase": one.life.phase, "goes_back": cannot_go_on(one)}
            for one in machines.values()
            if one.life.phase not in (Phase.SETTLED, Phase.WAITING)
        ],
    }


def _member(name: str, machines: Sequence[Observed]) -> dict[str, Any]:
    way = next((one.way for one in machines if one.changes), None)
    return {"host": name, "way": way, "is_sick": any(one.life.is_sick for one in machines)}


def _source(stack: Stack, world: RealWorld) -> dict[str, Any]:
    names: dict[str, list[str]] = defaultdict(list)
    hosts = [host for host in world.hosts.values() if host.stack.label == stack.label]
    for host in hosts:
        # A member of a group is changed only when its group goes.
        for address in host.addresses if not host.is_member or host.fate is ChangeKind.DESTROY else ():
            names[address].append(host.name)
    plan = stack.shown
    document = {} if stack.waits_for else plan.document
    entries = document.get("resource_changes", ())
    drift = _drift(document)
    changes = sorted(
        stack.pending.values(), key=lambda one: (one.address not in stack.machines, natural_order(one.address))
    )
    makes_machines = any(change.makes_object and change.address in stack.machines for change in changes)
    return {
        "name": stack.label,
        "waits_for": stack.waits_for,
        "is_saved": stack.is_saved,
        "applied": len(stack.spent),
        "changes": [_change(change, stack, names.get(change.label, []), drift) for change in changes],
        "drift": [{"address": address, "attributes": sorted(attributes)} for address, attributes in drift.items()],
        "moves": stack.moves,
        "imports": [entry["address"] for entry in entries if "importing" in entry["change"]],
        "aside": [entry["address"] for entry in entries if is_aside(entry["address"])],
        "outputs": [name for name, one in document.get("output_changes", {}).items() if one["actions"] != ["no-op"]],
        "counts": {} if stack.destroy else stack.counts,
        "actions": [
            {
                "address": action.address,
                "trigger": action.trigger,
                "event": action.event,
                "hosts": [host.name for host in world.hosts.values() if host.id and host.id in words(action.config)]
                or (names.get(action.trigger or "", []) if has_unknown(action.unknown) else []),
            }
            for action in plan.actions
        ],
        "scaling_groups": list(_scaling_groups(stack)),
        "balancers_by_tag": [
            change.address
            for change in stack.ownership.changes.values()
            if makes_machines and joins_by_tag(change.type, change.after)
        ],
        "unknown_parts": plan.unknown_parts,
    }


def _change(change: Change, stack: Stack, hosts: list[str], drift: Mapping[str, set[str]]) -> dict[str, Any]:
    attributes: list[str] = []
    if change.kind is ChangeKind.REPLACE:
        attributes = list(dict.fromkeys(str(path[0]) for path in change.replace_paths if path))
    elif change.kind is ChangeKind.UPDATE:
        # Whenever the input of a terraform_data changes, its output is unknown.
        attributes = sorted(changed_attributes(change) - ({"output"} if change.type == "terraform_data" else set()))
    drifted = drift.get(change.address)
    undoes_drift = (
        change.kind is ChangeKind.CREATE if drifted == set() else bool(drifted and drifted.intersection(attributes))
    )
    return {
        "address": change.label,
        "kind": change.kind,
        "hosts": hosts,
        "is_machine": change.label in stack.ownership.machines and change.type != SCALING_GROUP,
        "attributes": attributes,
        "reason": _REASONS.get(change.reason, "") if change.kind is ChangeKind.REPLACE else "",
        "forgets_old": change.forgets and change.makes_object,
        "undoes_drift": undoes_drift,
    }


def _drift(document: Mapping[str, Any]) -> dict[str, set[str]]:
    """Return the attributes that have changed outside Terraform. An object that is gone has none."""
    found = {}
    for entry in document.get("resource_drift", ()):
        before, after = (entry["change"].get(side) or {} for side in ("before", "after"))
        names = {name for name in before | after if without_blanks(before.get(name)) != without_blanks(after.get(name))}
        if entry["mode"] == "managed" and names:
            found[entry["address"]] = names if after else set()
    return found


def _scaling_groups(stack: Stack) -> Iterator[dict[str, Any]]:
    """Yield the groups that will launch their members differently. Terraform leaves those that run as they are."""
    templates = {
        one.resource
        for one in stack.pending.values()
        if one.type in ("aws_launch_template", "aws_launch_configuration")
    }
    for change in stack.ownership.changes.values():
        if change.type == SCALING_GROUP and change.kind in (ChangeKind.UPDATE, ChangeKind.NONE):
            is_pointed_anew = change.changes and bool(_MEMBER_SETTINGS & changed_attributes(change))
            if is_pointed_anew or templates & (change.depends_on or set()):
                yield {
                    "address": change.address,
                    "refreshes": is_pointed_anew and bool(change.after.get("instance_refresh")),
                }


def _is_swapped(world: RealWorld, machine: Key) -> bool:
    """Tell whether a balancer has one list of members, from which the old machine goes as the new one joins."""
    ownership = world.deployment.stack(machine[0]).ownership
    own = (ownership.changes[address] for address in ownership.owned.get(machine[1], ()))
    return any(is_membership(one) and one.kind is ChangeKind.UPDATE and one.address in ownership.follows for one in own)


def _in_service(world: RealWorld, machines: Mapping[Key, Observed]) -> Iterator[dict[str, Any]]:
    """Yield, for each resource whose machines are replaced or drained, the fewest that serve at any time."""
    deployment = world.deployment
    kinds: dict[tuple[str, str], list[Observed]] = defaultdict(list)
    for (label, address), machine in machines.items():
        change = deployment.stack(label).ownership.changes.get(address)
        is_instance = address in deployment.schedule.in_place.get(label, ())
        if (
            address in deployment.stack(label).ownership.machines
            and change
            and change.type != SCALING_GROUP
            and not is_instance
        ):
            kinds[label, without_keys(address)].append(machine)
    batches = [set(world.keys_of(batch)) for _, batch in deployment.schedule.batches]
    for (label, resource), own in kinds.items():
        if not any(one.is_doomed or (one.is_rolled and one.change is ChangeKind.UPDATE) for one in own):
            continue
        staying = [one for one in own if one.change is not ChangeKind.DESTROY]
        serving = {
            one.key for one in own if one.change is not ChangeKind.CREATE and (one.has_old or not one.comes_first)
        }
        now = len(serving)
        serving |= {one.key for one in own if one.is_missing and not one.waits and not one.launches}
        counts = [now]
        for batch in batches:
            members = [one for one in own if one.key in batch]
            drained = {one.key for one in members if not (one.launches and one.way in (Way.LAUNCH, Way.CREATE))}
            drained |= {one.key for one in members if one.way is Way.LAUNCH and _is_swapped(world, one.key)}
            counts.append(len(serving - drained))
            serving |= {one.key for one in members}
            serving -= {one.key for one in members if one.change is ChangeKind.DESTROY}
        counts.append(len(serving - {one.key for one in own if one.is_doomed and not one.is_rolled}))
        if staying:
            name = resource if len(deployment.stacks) == 1 else f"{resource} of {label}"
            yield {"resource": name, "now": now, "fewest": min(counts), "is_outage": now > 0 and min(counts) == 0}
