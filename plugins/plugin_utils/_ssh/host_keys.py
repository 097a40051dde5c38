# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which host keys ssh trusts."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from .arguments import path_options

PINS_FILE = "handoff_known_hosts.v1"
"""Version 1 is OpenSSH's own format, with the machine's type and id in place of the host name."""


def pin_name(machine_type: str, machine_id: str) -> str:
    """Return what stands for a machine in the file of pins."""
    # ssh ignores case and gives commas a meaning, so an id that is not plain is hashed.
    identity = machine_id if re.fullmatch(r"[a-z0-9._-]{0,64}", machine_id) else digest(machine_id, 32)
    return f"{machine_type}.{identity}"


def pin_on_first_use(pins: Path, machine_type: str, machine_id: str, learned: Sequence[str] = ()) -> list[str]:
    """Return the options that trust a machine's key on first use, and keep it under the machine's id.

    With keys that were `learned` elsewhere, that first use has been.
    """
    return [
        f"HostKeyAlias={pin_name(machine_type, machine_id)}",
        *([_keys_from_command(learned)] if learned else []),
        *path_options(UserKnownHostsFile=str(pins)),
        "StrictHostKeyChecking=accept-new",
        "CheckHostIP=no",
    ]


def pin_recorded(keys: list[str]) -> list[str]:
    """Return the options that trust only these keys, each of which is a type and its Base64.

    A command gives them to ssh, which takes OpenSSH 8.5, so that no file has to outlive the listing of the inventory.
    """
    return [
        _keys_from_command(keys),
        "UserKnownHostsFile=/dev/null",
        "GlobalKnownHostsFile=/dev/null",
        "StrictHostKeyChecking=yes",
        "UpdateHostKeys=no",
    ]


def _keys_from_command(keys: Sequence[str]) -> str:
    return f'KnownHostsCommand=/usr/bin/env printf "* %%s %%s\\n" {" ".join(keys)}'


def trust_only(host_key: str, store: Callable[[str], str]) -> list[str]:
    """Return the options that check a host only against this key or authority, as Terraform does.

    `store` puts text in a private file, and returns its path.
    """
    known_hosts = store(f"* {host_key.strip()}\n@cert-authority * {host_key.strip()}")
    only = path_options(UserKnownHostsFile=known_hosts)
    return [*only, "GlobalKnownHostsFile=/dev/null", "StrictHostKeyChecking=yes"]


def digest(text: str, length: int) -> str:
    """Return a short name for any text, which ssh takes as it is."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:length]
