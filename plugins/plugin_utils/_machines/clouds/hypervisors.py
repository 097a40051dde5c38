# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Hypervisors and container hosts. They do not tell public from private."""

from __future__ import annotations

import re

from ..table import Derived, Join, Table, qualified_name


def _guest(path: str) -> Derived:
    """Addresses as the guest reports them, loopback among them."""
    return Derived(path, lambda address: None if re.match(r"127\.|::1(/|$)", str(address)) else address)


def _user_keys(config: object) -> dict[str, object]:
    """LXD leaves the keys under `user.` to the user, except those that cloud-init reads."""
    matches = (
        (re.fullmatch(r"user\.(?!(?:user|vendor|meta)-data$|network-config$)(.+)", key), value)
        for key, value in (config.items() if isinstance(config, dict) else ())
    )
    return {match[1]: value for match, value in matches if match}


_TEMPLATE = "[template=true]"

_VSPHERE_TAG = Table(
    tags=Derived("name", lambda name: [name]),
    joins=(Join("vsphere_tag_category", on={"id": "category_id"}, attributes={"category": "name"}),),
)
# A category may hold several of a machine's tags, so it cannot be a key of the tag map.
_WITH_CATEGORY = Derived("", lambda tag: tag.get("category") and f"{tag['category']}:{tag.get('name')}")

_LXD = Table(
    private_ip="ipv4_address",
    ipv6="ipv6_address",
    tags=Derived("config", _user_keys),
    zone=["location", "target", "remote"],
    secrets=("user.meta-data", "user.network-config", "file", "execs"),
)

TABLES = {
    "docker_container": Table(
        private_ip=["network_data[].ip_address", "ip_address"],
        ipv6="network_data[].global_ipv6_address",
        private_dns=qualified_name("", host="hostname", domain="domainname"),
        tags="labels",
        user="user",
        secrets=("env", "upload"),
    ),
    "incus_instance": _LXD,
    "libvirt_domain": Table(
        id=["uuid", "id"],
        private_ip=_guest("network_interface[].addresses[]"),
        private_dns="network_interface[].hostname",
        joins=(
            Join(
                "libvirt_domain_interface_addresses",
                on={"domain": ["uuid", "id", "name"]},
                gives=Table(private_ip=_guest("interfaces[].addrs[].addr")),
            ),
        ),
    ),
    "lxd_instance": _LXD,
    "nutanix_virtual_machine": Table(
        public_ip="nic_list_status[].floating_ip",
        private_ip=["nic_list_status[].ip_endpoint_list[].ip", "nic_list[].ip_endpoint_list[].ip"],
        tags="categories",
        zone="cluster_name",
        secrets=("guest_customization_sysprep", "guest_customization_sysprep_custom_key_values"),
    ),
    "proxmox_lxc": Table(
        name="hostname",
        private_ip="network[].ip",
        ipv6="network[].ip6",
        tags="tags",
        zone=["current_node", "target_node"],
    ),
    "proxmox_lxc_guest": Table(
        private_ip="network[].ipv4_address",
        ipv6="network[].ipv6_address",
        tags="tags",
        zone="target_node",
    ),
    "proxmox_virtual_environment_container": Table(
        name="initialization[0].hostname",
        private_ip=[_guest("ipv4[]"), "initialization[0].ip_config[].ipv4[0].address"],
        ipv6=[_guest("ipv6[]"), "initialization[0].ip_config[].ipv6[0].address"],
        tags="tags",
        zone="node_name",
        skip_if=_TEMPLATE,
    ),
    "proxmox_virtual_environment_vm": Table(
        private_ip=[_guest("ipv4_addresses[][]"), "initialization[0].ip_config[].ipv4[0].address"],
        ipv6=[_guest("ipv6_addresses[][]"), "initialization[0].ip_config[].ipv6[0].address"],
        tags="tags",
        zone="node_name",
        user="initialization[0].user_account[0].username",
        skip_if=_TEMPLATE,
    ),
    "proxmox_vm_qemu": Table(
        private_ip=[
            "default_ipv4_address",
            "ssh_host",
            Derived("ipconfig0", lambda text: re.findall("(?:^|,)ip6?=([^,]+)", str(text))),
        ],
        ipv6="default_ipv6_address",
        tags="tags",
        zone=["current_node", "target_node"],
        user=["ciuser", "ssh_user"],
    ),
    "vsphere_virtual_machine": Table(
        private_ip=[
            "default_ip_address",
            _guest("guest_ip_addresses[]"),
            "clone[0].customize[0].network_interface[].ipv4_address",
            "network_interface[0].ipv4_address",
        ],
        private_dns=qualified_name("clone[0].customize[0].linux_options[0]", host="host_name", domain="domain"),
        secrets=("extra_config", "vapp", "windows_sysprep_text"),
        joins=(Join("vsphere_tag", on={"id": "tags[]"}, gives=_VSPHERE_TAG, lists={"category_tags": _WITH_CATEGORY}),),
    ),
}
