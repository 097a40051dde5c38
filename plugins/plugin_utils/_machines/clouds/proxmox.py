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
from ..network_config import static_addresses
from ..table import Derived, Elsewhere, Join, LoginTable, Paths, Table, TrafficTable, values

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


def _custom(kind: str) -> Derived:
    """Describe one file of a text such as `user=local:snippets/a.yml,network=local:snippets/b.yml`."""
    return Derived("cicustom", lambda text: next(iter(re.findall(f"(?:^|,) *{kind}=([^,]+)", str(text))), ""))


def _snippet(file_id: str | Derived, gives: str, node: Paths) -> list[Elsewhere]:
    """Describe a file on the machine's node, or else on a storage other than `local`, which the nodes may share."""
    shared = Derived(
        "", lambda own: next((one for one in values(own, file_id) if not str(one).startswith("local:")), None)
    )
    return [Elsewhere(_FILE, {"id": file_id}, gives, same={"node_name": node}), Elsewhere(_FILE, {"id": shared}, gives)]


def _network_snippet(file_id: str | Derived, node: Paths) -> tuple[Join, ...]:
    """Describe the network configuration that a snippet holds, or that Terraform writes to its `source_file`."""
    written = Table(private_ip=Derived("content", static_addresses))
    snippet = Table(
        private_ip=Derived("source_raw[].data", static_addresses),
        joins=tuple(
            Join(kind, {"filename": "source_file[].path"}, written) for kind in ("local_file", "local_sensitive_file")
        ),
    )
    return tuple(Join(_FILE, place.on, snippet, same=place.same) for place in _snippet(file_id, "", node))


_FILE = "proxmox_virtual_environment_file"
_USER_DATA_ID = "initialization[].user_data_file_id"
_CUSTOM_USER_DATA = _custom("user")
_CLOUD_INIT_DISK: dict[str, Paths] = {"id": ["disks[].*[].*[].cdrom[].iso", "disk[].iso", "iso"]}
_PASSWORD = "initialization[].user_account[].password"
_KEYS = "initialization[].user_account[].keys[]"
_LOGIN = LoginTable(
    keys=_KEYS,
    user_data=_snippet(_USER_DATA_ID, "source_raw[].data", "node_name"),
    user_data_files=_snippet(_USER_DATA_ID, "source_file[].path", "node_name"),
    ssh_password=_PASSWORD,
    image=["disk[].file_id", "disk[].import_from"],
    image_users=CLOUD_IMAGE_USERS,
    windows=Derived("operating_system[].type", _is_windows),
    password=_PASSWORD,
)
_VM = Table(
    private_ip=Derived("", _vm_addresses),
    tags="tags",
    zone="node_name",
    user="initialization[0].user_account[0].username",
    skip_if=_TEMPLATE,
    asks_guest=True,
    login=_LOGIN,
    joins=_network_snippet("initialization[].network_data_file_id", "node_name"),
)
_CONTAINER_LOGIN = LoginTable(keys="ssh_public_keys", ssh_password="password", usual_user="root")

TABLES = {
    # These two types record no address and no login. They are hosts all the same, which an `ansible_host` can complete.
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
        login=LoginTable(keys=_KEYS, ssh_password=_PASSWORD, usual_user="root"),
        asks_guest=True,
    ),
    "proxmox_lxc": Table(
        name="hostname",
        private_ip="network[].ip",
        ipv6="network[].ip6",
        set_at_creation="network[].hwaddr",
        login=_CONTAINER_LOGIN,
        tags="tags",
        zone=["current_node", "target_node"],
        skip_if=_TEMPLATE,
    ),
    "proxmox_lxc_guest": Table(
        private_ip=["network[].ipv4_address", *(f"networks[0].net{slot}[0].ipv4[0].address" for slot in range(16))],
        ipv6=["network[].ipv6_address", *(f"networks[0].net{slot}[0].ipv6[0].address" for slot in range(16))],
        tags="tags",
        zone="target_node",
        login=_CONTAINER_LOGIN,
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
            keys=["sshkeys", "ssh_private_key"],
            user_data=[
                Elsewhere("proxmox_cloud_init_disk", _CLOUD_INIT_DISK, "user_data"),
                *_snippet(_CUSTOM_USER_DATA, "source_raw[].data", "target_node"),
            ],
            user_data_files=_snippet(_CUSTOM_USER_DATA, "source_file[].path", "target_node"),
            ssh_password="cipassword",
            windows=Derived("qemu_os", _is_windows),
            password="cipassword",
        ),
        joins=(
            Join(
                "proxmox_cloud_init_disk",
                _CLOUD_INIT_DISK,
                Table(private_ip=Derived("network_config", static_addresses)),
            ),
            *_network_snippet(_custom("network"), "target_node"),
        ),
        forwarded=("ssh_host", "ssh_port"),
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
