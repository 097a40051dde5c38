# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Hosts that outputs list: the `hosts_from_outputs` option."""

from __future__ import annotations

import keyword
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ansible.vars.reserved import is_reserved_name

from .._common.errors import HandoffError, listing
from .._common.log import Log
from .._common.network import clean_address
from .._common.text import to_text
from .._sources.source import Source
from .._state.model import Resource, State
from .groups import Groups
from .model import Host
from .names import safe_name
from .options import Options, as_list, fields, text

_ADDRESS_FIELDS = ("address", "ip", "ip_address", "ipv4_address", "host", "public_ip", "private_ip", "fqdn", "hostname")
_USUAL_FIELDS = {
    "name": ("name", "hostname"),
    "groups": ("groups", "group"),
    "user": ("ansible_user", "user"),
    "port": ("ansible_port", "port"),
}


class Entry(NamedTuple):
    """One output, and the fields of its objects."""

    output: str
    name: str = ""
    address: str = ""
    groups: str = ""
    user: str = ""
    port: str = ""


def read_entries(option: object) -> list[Entry]:
    place = "An entry of hosts_from_outputs"
    maps = [entry if isinstance(entry, dict) else {"output": entry} for entry in as_list(option)]
    checked = [fields(entry, place, Entry._fields, ["output"]) for entry in maps]
    return [Entry(**{name: text(value, place) for name, value in entry.items()}) for entry in checked]


def listed_hosts(entry: Entry, source: Source, state: State, options: Options, groups: Groups, log: Log) -> list[Host]:
    hosts = []
    for key, item in _items(state.outputs[entry.output].value, entry):
        resource = Resource("", True, "output", entry.output, key, {})
        if item is None or item == "":
            log.warning(f"{resource.address} of {source.origin} is empty, so it gives no host.")
            continue
        host = Host(source, resource, named_by=resource.address)
        host.groups.append(groups.name(entry.output))
        _describe(host, item, entry, options, groups)
        hosts.append(host)
    return hosts


def _items(value: Any, entry: Entry) -> Iterator[tuple[str | int | None, Any]]:
    if isinstance(value, list):
        yield from enumerate(value)
    elif isinstance(value, dict) and not _is_one_object(value, entry):
        yield from value.items()
    else:
        yield None, value


def _is_one_object(value: dict[str, Any], entry: Entry) -> bool:
    return any(isinstance(value.get(name), str) for name in ([entry.address] if entry.address else _ADDRESS_FIELDS))


def _describe(host: Host, item: Any, entry: Entry, options: Options, groups: Groups) -> None:
    place = f"{host.resource.address} of {host.source.origin}"
    record = dict(item) if isinstance(item, dict) else {entry.address or "address": item}
    candidates = [entry.address] if entry.address else ["ansible_host", *options.connect_via, *_ADDRESS_FIELDS]
    if not record.keys() & set(candidates):
        raise HandoffError(
            f"{place} has no field {candidates[0] if entry.address else 'that we know for an address'}; it has "
            f"{listing(record)}. In hosts_from_outputs, write {{output: {entry.output}, address: FIELD}}."
        )
    field = next((name for name in candidates if record.get(name)), "")
    if field and not (address := clean_address(record[field])):
        raise HandoffError(f"{place} is no IP address or DNS name. hosts_from_outputs takes addresses and objects.")
    roles = {
        role: next((record.pop(name) for name in names if record.get(name)), None)
        for role, usual in _USUAL_FIELDS.items()
        for names in [[getattr(entry, role)] if getattr(entry, role) else usual]
    }
    for value in as_list(roles["groups"]):
        host.groups += [groups.name(word.strip()) for word in to_text(value).split(",") if word.strip()]

    host.variables = {_variable_name(name): value for name, value in record.items() if name != field}
    host.variables |= {f"ansible_{role}": roles[role] for role in ("user", "port") if roles[role]}
    host.variables["tf_address"] = host.resource.address
    if field and address:
        kind = "public_ip" if field.startswith("public") else "ipv6" if ":" in address else "private_ip"
        host.variables |= {"ansible_host": address, f"tf_{kind}": address}
        host.addresses, host.addressed_by = [address], host.resource.address
        host.public_addresses = [address] if kind == "public_ip" else []
    key = host.resource.key if isinstance(host.resource.key, str) else ""
    host.wanted = safe_name(to_text(roles["name"]) or key or "".join(host.addresses))


def _variable_name(field: str) -> str:
    name = re.sub(r"\W", "_", field, flags=re.ASCII)
    unusable = not name.isidentifier() or keyword.iskeyword(name) or is_reserved_name(name) or name.startswith("tf_")
    return f"output_{name}" if unusable or name in ("tags", "groups", "true", "false", "none") else name


def without_twins(listed: list[Host], known: list[Host], log: Log) -> list[Host]:
    """The listed hosts that are new. Each of the others adds its groups and variables to the host at its address."""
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
        elif len(twins) > 1:
            log.warning(
                f"{host} is left out: its address {address} is that of {listing(map(str, twins))}. "
                "Add each machine's id to the output, in a field `id`."
            )
        else:
            twins[0].groups += host.groups
            twins[0].variables |= {
                name: value for name, value in host.variables.items() if not name.startswith(("tf_", "ansible_host"))
            }
            log.vvv(f"{host} is {twins[0]}, which gets its groups and variables")
    return new


def _twins(host: Host, at_address: list[Host], has_machines: bool) -> list[Host]:
    """Private addresses repeat from one network to the next, and one public address may forward many ports."""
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
        if not port or port == to_text(other.variables.get("ansible_port", 22)) or other.wanted == host.wanted
    ]
