# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Docker, LXD and Incus. They do not tell public from private."""

from __future__ import annotations

import re
from typing import Any

from ..facts import addresses_at
from ..guest import Interface, real_addresses, reported
from ..images import CLOUD_IMAGE_USERS
from ..network_config import static_addresses
from ..table import Derived, LoginTable, Paths, Table, TrafficTable, first_text, qualified_name, values


def _docker_login(user: object) -> str | None:
    """Return the name in Docker's `user[:group]`. A number is no login."""
    name = str(user).partition(":")[0]
    return None if name.isdecimal() else name


def _user_keys(config: object) -> dict[str, object]:
    """Return the keys under `user.`, which LXD leaves to the user, except those that cloud-init reads."""
    matches = (
        (re.fullmatch(r"user\.(?!(?:user|vendor|meta)-data$|network-config$)(.+)", key), value)
        for key, value in (config.items() if isinstance(config, dict) else ())
    )
    return {match[1]: value for match, value in matches if match}


def _lxd_addresses(attributes: dict[str, Any]) -> list[str]:
    """Return the addresses of the instance's devices. The provider's own choice may be that of any interface."""
    chosen: Paths = ["ipv4_address", "ipv6_address", "ip_address"]
    choices = addresses_at(attributes, chosen)
    if values(attributes, 'config["user.access_interface"]'):
        return choices
    interfaces = [
        Interface(first_text(record, "name"), addresses_at(record, ["ips[].address", "ip_addresses[].address"]))
        for record in values(attributes, "interfaces[]")
        if isinstance(record, dict)
    ]
    interfaces.sort(key=lambda interface: set(choices).isdisjoint(interface.addresses))
    if found := real_addresses(interfaces):
        return found
    rejected = {address for interface in interfaces for address in interface.addresses}
    return [address for address in addresses_at(attributes, reported(chosen)) if address not in rejected]


_LXD = Table(
    private_ip=[
        Derived("", _lxd_addresses),
        *(Derived(f'config["{prefix}.network-config"]', static_addresses) for prefix in ("cloud-init", "user")),
    ],
    tags=Derived("config", _user_keys),
    zone=["location", "target", "remote"],
    secrets=("user.meta-data", "user.network-config", "file", "exec", "execs"),
    asks_guest=True,
    login=LoginTable(
        user_data=['config["cloud-init.user-data"]', 'config["user.user-data"]'],
        image="image",
        image_users=CLOUD_IMAGE_USERS,
    ),
)

TABLES = {
    "docker_container": Table(
        private_ip=["network_data[].ip_address", "ip_address"],
        ipv6="network_data[].global_ipv6_address",
        private_dns=qualified_name("", host="hostname", domain="domainname"),
        tags="labels",
        user=Derived("user", _docker_login),
        secrets=("env", "upload", "container_logs"),
    ),
    "incus_instance": _LXD,
    "lxd_container": _LXD,
    "lxd_instance": _LXD,
}

_LXD_CLAIMS = ("name", 'device[].properties["ipv4.address"]', "device[].properties.hwaddr")
TRAFFIC = TrafficTable(
    balancers=("incus_network_lb", "lxd_network_lb"),
    dns=("incus_network_zone_record", "lxd_network_zone_record"),
    addresses=("incus_network_forward", "lxd_network_forward"),
    claims={
        "docker_container": [
            "name",
            "ports[].external",
            "networks_advanced[].ipv4_address",
            "networks_advanced[].ipv6_address",
        ],
        **dict.fromkeys(("incus_instance", "lxd_container", "lxd_instance"), _LXD_CLAIMS),
    },
)
