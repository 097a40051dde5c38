# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Hosts that outputs list: the `hosts_from_outputs` option."""

from __future__ import annotations

import keyword
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .._common.errors import HandoffError, listing
from .._common.log import Log
from .._common.network import clean_address
from .._common.options import as_list
from .._common.text import to_text
from .._machines.table import ADDRESS_KINDS
from .._sources.source import Source
from .._state.model import Resource, State
from .controller import Controller
from .groups import Groups
from .hidden import in_clear
from .machines import is_usable_target
from .model import Host
from .names import safe_name
from .options import HostOutput, InventoryOptions

_ADDRESS_FIELDS = ("address", "ip", "ip_address", "ipv4_address", "host", "public_ip", "private_ip", "fqdn", "hostname")
_USUAL_FIELDS = {
    "name": ("name", "hostname"),
    "groups": ("groups", "group"),
    "user": ("ansible_user", "user"),
    "port": ("ansible_port", "port"),
}


def output_hosts(
    entry: HostOutput, source: Source, state: State, options: InventoryOptions, groups: Groups, controller: Controller
) -> list[Host]:
    """Return a host for each address or object in an output."""
    hosts = []
    for key, item in _items(state.outputs[entry.output].value, entry):
        resource = Resource("", True, "output", entry.output, key, {})
        if item is None or item == "":
            controller.log.warning(f"{resource.address} of {source.origin} is empty, so it gives no host.")
            continue
        host = Host(source, resource, named_by=resource.address)
        host.groups.append(groups.name(entry.output))
        _describe(host, item, entry, options.connect_via, groups, controller)
        hosts.append(host)
    return hosts


def _items(value: Any, entry: HostOutput) -> Iterator[tuple[str | int | None, Any]]:
    if isinstance(value, list):
        yield from enumerate(value)
    elif isinstance(value, dict) and not _is_one_object(value, entry):
        yield from value.items()
    else:
        yield None, value


def _is_one_object(value: dict[str, Any], entry: HostOutput) -> bool:
    return any(isinstance(value.get(name), str) for name in ([entry.address] if entry.address else _ADDRESS_FIELDS))


def _describe(
    host: Host, item: Any, entry: HostOutput, connect_via: list[str], groups: Groups, controller: Controller
) -> None:
    record = dict(item) if isinstance(item, dict) else {entry.address or "address": item}
    field, address = _address(host, record, entry, connect_via)
    target = _name_or_id(record, connect_via)
    roles = {role: _take(record, getattr(entry, role), usual) for role, usual in _USUAL_FIELDS.items()}
    for value in as_list(roles["groups"]):
        host.groups += [groups.name(word.strip()) for word in to_text(value).split(",") if word.strip()]

    origin = host.variables["tf_address"] = host.resource.address
    host.assign({_variable_name(name, controller): value for name, value in record.items() if name != field}, origin)
    host.assign({f"ansible_{role}": roles[role] for role in ("user", "port") if roles[role]}, origin)
    if address:
        kind = "public_ip" if field.startswith("public") else "ipv6" if ":" in address else "private_ip"
        host.variables[f"tf_{kind}"] = address
        host.addresses = [address]
        host.public_addresses = [address] if kind == "public_ip" else []
    if address and (entry.address or field == "ansible_host"):
        host.assign({"ansible_host": address}, origin)
    elif target or address:
        host.infer("ansible_host", target or address, origin)
    key = host.resource.key if isinstance(host.resource.key, str) else ""
    host.wanted = safe_name(to_text(roles["name"]) or key or address)


def _address(host: Host, record: dict[str, Any], entry: HostOutput, connect_via: list[str]) -> tuple[str, str]:
    """Return the field that holds an object's address, and the address. Both are empty if it has none yet."""
    place = f"{host.resource.address} of {host.source.origin}"
    preferred = [kind for kind in connect_via if kind in ADDRESS_KINDS]
    candidates = [entry.address] if entry.address else ["ansible_host", *preferred, *_ADDRESS_FIELDS]
    if not record.keys() & set(candidates) and (entry.address or not _name_or_id(record, connect_via)):
        raise HandoffError(
            f"{place} has no field {entry.address or 'that we know for an address'}; it has "
            f"{listing(record)}. In hosts_from_outputs, write {{output: {entry.output}, address: FIELD}}."
        )
    field = next((name for name in candidates if record.get(name)), "")
    if not field:
        return "", ""
    if not (address := clean_address(record[field])):
        raise HandoffError(f"{place} is no IP address or DNS name. hosts_from_outputs takes addresses and objects.")
    return field, address


def _name_or_id(record: dict[str, Any], connect_via: list[str]) -> str:
    """Return the object's name or id, if that is the first entry of `connect_via` that the object has."""
    kind = next((kind for kind in connect_via if is_usable_target(to_text(record.get(kind)))), None)
    return to_text(record[kind]) if kind and kind not in ADDRESS_KINDS else ""


def _take(record: dict[str, Any], chosen: str | None, usual: tuple[str, ...]) -> Any:
    """Remove and return the field that the user chose, or else the first of the usual ones that has a value."""
    for name in [chosen] if chosen else usual:
        if record.get(name):
            return record.pop(name)
    return None


def _variable_name(field: str, controller: Controller) -> str:
    name = re.sub(r"\W", "_", field, flags=re.ASCII)
    is_taken = name.startswith("tf_") or name in ("tags", "groups", "true", "false", "none")
    if is_taken or not name.isidentifier() or keyword.iskeyword(name) or controller.is_reserved_name(name):
        return f"output_{name}"
    return name


def without_twins(listed: list[Host], known: list[Host], log: Log) -> list[Host]:
    """Return the listed hosts that are new. The others add their groups and variables to the host at their address."""
    by_address: dict[str, list[Host]] = defaultdict(list)
    for host in known:
        for address in (*host.addresses, *host.stale_addresses):
            by_address[address].append(host)
    with_machines = {host.source for host in known}
    new = []
    for host in listed:
        address = "".join(host.addresses)
        twins = _twins(host, by_address.get(address, []), host.source in with_machines)
        if not twins:
            new.append(host)
            if address:
                by_address[address].append(host)
        elif len({twin.machine for twin in twins}) > 1:
            log.warning(
                f"{host} is left out: its address {address} is that of {listing(map(str, twins))}. "
                "Add each machine's id to the output, in a field `id`."
            )
        else:
            added = {
                name: item for name, item in host.variables.items() if not name.startswith(("tf_", "ansible_host"))
            }
            for twin in twins:
                twin.groups += host.groups
                twin.assign(added, host.resource.address)
            log.vvv(f"{host} is {twins[0]}, which gets its groups and variables")
    return new


def _twins(host: Host, at_address: list[Host], has_machines: bool) -> list[Host]:
    """Return the hosts at the same address that are the same machine.

    Not all are: private addresses repeat from one network to the next, and one public address may forward many ports.
    """
    address, port = "".join(host.addresses), to_text(host.variables.get("ansible_port"))
    twins = [other for other in at_address if other.source == host.source] or [
        other
        for other in at_address
        if address in other.public_addresses or (not has_machines and "tf_type" in other.variables)
    ]
    twins = [other for other in twins if address in other.addresses] or twins
    if same := [other for other in twins if other.variables.get("tf_id", "") == host.variables.get("id")]:
        return same
    return [
        other
        for other in twins
        if not port or port == to_text(in_clear(other.variables.get("ansible_port", 22))) or other.wanted == host.wanted
    ]
