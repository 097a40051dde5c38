# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Proxmox VE, through the providers of bpg and of Telmate. Neither tells public from private."""

from __future__ import annotations

import re
from itertools import zip_longest
from typing import Any

from ..._common.text import to_text
from ..facts import addresses_at, clean_addresses
from ..guest import Interface, real_addresses, reported
from ..images import CLOUD_IMAGE_USERS
from ..table import Derived, Elsewhere, LoginTable, Paths, Table, TrafficTable, values

_TEMPLATE = "[template=true]"
_STATIC: Paths = ["initialization[0].ip_config[].ipv4[0].address", "initialization[0].ip_config[].ipv6[0].address"]


def _vm_addresses(attributes: dict[str, Any]) -> list[str]:
    """Read what the guest agent reports, which is four lists with one element for each interface."""
    devices = {to_text(mac).lower() for mac in values(attributes, "network_device[].mac_address")}
    columns = ("network_interface_names", "mac_addresses", "ipv4_addresses", "ipv6_addresses")
    lists = [column if isinstance(column := attributes.get(name), list) else [] for name in columns]
    interfaces = [
        Interface(to_text(name), clean_addresses([ipv4, ipv6]), to_text(mac).lower() in devices)
        for name, mac, ipv4, ipv6 in zip_longest(*lists)
    ]
    return real_addresses(interfaces, addresses_at(attributes, _STATIC))


def _container_addresses(attributes: dict[str, Any]) -> list[str]:
    """Read two maps from the name of an interface to its first address."""
    devices = values(attributes, "network_interface[].name")
    interfaces = [
        Interface(name, clean_addresses([address]), name in devices)
        for by_name in values(attributes, ["ipv4", "ipv6"])
        if isinstance(by_name, dict)
        for name, address in by_name.items()
    ]
    return real_addresses(interfaces, addresses_at(attributes, _STATIC))


def _cloud_init_addresses(setting: object) -> list[str]:
    """Read a text such as `gw=192.0.2.1,ip=192.0.2.7/24`."""
    return re.findall("(?:^|,) *ip6?=([^,]+)", str(setting))


def _is_windows(system: object) -> bool:
    """Read Proxmox's name for a kind of system, such as `l26`, `w2k8` or `win11`."""
    return str(system).startswith("w")


_KEYS = "initialization[].user_account[].keys[]"
_LOGIN = LoginTable(
    keys=_KEYS,
    user_data=Elsewhere(
        "proxmox_virtual_environment_file",
        {"id": "initialization[].user_data_file_id"},
        "source_raw[].data",
        same={"node_name": "node_name"},
    ),
    image=["disk[].file_id", "disk[].import_from"],
    image_users=CLOUD_IMAGE_USERS,
    windows=Derived("operating_system[].type", _is_windows),
    password="initialization[].user_account[].password",
)
_VM = Table(
    private_ip=Derived("", _vm_addresses),
    tags="tags",
    zone="node_name",
    user="initialization[0].user_account[0].username",
    skip_if=_TEMPLATE,
    asks_guest=True,
    login=_LOGIN,
)

TABLES = {
    # A cloned machine records no address today. It is a host all the same, which an `ansible_host` can complete.
    "proxmox_cloned_vm": _VM,
    "proxmox_virtual_environment_cloned_vm": _VM,
    "proxmox_virtual_environment_vm": _VM,
    "proxmox_virtual_environment_container": Table(
        name="initialization[0].hostname",
        private_ip=Derived("", _container_addresses),
        tags="tags",
        zone="node_name",
        skip_if=_TEMPLATE,
        secrets=("environment_variables",),
        set_at_creation="network_interface[].mac_address",
        login=LoginTable(keys=_KEYS, usual_user="root"),
        asks_guest=True,
    ),
    "proxmox_lxc": Table(
        name="hostname",
        private_ip="network[].ip",
        ipv6="network[].ip6",
        set_at_creation="network[].hwaddr",
        login=LoginTable(keys="ssh_public_keys", usual_user="root"),
        tags="tags",
        zone=["current_node", "target_node"],
        skip_if=_TEMPLATE,
    ),
    "proxmox_lxc_guest": Table(
        private_ip=["network[].ipv4_address", *(f"networks[0].net{slot}[0].ipv4[0].address" for slot in range(16))],
        ipv6=["network[].ipv6_address", *(f"networks[0].net{slot}[0].ipv6[0].address" for slot in range(16))],
        tags="tags",
        zone="target_node",
        login=LoginTable(keys="ssh_public_keys", usual_user="root"),
    ),
    "proxmox_vm_qemu": Table(
        private_ip=reported(
            ["default_ipv4_address", "default_ipv6_address", "ssh_host"],
            configured=[Derived(f"ipconfig{slot}", _cloud_init_addresses) for slot in range(16)],
        ),
        tags="tags",
        zone=["current_node", "target_node"],
        user=["ciuser", "ssh_user"],
        login=LoginTable(
            keys=["sshkeys", "ssh_private_key"], windows=Derived("qemu_os", _is_windows), password="cipassword"
        ),
        asks_guest=True,
    ),
}

_STATIC_CLAIMS = ("initialization[].ip_config[].ipv4[].address", "initialization[].ip_config[].ipv6[].address")
TRAFFIC = TrafficTable(
    claims={
        "proxmox_cloned_vm": ["id", "network[].mac_address"],
        "proxmox_virtual_environment_cloned_vm": ["id", "network[].mac_address"],
        "proxmox_virtual_environment_vm": [
            "vm_id",
            "network_device[].mac_address",
            "disk[].path_in_datastore",
            *_STATIC_CLAIMS,
        ],
        "proxmox_virtual_environment_container": ["vm_id", "network_interface[].mac_address", *_STATIC_CLAIMS],
        "proxmox_lxc": ["vmid", "network[].hwaddr", "network[].ip", "network[].ip6"],
        "proxmox_lxc_guest": [
            "guest_id",
            "network[].mac",
            "network[].ipv4_address",
            "network[].ipv6_address",
            "networks[].*[].mac",
            "networks[].*[].*[].address",
        ],
        # Older versions of the provider take over a machine of the same name.
        "proxmox_vm_qemu": [
            "name",
            "vmid",
            "network[].macaddr",
            *(
                Derived(f"ipconfig{slot}", lambda text: clean_addresses(_cloud_init_addresses(text)))
                for slot in range(16)
            ),
        ],
    },
)
