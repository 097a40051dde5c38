# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Hosts and groups that the configuration declares, and the machines that those hosts are."""

from __future__ import annotations

import ipaddress
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from .._common.log import Log
from .._common.text import to_text
from .._sources.source import Source
from .declarations import HostOrGroup
from .explanations import shown_value
from .groups import Groups, safe_group
from .hidden import in_clear
from .model import Host, KeptName
from .names import safe_name

_OWN_PORTS = ("", "22", "5985", "5986")
"""On another port, an address may be that of a machine in front, which only forwards."""

_MATCHES: dict[object, dict[str, Any]] = defaultdict(dict)
"""The machines that this process has found for declared hosts."""


def declare_groups(declarations: list[HostOrGroup], groups: Groups, source: Source, log: Log) -> None:
    for name, parts in _by_name(declarations).items():
        group, variables = groups.details[_group_name(name)], _variables(parts)
        for key in variables.keys() & group.variables.keys():
            if in_clear(variables[key]) != in_clear(group.variables[key]):
                log.warning(
                    f"Several states declare {key} for the group {name}, and every host gets that of {source.origin}. "
                    "Give the groups different names, or read one state at a time."
                )
        group.variables |= variables
        group.children += _group_names(parts)


def declare_hosts(
    declarations: list[HostOrGroup], machines: list[Host], source: Source, kept: KeptName | None
) -> list[Host]:
    """Give each machine what is declared about it, and return the hosts to add.

    Those are the declared hosts that are no machine of the state, and the further names of a machine that has several.
    """
    by_address: dict[str, list[Host]] = defaultdict(list)
    by_name: dict[str, list[Host]] = defaultdict(list)
    for machine in machines:
        by_name[machine.wanted].append(machine)
        for address in (*machine.addresses, *machine.stale_addresses):
            by_address[address].append(machine)
    # Halfway through a deployment, a declaration still has the address of the machine that was replaced.
    by_kept_name = {machine.kept_name(kept): machine for machine in machines} if kept else {}
    added = []
    claims: dict[Host, list[Host]] = defaultdict(list)
    declared_hosts = _declared_hosts(declarations, source)
    earlier = _earlier_matches(declared_hosts)
    by_identity: dict[object, Host] = {machine.machine: machine for machine in machines}
    for host in declared_hosts:
        known = earlier[host.resource.address]
        match = by_kept_name.get(host.wanted) or (by_identity.get(known.get(host.wanted)) if kept else None)
        match = match or _same_machine(host, by_address, by_name)
        if kept and not match:
            match = next((one for one in machines if one.kept_name(kept, _part(one, host)) == host.wanted), None)
        if match:
            claims[match].append(host)
            known[host.wanted] = match.machine
        else:
            # The name may yet change, and Ansible would then look up the wrong one.
            host.infer("ansible_host", next(iter(host.addresses)), f"the name in {host.resource.address}")
            added.append(host)
    for machine, declared in claims.items():
        aliases = [machine.alias() for _ in declared[1:]]
        for host, target in zip(declared, [machine, *aliases], strict=True):
            if aliases:
                target.part = _part(target, host)
            _merge(host, target)
        added += aliases
    return added


def _earlier_matches(hosts: list[Host]) -> dict[str, dict[str, Any]]:
    """Return, for each declaring resource, which machine each host was when the resource last listed the same.

    A deployment needs this for a machine that is listed by its bare address, which no kept name leads back to.
    """
    listings = defaultdict(list)
    for host in hosts:
        listings[host.source, host.resource.address].append((host.wanted, *host.addresses))
    return {address: _MATCHES[source, address, tuple(listed)] for (source, address), listed in listings.items()}


def _part(machine: Host, declared: Host) -> str:
    """Return what tells apart the hosts of a machine that is declared under several names."""
    return f"{machine.member}/{declared.wanted}".removeprefix("/")


def _declared_hosts(declarations: list[HostOrGroup], source: Source) -> list[Host]:
    """Return one host for each name, unless the name is declared with different addresses."""
    hosts = []
    ranks: dict[str, dict[str, int]] = defaultdict(dict)
    for rank, part in enumerate(declarations):
        for group in _group_names([part]) if part.is_one_of_many else ():
            ranks[safe_name(part.name)].setdefault(group, rank)
    for parts in _by_name(declarations).values():
        whole = [part for part in parts if not part.only_adds]
        additions = [part for part in parts if part.only_adds]
        if len({_text(part.variables, "host") for part in whole} - {""}) > 1:
            hosts += [_host([part, *additions], source) for part in whole]
        else:
            hosts.append(_host([*whole, *additions], source))
    for host in hosts:
        host.ranks = ranks[host.wanted]
    return hosts


def _text(variables: dict[str, Any], fact: str) -> str:
    """Return the declared `host` or `port`, in either of Ansible's spellings."""
    return to_text(in_clear(variables.get(f"ansible_ssh_{fact}") or variables.get(f"ansible_{fact}")))


def _by_name(declarations: list[HostOrGroup]) -> dict[str, list[HostOrGroup]]:
    found = defaultdict(list)
    for declaration in declarations:
        found[declaration.name].append(declaration)
    return found


def _variables(parts: Iterable[HostOrGroup]) -> dict[str, Any]:
    by_priority = sorted(parts, key=lambda part: part.priority)
    return {name: value for part in by_priority for name, value in part.variables.items()}


def _group_name(name: str) -> str:
    """Plays already use these names, so hyphens and dots stay."""
    return name if safe_name(name) == name else safe_group(name)


def _group_names(parts: list[HostOrGroup]) -> list[str]:
    return [_group_name(name) for part in parts for name in part.groups if name != "ungrouped"]


def _host(parts: list[HostOrGroup], source: Source) -> Host:
    resource, name = parts[0].resource, parts[0].name
    host = Host(source, resource, safe_name(name), resource.address)
    host.declared = True
    host.resource_addresses = tuple(
        part.resource.address for part in parts if not part.is_one_of_many and part.resource.type == resource.type
    )
    if parts[0].is_one_of_many:
        host.member = host.part = name
    host.assign({"tf_address": resource.address} | _variables(parts), resource.address)
    host.addresses = [_text(host.variables, "host") or name]
    host.groups = _group_names(parts)
    return host


def _same_machine(host: Host, by_address: dict[str, list[Host]], by_name: dict[str, list[Host]]) -> Host | None:
    (address,) = host.addresses
    at_address, namesakes = by_address.get(address, []), by_name.get(host.wanted, [])
    candidates = [machine for machine in at_address if machine.wanted == host.wanted]
    if not candidates:
        port = _text(host.variables, "port")
        at_port = [
            one
            for one in at_address
            if (port == str(one.ports[address]) if address in one.ports else port in _OWN_PORTS)
        ]
        candidates = [machine for machine in at_port if address in machine.addresses] or at_port
    if not candidates and not _text(host.variables, "host"):
        candidates = namesakes
    return candidates[0] if len(candidates) == 1 else None


def _merge(declared: Host, machine: Host) -> None:
    variables = {name: value for name, value in declared.variables.items() if name != "tf_address"}
    for name in variables.keys() & {"ansible_host", "ansible_ssh_host"}:
        if to_text(address := in_clear(variables[name])) in machine.addresses:
            variables[name] = address  # The machine's own addresses are no secret.
        else:
            stale = shown_value("address", variables.pop(name))
            machine.notes.append(
                f"passed over: {stale} from {declared.resource.address}, which the machine no longer has"
            )
    machine.assign(variables, declared.resource.address)
    machine.groups += declared.groups
    machine.ranks = declared.ranks
    # A whole inventory often lists a machine by its bare address, which is no better a name than its own.
    is_bare_address = _is_ip(declared.member) or declared.member in (*machine.addresses, *machine.stale_addresses)
    if not is_bare_address:
        if machine.wanted not in ("", declared.wanted):
            machine.notes.append(f"passed over: the name {machine.wanted}, from {machine.named_by}")
        machine.wanted, machine.named_by, machine.declared = declared.wanted, declared.named_by, True


def _is_ip(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
