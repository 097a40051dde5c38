# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The arguments of a `connection` block that Ansible has no variables for, as options of ssh."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping
from typing import Any

from .._common.errors import HandoffError
from .._common.network import clean_address
from .arguments import flags, path_options
from .bastion import Bastion, proxy_option
from .host_keys import trust_only

Store = Callable[[str], str]
"""Puts text in a private file, and gives its path."""

Pin = Callable[[str, str], list[str]]
"""Gives the options that check the key of the machine at an address and a port."""


def ssh_arguments(connection: Mapping[str, Any], store: Store, pin: Pin) -> str:
    """Return the options, quoted for a shell. Keys and certificates are paths, and an empty value is not given."""
    given = {name: str(value) for name, value in connection.items() if value not in (None, "")}
    forwards = given.get("agent", "").lower() in ("true", "1")
    # Without LogLevel, the notice of a new pin would be in the first step's stderr.
    options = [f"ForwardAgent={'yes' if forwards else 'no'}", *_agent_options(given), "LogLevel=ERROR"]
    host_key = given.get("host_key")
    options += trust_only(host_key, store) if host_key else pin(given.get("host", ""), given.get("port", "22"))
    options += path_options(IdentityFile=given.get("agent_identity"), CertificateFile=given.get("certificate"))
    if "bastion_host" in given:
        # A shared connection is found by address, which machines behind two bastions may have in common.
        options += [proxy_option(_bastion(given, store, pin)), "ControlPath=none"]
    return shlex.join(flags(options))


def _agent_options(given: Mapping[str, str]) -> list[str]:
    return ["IdentityAgent=none"] if given.get("agent", "").lower() in ("false", "0") else []


def _bastion(given: Mapping[str, str], store: Store, pin: Pin) -> Bastion:
    def inherited(name: str) -> str | None:
        return given.get(f"bastion_{name}") or given.get(name)

    if not (address := clean_address(given["bastion_host"])):
        raise HandoffError("bastion_host is not an address or a host name.")
    key, password, host_key = inherited("private_key"), inherited("password"), given.get("bastion_host_key")
    port = inherited("port") or "22"
    options = [*_agent_options(given), "LogLevel=ERROR"]
    options += trust_only(host_key, store) if host_key else pin(address, port)
    options += path_options(IdentityFile=key, CertificateFile=inherited("certificate"))
    return Bastion(
        address=address,
        user=inherited("user") or "root",
        port=port,
        options=options,
        password_file=store(password) if password and not key else None,
    )
