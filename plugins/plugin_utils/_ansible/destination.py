# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Making sure that a host's connection leads to its new machine, while the old one would answer too."""

from __future__ import annotations

from .._common.errors import HandoffError
from .._common.markers import fingerprint
from .._common.network import NO_ADDRESS
from .._deploy.roster import Roster
from .._inventory.records import inventory_records
from . import compat


def destination(connection: compat.TaskConnection) -> str:
    """Return a digest of where a connection leads. It is empty for one that does not go by an address."""
    if connection.transport not in ("ssh", "paramiko", "winrm", "psrp") or connection.address == NO_ADDRESS:
        return ""
    arguments = connection.ssh_command() if connection.transport == "ssh" else []
    proxies = [argument for argument in arguments if "proxycommand" in argument.lower()]
    return fingerprint([connection.address, connection.port, proxies])


def refuse_old_destination(
    playbook: compat.RunningPlaybook, roster: Roster, name: str, connection: compat.TaskConnection
) -> None:
    """Raise if the role `launch` has just made a host's machine, and the connection is as it was before that."""
    arrival, batch = (playbook.registered(name, one) or {} for one in ("_handoff_arrival", "handoff_batch"))
    if arrival.get("role") != "launch" or name not in batch.get("replaced", ()) or not arrival.get("destination"):
        return
    lives = [life for host in roster.hosts(inventory_records()) if host.name == name for life in host.lives]
    if any(life.is_beside_old for life in lives) and arrival["destination"] == destination(connection):
        raise HandoffError(
            f"{name} is still reached at {connection.address}, which leads to the old machine, so the new one would "
            "get no role and no check. Let its `ansible_host` be the machine's own address, or use the role replace."
        )
