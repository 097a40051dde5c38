# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Why a host is as it is: the lines of `handoff-terraform explain` and of -vvv. They hold no secret."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from .._common.errors import listing
from .._common.secrets import contains_secret
from .._common.text import to_text
from .._machines.table import ADDRESS_KINDS
from .hidden import in_clear
from .model import Host, OwnTemplate

FACTS = {
    "address": ("ansible_ssh_host", "ansible_host"),
    "port": ("ansible_ssh_port", "ansible_port"),
    "connection": ("ansible_connection",),
    "user": ("ansible_ssh_user", "ansible_user"),
    "key": ("ansible_ssh_private_key_file", "ansible_private_key_file"),
    "password": ("ansible_ssh_password", "ansible_ssh_pass", "ansible_password"),
}
"""The variables that give each fact of a connection. Where a host has several, ssh takes the first."""

_ALWAYS_SHOWN = ("address", "user", "key")
_DECLARATION_OR_OUTPUT = r"(module\..*\.)?(data\.)?(ansible_host|ansible_inventory|output)\."


class Explanation(NamedTuple):
    """What there is to say about one host, or about resources that are no hosts."""

    addresses: Collection[str]
    """The resources that it answers for."""
    lines: list[str]
    host: Host | None = None
    is_listed: bool = False
    """Whether the host is in the inventory, and was not left out."""
    is_advice: bool = False
    """Whether it is worth showing whatever was asked."""


def explain_host(host: Host, left_out: str | None) -> Explanation:
    """Describe a finished host. `left_out` is the reason if it is not in the inventory."""
    if left_out:
        lines = [f"{host} is left out: {left_out}"]
    else:
        lengthened = "" if host.name == host.wanted else f"; lengthened, since {host.wanted} is not its alone"
        lines = [
            f"it is {host}, in {host.source.origin}",
            f"name: {host.name}, from {host.named_by}{lengthened}",
            *_connection_lines(host),
            f"route: {_route(host)}",
            *_unused_addresses(host),
            *host.notes,
        ]
    return Explanation(addresses_behind(host), [f"{host.name}: {line}" for line in lines], host, is_listed=not left_out)


def addresses_behind(host: Host) -> set[str]:
    """Return the addresses of the host's own resources, and of the declarations and outputs that add to it."""
    adding = (origin for origin in (host.named_by, *host.origins.values()) if re.match(_DECLARATION_OR_OUTPUT, origin))
    return {host.resource.address, *host.resource_addresses, *adding}


def shown_value(fact: str, value: object) -> str:
    """Return a value for printing, or `hidden` if it is a secret or may give one."""
    if fact == "password" or isinstance(value, OwnTemplate) or not isinstance(value, str | int):
        return "hidden"
    text = to_text(value)
    return "hidden" if "{{" in text or not text.isprintable() or contains_secret(text) else text


def _connection_lines(host: Host) -> Iterator[str]:
    for fact, spellings in FACTS.items():
        name = next((name for name in spellings if name in host.variables), None)
        if name == "ansible_host" and not host.has_address:
            yield "address: none"
        elif name:
            yield f"{fact}: {shown_value(fact, host.variables[name])}, from {host.origins[name]}"
        elif fact in _ALWAYS_SHOWN:
            yield f"{fact}: not set by this inventory"


def _route(host: Host) -> str:
    if "tf_tunnel" in host.variables:
        return f"through {host.origins['tf_tunnel']}"
    if isinstance(bastion := host.variables.get("tf_bastion"), Mapping) and "address" in bastion:
        return f"through the bastion {_describe_bastion(bastion)}, from the option bastion"
    return "direct"


def _describe_bastion(bastion: Mapping[str, Any]) -> str:
    words = [bastion.get("host"), f"at {bastion['address']}"]
    words += [f"({fact} {shown_value(fact, bastion[fact])})" for fact in ("user", "port", "key") if fact in bastion]
    return " ".join(filter(None, words))


def _unused_addresses(host: Host) -> Iterator[str]:
    kinds = {host.variables.get(f"tf_{kind}"): f" ({kind})" for kind in ADDRESS_KINDS}
    if others := sorted(set(host.addresses) - {to_text(in_clear(host.variables.get("ansible_host")))}):
        yield f"passed over: its other addresses, {listing(address + kinds.get(address, '') for address in others)}"
    if host.stale_addresses:
        yield f"passed over: {listing(sorted(host.stale_addresses))}, which it no longer has"
