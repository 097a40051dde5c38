# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Hosts and groups that the configuration declares, with the provider of Ansible or that of nbering."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from .._common.log import Log
from .._common.text import to_text
from .._sources.source import Source
from .._state.depth import within_depth
from .._state.model import Resource
from .groups import Groups, safe_group
from .model import Host
from .names import safe_name
from .options import as_list

_OWN_PORTS = ("", "22", "5985", "5986")
"""On another port, an address may be that of a machine in front, which only forwards."""


def declare_groups(resources: list[Resource], groups: Groups, source: Source, log: Log) -> None:
    for name, parts in _by_name(resources, "ansible_group", "inventory_group_name").items():
        group, variables = groups.details[_group(name)], _variables(parts)
        for key in variables.keys() & group.variables.keys():
            if variables[key] != group.variables[key]:
                log.warning(
                    f"Several states declare {key} for the group {name}, and every host gets that of {source.origin}. "
                    "Give the groups different names, or read one state at a time."
                )
        group.variables |= variables
        group.children += _groups(parts, "children")


def declare_hosts(resources: list[Resource], machines: list[Host], source: Source) -> list[Host]:
    """The declared hosts that are none of the state's machines. Each of the others shapes its machine's host."""
    declared = []
    for name, parts in _by_name(resources, "ansible_host", "inventory_hostname").items():
        whole = [part for part in parts if part.type == "ansible_host"]
        if len({to_text(_variables([part]).get("ansible_host")) for part in whole} - {""}) > 1:
            additions = [part for part in parts if part.type != "ansible_host"]
            declared += [_host(name, [part, *additions], source) for part in whole]
        else:
            declared.append(_host(name, sorted(parts, key=lambda part: part.type), source))

    by_address: dict[str, list[Host]] = defaultdict(list)
    by_name: dict[str, list[Host]] = defaultdict(list)
    for machine in machines:
        by_name[machine.wanted].append(machine)
        for address in (*machine.addresses, *machine.stale_addresses):
            by_address[address].append(machine)
    matches = {host: _same_machine(host, by_address, by_name) for host in declared}
    claims = Counter(matches.values())
    apart = []
    for host, match in matches.items():
        if match and claims[match] == 1:
            _merge(host, match)
            continue
        if match and host.variables.get("ansible_host") in match.stale_addresses:
            host.variables["ansible_host"] = match.variables.get("ansible_host")
        # The name may yet change, and Ansible would then look up the wrong one.
        host.variables.setdefault("ansible_host", next(iter(host.addresses)))
        apart.append(host)
    return apart


def _by_name(resources: list[Resource], kind: str, older_spelling: str) -> dict[str, list[Resource]]:
    found = defaultdict(list)
    for resource in resources:
        name = to_text(resource.attributes.get("name") or resource.attributes.get(older_spelling))
        if name and resource.type in (kind, f"{kind}_var"):
            found[name].append(resource)
    return found


def _variables(parts: Iterable[Resource]) -> dict[str, Any]:
    def priority(part: Resource) -> int:
        given = to_text(part.attributes.get("variable_priority"))
        return int(given) if given.removeprefix("-").isdecimal() else 60 if part.type.endswith("_var") else 50

    variables: dict[str, Any] = {}
    for part in sorted(parts, key=priority):
        attributes = part.attributes
        given = attributes.get("variables") or attributes.get("vars")
        if key := to_text(attributes.get("key")):
            given = {key: attributes.get("value")}
        if isinstance(given, dict):
            variables |= within_depth(given)
    return variables


def _group(name: str) -> str:
    """Plays already use these names, so hyphens and dots stay."""
    return name if safe_name(name) == name else safe_group(name)


def _groups(parts: list[Resource], attribute: str) -> list[str]:
    return [
        _group(to_text(name)) for part in parts for name in as_list(part.attributes.get(attribute)) if to_text(name)
    ]


def _host(name: str, parts: list[Resource], source: Source) -> Host:
    resource = parts[0]
    host = Host(source, resource, safe_name(name), resource.address)
    host.declared = True
    host.resource_addresses = tuple(part.address for part in parts if part.type == resource.type)
    host.addressed_by = resource.address
    host.variables = {"tf_address": resource.address} | _variables(parts)
    host.addresses = [to_text(host.variables.get("ansible_host")) or name]
    host.groups = _groups(parts, "groups")
    return host


def _same_machine(host: Host, by_address: dict[str, list[Host]], by_name: dict[str, list[Host]]) -> Host | None:
    (address,) = host.addresses
    at_address, namesakes = by_address.get(address, []), by_name.get(host.wanted, [])
    candidates = [machine for machine in at_address if machine.wanted == host.wanted]
    if not candidates and to_text(host.variables.get("ansible_port")) in _OWN_PORTS:
        candidates = [machine for machine in at_address if address in machine.addresses] or at_address
    if not candidates and "ansible_host" not in host.variables:
        candidates = namesakes
    return candidates[0] if len(candidates) == 1 else None


def _merge(declared: Host, machine: Host) -> None:
    variables = {name: value for name, value in declared.variables.items() if name != "tf_address"}
    if variables.get("ansible_host") in machine.stale_addresses:
        del variables["ansible_host"]
    if "ansible_host" in variables:
        machine.addressed_by = declared.addressed_by
    machine.variables |= variables
    machine.groups += declared.groups
    machine.wanted, machine.named_by, machine.declared = declared.wanted, declared.named_by, True
