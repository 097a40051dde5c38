# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `bastion`, `tunnel` and `host_keys` options: which host takes which route, and trusts which key."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._common.errors import HandoffError, listing, suggest
from .._common.log import Log
from .._common.network import clean_address
from .._common.text import to_text
from .._ssh.arguments import flags
from .._ssh.bastion import PROXY_TEMPLATE
from .._ssh.host_keys import PINS_FILE, digest, pin_name, pin_on_first_use, pin_recorded
from .controller import Controller
from .hidden import with_arguments
from .model import Host, OwnTemplate
from .options import InventoryOptions

if TYPE_CHECKING:
    from .tunnels import Tunnels

# The fields of `tf_bastion.usual`, and the options of Ansible's ssh connection that they come from.
_USUAL_SETTINGS = {
    "args": "ssh_common_args",
    "user": "remote_user",
    "key": "private_key_file",
    "checks": "host_key_checking",
}
# The fields of `tf_bastion`, and the variables of the bastion's own host that they come from.
_HOP_VARIABLES = {
    "user": "ansible_user",
    "port": "ansible_port",
    "key": "ansible_ssh_private_key_file",
    "args": "ansible_ssh_common_args",
    "checks": "ansible_host_key_checking",
}


def set_routes(
    hosts: list[Host],
    every: list[Host],
    options: InventoryOptions,
    tunnels: Tunnels | None,
    base: Path,
    controller: Controller,
) -> None:
    """Give the hosts their arguments for ssh. `every` also has those that were left out, as the bastion may be."""
    settings = {field: controller.ssh_setting(option) for field, option in _USUAL_SETTINGS.items()}
    usual = {field: "" if value is None else value for field, value in settings.items()}
    if options.host_keys == "per_machine":
        _pin_keys(every, controller.home() / PINS_FILE, usual["args"], controller.log)
    if tunnels:
        for host in tunnels.route(every if options.bastion else hosts, usual["args"], controller.log):
            host.assign({"ansible_control_path": _control_path(host)}, "tunnel")
    if options.bastion:
        _route_through(options.bastion["host"], _bastion_login(options.bastion, base), hosts, every, usual)
        if tunnels and hosts and not any("tf_bastion" in host.variables for host in hosts):
            controller.log.warning("No host takes the bastion, since the tunnel comes first. Remove one of the two.")


def _pin_keys(hosts: list[Host], pins: Path, usual_arguments: str, log: Log) -> None:
    if not os.access(pins if pins.exists() else pins.parent, os.W_OK):
        log.warning(f"ssh cannot write {pins}, so it will not remember the keys of new machines. Set ANSIBLE_HOME.")
    from .learned_keys import recall_keys

    for host in hosts:
        if "tf_id" in host.variables and not host.host_keys:
            host.pin_name = pin_name(host.resource.type, str(host.variables["tf_id"]))
    recall_keys([host for host in hosts if host.pin_name], log)
    for host in hosts:
        if "tf_id" in host.variables:
            first_use = pin_on_first_use(pins, host.resource.type, str(host.variables["tf_id"]), host.learned_keys)
            ours = shlex.join(flags(pin_recorded(host.host_keys) if host.host_keys else first_use))
            written = {name: value for name, value in host.variables.items() if name not in host.inferred}
            theirs = written.get("ansible_ssh_common_args", usual_arguments)
            host.assign(
                {
                    "ansible_ssh_common_args": with_arguments(ours, theirs),
                    "ansible_host_key_checking": True,
                    "ansible_control_path": _control_path(host),
                },
                "host_keys",
            )


def _control_path(*way: Host) -> str:
    """Return where ssh keeps the shared connection along these hosts, so that a replacement of any gets a new one.

    Ansible's default is one connection for each address, even if that is now another machine's.
    """
    identity = [
        (host.source.origin, host.variables.get("tf_id", host.name), host.variables["ansible_host"]) for host in way
    ]
    return f"%(directory)s/{digest(repr(identity), 12)}-%%p-%%r"


def _bastion_login(option: Mapping[str, Any], base: Path) -> dict[str, str]:
    login = {field: to_text(option[field]) for field in ("user", "port", "key") if option[field] is not None}
    if "\n" in login.get("key", ""):
        raise HandoffError("bastion.key must be the path of a private key, not the key itself.")
    if "key" in login:
        login["key"] = str(base / Path(login["key"]).expanduser())
    return login


def _route_through(
    name: str, login: dict[str, str], hosts: list[Host], every: list[Host], usual: dict[str, Any]
) -> None:
    hops = [host for host in every if name == host.name] or [
        host for host in every if name == host.wanted or name in host.groups
    ]
    listed, direct = set(hosts), set(hops)
    # The last one of each state stays, which is one with an address if there is any.
    hop_of_state = {hop.source: hop for hop in sorted(hops, key=lambda hop: (hop.has_address, hop.name))}
    for host in hosts:
        if host in direct or not host.has_address or "tf_tunnel" in host.variables:
            continue
        if host.variables["ansible_host"] in host.public_addresses:
            host.notes.append(f"passed over: the bastion {name}, since its address is public")
            continue
        route = {"usual": usual, "target_args": host.variables.get("ansible_ssh_common_args", usual["args"])}
        choices: list[Host] = []
        if hops:
            choices = [hop_of_state[host.source]] if host.source in hop_of_state else list(hop_of_state.values())
            if len(choices) > 1:
                raise HandoffError(
                    f"bastion {name!r} could mean {listing(hop.name for hop in choices)} for {host.name}, whose "
                    "state has none. Name one of them."
                )
            route |= _hop_fields(choices[0], usual, listed=choices[0] in listed)
        else:
            route["address"] = _bastion_address(name, every)
        host.assign(
            {
                "tf_bastion": route | login,
                "ansible_control_path": _control_path(*choices, host),
                "ansible_ssh_common_args": OwnTemplate(PROXY_TEMPLATE),
            },
            "bastion",
        )


def _bastion_address(name: str, every: list[Host]) -> str:
    address = clean_address(name)
    if address and (address == "localhost" or "." in address or address.count(":") > 1):
        return address
    known = {other for host in every for other in (host.name, *host.groups)}
    raise HandoffError(f"bastion {name!r} is no host, group or address. {suggest(name, known)}")


def _hop_fields(hop: Host, usual: dict[str, Any], *, listed: bool) -> dict[str, Any]:
    """Describe a bastion that is one of our hosts. One that is left out has no `hostvars`, so its login is copied."""
    if not hop.has_address:
        raise HandoffError(f"The bastion {hop.name} has no address. Start it, or give an address as bastion.")
    own = {field: hop.variables[name] for field, name in _HOP_VARIABLES.items() if name in hop.variables}
    # `login: auto` uses the second spelling, and its key loses to that of the command line or ansible.cfg.
    if "ansible_private_key_file" in hop.variables and not (
        "ansible_private_key_file" in hop.inferred and usual["key"]
    ):
        own.setdefault("key", hop.variables["ansible_private_key_file"])
    return {"address": hop.variables["ansible_host"], **({"host": hop.name} if listed else own)}
