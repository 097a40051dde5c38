# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The arguments of a `connection` block that Ansible has no variables for, as options of ssh."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping
from typing import Any

from .._common.errors import HandoffError
from .._common.network import clean_address

Store = Callable[[str], str]
"""Puts text in a private file, and gives its path."""


def ssh_arguments(connection: Mapping[str, Any], store: Store) -> str:
    """Keys and certificates are paths here. An empty value counts as not given."""
    given = {name: str(value) for name, value in connection.items() if value not in (None, "")}
    options = ["IdentityAgent=none" if given.get("agent", "").lower() in ("false", "0") else "ForwardAgent=yes"]
    options += _trust(given.get("host_key"), store)
    options += _paths(IdentityFile=given.get("agent_identity"), CertificateFile=given.get("certificate"))
    if "bastion_host" in given:
        # A shared connection is found by address, which machines behind two bastions may have in common.
        options += [f"ProxyCommand={_jump(given, store)}", "ControlPath=none"]
    return shlex.join(_flags(options))


def _jump(given: Mapping[str, str], store: Store) -> str:
    def inherited(name: str) -> str | None:
        return given.get(f"bastion_{name}") or given.get(name)

    if not (address := clean_address(given["bastion_host"])):
        raise HandoffError("bastion_host is not an address or a host name.")
    key, password, host_key = inherited("private_key"), inherited("password"), given.get("bastion_host_key")
    options = _trust(host_key, store) + ([] if host_key else ["StrictHostKeyChecking=no"])
    options += _paths(IdentityFile=key, CertificateFile=inherited("certificate"))
    program = ["sshpass", "-f", store(password), "ssh"] if password and not key else ["ssh"]
    words = [*program, *_flags(options), "-l", inherited("user") or "root", "-p", inherited("port") or "22"]
    return f"{shlex.join(words).replace('%', '%%')} -W '[%h]:%p' -- {address}"


def _trust(host_key: str | None, store: Store) -> list[str]:
    """Terraform checks a host's key only against the key, or the authority, that it is given."""
    if not host_key:
        return ["UserKnownHostsFile=/dev/null", "LogLevel=ERROR"]
    known_hosts = store(f"* {host_key.strip()}\n@cert-authority * {host_key.strip()}")
    return [*_paths(UserKnownHostsFile=known_hosts), "GlobalKnownHostsFile=/dev/null", "StrictHostKeyChecking=yes"]


def _paths(**paths: str | None) -> list[str]:
    return [f'{option}="{path.replace("%", "%%")}"' for option, path in paths.items() if path]


def _flags(options: list[str]) -> list[str]:
    return [word for option in options for word in ("-o", option)]
