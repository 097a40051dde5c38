# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""libvirt, Nutanix, vSphere and Xen Orchestra. Only Nutanix tells public from private."""

from __future__ import annotations

from typing import Any

from ..facts import addresses_at
from ..guest import Interface, real_addresses, reported, unless_internal
from ..images import CLOUD_IMAGE_USERS
from ..network_config import static_addresses
from ..table import Derived, Elsewhere, Join, LoginTable, Paths, Table, TrafficTable, first_text, qualified_name, values


def _libvirt_addresses(attributes: dict[str, Any]) -> list[str]:
    """Read the data source's interfaces. A DHCP lease is under the host's name for the machine's device, `vnetN`."""
    records = [record for record in values(attributes, "interfaces[]") if isinstance(record, dict)]
    return real_addresses(
        Interface(name := first_text(record, "name"), addresses_at(record, "addrs[].addr"), name.startswith("vnet"))
        for record in records
    )


def _nutanix_interfaces(path: str) -> list[str | Derived]:
    """Return a path below each interface, in the form of provider 2.4.1 and in the earlier one."""
    return [f"nics[].nic_network_info[].virtual_ethernet_nic_network_info[].{path}", f"nics[].network_info[].{path}"]


_VSPHERE_TAG = Table(
    tags=Derived("name", lambda name: [name]),
    joins=(Join("vsphere_tag_category", on={"id": "category_id"}, attributes={"category": "name"}),),
)
_WITH_CATEGORY = Derived("", lambda tag: tag.get("category") and tag.get("name") and f"{tag['category']}:{tag['name']}")

_LIBVIRT_IMAGE = ["source", "base_volume_name", "create.content.url"]
_LIBVIRT_DISKS = ["devices.disks[].source.volume.volume", "devices.disks[].source.file.file"]
_LIBVIRT_VOLUMES: dict[str, Paths] = {"id": "disk[0].volume_id", "name": [*_LIBVIRT_DISKS], "path": [*_LIBVIRT_DISKS]}
_LIBVIRT_CLOUD_INIT: dict[str, Paths] = {"id": "cloudinit", "path": [*_LIBVIRT_DISKS]}
_LIBVIRT_UPLOADED: dict[str, Paths] = {"path": "create.content.url"}
"""From provider 0.9 the disk of cloud-init is uploaded as a volume."""
_LIBVIRT_STATIC = Table(private_ip=Derived("network_config", static_addresses))
_LIBVIRT_LOGIN = LoginTable(
    user_data=[
        Elsewhere("libvirt_cloudinit_disk", _LIBVIRT_CLOUD_INIT, "user_data"),
        Elsewhere(
            "libvirt_volume", _LIBVIRT_VOLUMES, Elsewhere("libvirt_cloudinit_disk", _LIBVIRT_UPLOADED, "user_data")
        ),
    ],
    image=Elsewhere(
        "libvirt_volume",
        _LIBVIRT_VOLUMES,
        [
            *_LIBVIRT_IMAGE,
            Elsewhere("libvirt_volume", {"id": "base_volume_id", "path": "backing_store.path"}, _LIBVIRT_IMAGE),
        ],
    ),
    image_users=CLOUD_IMAGE_USERS,
)
_VSPHERE_LOGIN = LoginTable(
    keys="vapp[].properties.public-keys",
    user_data=['extra_config["guestinfo.userdata"]', "vapp[].properties.user-data"],
    ssh_password="vapp[].properties.password",
    windows=Derived("guest_id", lambda guest: str(guest).startswith("win")),
    password="clone[].customize[].windows_options[].admin_password",
)

TABLES = {
    "libvirt_domain": Table(
        id=["uuid", "id"],
        private_ip=reported("network_interface[].addresses[]"),
        private_dns="network_interface[].hostname",
        login=_LIBVIRT_LOGIN,
        joins=(
            Join(
                "libvirt_domain_interface_addresses",
                on={"domain": ["uuid", "id", "name"]},
                gives=Table(private_ip=Derived("", _libvirt_addresses)),
            ),
            Join("libvirt_cloudinit_disk", _LIBVIRT_CLOUD_INIT, _LIBVIRT_STATIC),
            Join(
                "libvirt_volume",
                _LIBVIRT_VOLUMES,
                Table(joins=(Join("libvirt_cloudinit_disk", _LIBVIRT_UPLOADED, _LIBVIRT_STATIC),)),
            ),
        ),
        asks_guest=True,
    ),
    "nutanix_virtual_machine": Table(
        public_ip="nic_list_status[].floating_ip",
        private_ip=[
            "nic_list_status[0].ip_endpoint_list[type=ASSIGNED].ip",
            reported(["nic_list_status[].ip_endpoint_list[].ip", "nic_list[].ip_endpoint_list[].ip"]),
        ],
        tags="categories",
        zone="cluster_name",
        login=LoginTable(user_data="guest_customization_cloud_init_user_data", windows="guest_customization_sysprep[]"),
        asks_guest=True,
    ),
    "nutanix_virtual_machine_v2": Table(
        id=["ext_id", "id"],
        private_ip=[
            *_nutanix_interfaces("ipv4_config[].ip_address[].value"),
            reported(_nutanix_interfaces("ipv4_info[].learned_ip_addresses[].value")),
        ],
        secrets=("guest_customization",),
        login=LoginTable(
            user_data="guest_customization[].config[].cloud_init[].cloud_init_script[].user_data[].value",
            windows="guest_customization[].config[].sysprep[]",
        ),
        joins=(
            Join(
                "nutanix_floating_ip_v2",
                on={"association[].vm_nic_association[].vm_nic_reference": "nics[].ext_id"},
                gives=Table(public_ip="floating_ip[].ipv4[].value"),
            ),
            Join(
                "nutanix_category_v2",
                on={"id": "categories[].ext_id", "ext_id": "categories[].ext_id"},
                gives=Table(tags=Derived("", lambda category: [category])),
            ),
        ),
        asks_guest=True,
    ),
    "vsphere_virtual_machine": Table(
        private_ip=[
            # The provider takes the address that has the default route, if there is one.
            Derived("default_ip_address", unless_internal),
            reported(
                ["guest_ip_addresses[]", "default_ip_address"],
                configured=[
                    "clone[0].customize[0].network_interface[].ipv4_address",
                    "clone[0].customize[0].network_interface[].ipv6_address",
                    "network_interface[].ipv4_address",
                    Derived('extra_config["guestinfo.metadata"]', static_addresses),
                ],
            ),
        ],
        private_dns=qualified_name("clone[0].customize[0].linux_options[0]", host="host_name", domain="domain"),
        secrets=("extra_config", "vapp", "run_once_command_list", "script_text"),
        login=_VSPHERE_LOGIN,
        joins=(Join("vsphere_tag", on={"id": "tags[]"}, gives=_VSPHERE_TAG, lists={"category_tags": _WITH_CATEGORY}),),
        asks_guest=True,
    ),
    "xenorchestra_vm": Table(
        name="name_label",
        private_ip=reported(
            ["network[].ipv4_addresses", "ipv4_addresses", "network[].ipv6_addresses", "ipv6_addresses"],
            configured=Derived("cloud_network_config", static_addresses),
        ),
        tags="tags",
        secrets=("cloud_network_config", "xenstore"),
        login=LoginTable(user_data="cloud_config"),
        asks_guest=True,
    ),
}

TRAFFIC = TrafficTable(
    addresses=("nutanix_floating_ip", "nutanix_floating_ip_v2"),
    claims={
        "libvirt_domain": [
            "name",
            "network_interface[].mac",
            "network_interface[].addresses[]",
            "disk[].volume_id",
            "devices.interfaces[].mac.address",
            *_LIBVIRT_DISKS,
        ],
        "nutanix_virtual_machine": ["nic_list[].mac_address", "nic_list[].ip_endpoint_list[].ip"],
        "nutanix_virtual_machine_v2": _nutanix_interfaces("ipv4_config[].ip_address[].value"),
        "vsphere_virtual_machine": [
            "name",
            "network_interface[use_static_mac=true].mac_address",
            "disk[attach=true].path",
            "clone[].customize[].network_interface[].ipv4_address",
            "clone[].customize[].network_interface[].ipv6_address",
        ],
        "xenorchestra_vm": ["network[].mac_address"],
    },
)
