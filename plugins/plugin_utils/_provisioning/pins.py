# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which host key a step expects.

A `connection` block gives only an address, and addresses are used again. So the key is pinned to the machine that has
the address now, under the same name as with the inventory's `host_keys: per_machine`.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from .._common.errors import HandoffError
from .._inventory.model import Host
from .._inventory.records import InventoryRecord
from .._ssh.host_keys import pin_on_first_use, pin_recorded


class Pins:
    """The pins for the steps of one instance."""

    def __init__(self, file: Path, records: Sequence[InventoryRecord], instance_id: str) -> None:
        self._file, self._instance_id = file, instance_id
        self._machines = [host for one in records for host in one.hosts or () if "tf_id" in host.variables]
        self._own = next((host for host in self._machines if host.variables["tf_id"] == instance_id), None)

    def options(self, address: str, port: str) -> list[str]:
        """Return the options of ssh that check the key of whatever answers at this address."""
        there = [host for host in self._machines if address in host.addresses and address not in host.shared_addresses]
        there = [host for host in there if _port(host) == port] or there
        host = self._own if self._own in there else there[0] if len({one.machine for one in there}) == 1 else None
        if host and _port(host) == port:
            if host.host_keys:
                return pin_recorded(host.host_keys)
            return self._on_first_use(host.resource.type, self._identity(host), host.learned_keys)
        if host and self._own in (host, None):
            return self._on_first_use(host.resource.type, f"{self._identity(host)} {port}")
        # The address is no known machine's, or a port that another forwards. So the pin lasts as long as the instance.
        instance = self._identity(self._own) if self._own else self._instance_id
        return self._on_first_use("connection", f"{instance} {address} {port}")

    def _identity(self, host: Host) -> str:
        return " ".join([str(host.variables["tf_id"]), *host.signs_of_replacement])

    def _on_first_use(self, kind: str, identity: str, learned: Sequence[str] = ()) -> list[str]:
        if not os.access(self._file if self._file.exists() else self._file.parent, os.W_OK):
            raise HandoffError(f"ssh cannot write {self._file}, where it pins host keys. Set ANSIBLE_HOME.")
        return pin_on_first_use(self._file, kind, identity, learned)


def _port(host: Host) -> str:
    return str(host.variables.get("ansible_port", 22))
