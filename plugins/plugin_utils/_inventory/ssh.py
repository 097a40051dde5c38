# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `bastion` and `host_keys` options, as arguments for ssh."""

from __future__ import annotations

import hashlib
import os
import shlex
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins.loader import connection_loader

from .._common.errors import HandoffError, listing, suggest
from .._common.log import Log
from .._common.network import clean_address
from .model import Host
from .options import Options, fields, text

KNOWN_HOSTS = "handoff_known_hosts.v1"
"""Version 1 is OpenSSH's own format, with `_alias` in place of the host name."""

_LOGIN = {"user": "ansible_user", "port": "ansible_port", "key": "ansible_ssh_private_key_file"}

# Logins often come from group_vars, which only a template can see. The command is quoted for the shell that ssh starts,
# then for ssh's % tokens, then for Ansible's splitting of the arguments.
_JUMP = (
    "{% set usual = tf_bastion.usual %}"
    "{% set hop = hostvars[tf_bastion.host] if 'host' in tf_bastion else {} %}"
    "{% set user = tf_bastion.user | default(hop.ansible_user) | default(ansible_user) | default(usual.user) %}"
    "{% set port = tf_bastion.port | default(hop.ansible_port) | default('') %}"
    "{% set key = tf_bastion.key | default(hop.ansible_ssh_private_key_file) | default(hop.ansible_private_key_file)"
    " | default(ansible_ssh_private_key_file) | default(ansible_private_key_file) | default(usual.key) %}"
    "{% set checks = hop.ansible_host_key_checking | default(tf_bastion.checks) | default(usual.checks) | bool %}"
    "{% set words = (['-l', user] if user else []) + (['-p', port] if port else []) + (['-i', key] if key else [])"
    " + ([] if checks else ['-o', 'StrictHostKeyChecking=no']) + ['--', tf_bastion.address] %}"
    "{% set args = hop.ansible_ssh_common_args | default(tf_bastion.args) | default(usual.args) %}"
    "{% set rest = args ~ ' ' ~ words | map('quote') | join(' ') %}"
    "-o {{ ('ProxyCommand=ssh -W \"[%h]:%p\" ' ~ rest | replace('%', '%%')) | quote }}"
    " {{ tf_bastion.target_args }}"
)


def connect(hosts: list[Host], every: list[Host], options: Options, base: Path, log: Log) -> None:
    """`every` has the hosts that were left out too, since one of them may be the bastion."""
    usual = _usual_settings()
    if options.host_keys == "per_machine":
        _pin_keys(every, usual["args"], log)
    if options.bastion:
        _route(hosts, every, _read_bastion(options.bastion, base), usual)


def _usual_settings() -> dict[str, Any]:
    """What the command line, the environment and ansible.cfg say about ssh."""
    connection_loader.get("ssh", class_only=True)
    options = {
        "args": "ssh_common_args",
        "user": "remote_user",
        "key": "private_key_file",
        "checks": "host_key_checking",
    }
    return {
        name: "" if value is None else value
        for name, option in options.items()
        for value in [constants.config.get_config_value(option, plugin_type="connection", plugin_name="ssh")]
    }


def _pin_keys(hosts: list[Host], configured: str, log: Log) -> None:
    path = Path(constants.config.get_config_value("ANSIBLE_HOME")) / KNOWN_HOSTS
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        log.warning(f"ssh cannot write {path}, so it will not remember the keys of new machines. Set ANSIBLE_HOME.")
    file = str(path).replace("%", "%%")
    for host in hosts:
        if "tf_id" in host.variables:
            settings = (
                f"HostKeyAlias={_alias(host)}",
                f'UserKnownHostsFile="{file}"',
                "StrictHostKeyChecking=accept-new",
            )
            ours = shlex.join(word for setting in (*settings, "CheckHostIP=no") for word in ("-o", setting))
            theirs = host.variables.get("ansible_ssh_common_args", configured)
            host.variables |= {
                "ansible_ssh_common_args": f"{ours} {theirs}".strip(),
                "ansible_host_key_checking": True,
                "ansible_control_path": _control_path(host),
            }


def _alias(host: Host) -> str:
    """ssh ignores case and gives commas a meaning, so an id that is not plain is hashed."""
    identity = str(host.variables["tf_id"])
    is_plain = len(identity) <= 64 and set(identity) <= set("abcdefghijklmnopqrstuvwxyz0123456789-._")
    return f"{host.resource.type}.{identity if is_plain else _digest(identity, 32)}"


def _control_path(host: Host) -> str:
    """Ansible shares one connection among hosts with the same address, even if they are different machines."""
    identity = (host.source.origin, host.variables.get("tf_id", host.name), host.variables["ansible_host"])
    return f"%(directory)s/{_digest(repr(identity), 12)}-%%p-%%r"


def _digest(value: str, length: int) -> str:
    return hashlib.sha256(value.encode(errors="surrogatepass")).hexdigest()[:length]


def _read_bastion(option: object, base: Path) -> dict[str, str]:
    given = fields(option if isinstance(option, dict) else {"host": option}, "bastion", ("host", *_LOGIN), ["host"])
    bastion = {name: text(value, f"bastion.{name}") for name, value in given.items()}
    if "\n" in bastion.get("key", ""):
        raise HandoffError("bastion.key must be the path of a private key, not the key itself.")
    if not bastion.get("port", "22").isdecimal():
        raise HandoffError("bastion.port must be a number.")
    return bastion | ({"key": str(base / Path(bastion["key"]).expanduser())} if "key" in bastion else {})


def _route(hosts: list[Host], every: list[Host], bastion: dict[str, str], usual: dict[str, Any]) -> None:
    name = bastion.pop("host")
    hops = [host for host in every if name == host.name] or [
        host for host in every if name == host.wanted or name in host.groups
    ]
    listed, direct = set(hosts), set(hops)
    nearest = {hop.source: hop for hop in sorted(hops, key=lambda hop: (bool(hop.addressed_by), hop.name))}
    for host in hosts:
        if host in direct or not host.addressed_by or host.variables["ansible_host"] in host.public_addresses:
            continue
        route = {"usual": usual, "target_args": host.variables.pop("ansible_ssh_common_args", usual["args"])}
        if not hops:
            route["address"] = _address(name, every)
        elif hop := nearest.get(host.source) or (len(nearest) == 1 and next(iter(nearest.values()))):
            route |= _through(hop, listed=hop in listed)
        else:
            raise HandoffError(
                f"bastion {name!r} could mean {listing(hop.name for hop in nearest.values())} for {host.name}, whose "
                "state has none. Name one of them."
            )
        host.variables |= {"tf_bastion": route | bastion, "ansible_control_path": _control_path(host)}
        host.templates["ansible_ssh_common_args"] = _JUMP


def _address(name: str, every: list[Host]) -> str:
    address = clean_address(name)
    if address and (address == "localhost" or "." in address or address.count(":") > 1):
        return address
    known = {other for host in every for other in (host.name, *host.groups)}
    raise HandoffError(f"bastion {name!r} is no host, group or address. {suggest(name, known)}")


def _through(hop: Host, *, listed: bool) -> dict[str, Any]:
    if not hop.addressed_by:
        raise HandoffError(f"The bastion {hop.name} has no address. Start it, or give an address as bastion.")
    names = _LOGIN | {"args": "ansible_ssh_common_args", "checks": "ansible_host_key_checking"}
    own = {field: hop.variables[name] for field, name in names.items() if name in hop.variables}
    return {"address": hop.variables["ansible_host"], **({"host": hop.name} if listed else own)}
