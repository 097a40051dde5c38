# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""IBM Cloud, and its classic infrastructure, once SoftLayer."""

from __future__ import annotations

from ..table import Derived, Elsewhere, Join, LoginTable, Table, TrafficTable, qualified_name

_FLOATING_IP = Table(public_ip="address")
_VIRTUAL_INTERFACES: list[str | Derived] = [
    "primary_network_attachment[0].virtual_network_interface[0].id",
    "network_attachments[].virtual_network_interface[0].id",
]
_CLASSIC = Table(
    name="hostname",
    public_ip="ipv4_address",
    private_ip="ipv4_address_private",
    ipv6="ipv6_address",
    public_dns=qualified_name("", host="hostname", domain="domain"),
    tags="tags",
    zone="datacenter",
    secrets=("user_metadata",),
    login=LoginTable(
        keys=[
            Elsewhere(kind, {"id": ["ssh_key_ids[]", "ssh_keys[]"]}, "public_key")
            for kind in ("ibm_compute_ssh_key", "softlayer_ssh_key")
        ],
        user_data="user_metadata",
        image="os_reference_code",
        usual_user="root",
    ),
)

TABLES = {
    "ibm_is_instance": Table(
        private_ip=[
            "primary_network_interface[0].primary_ip[0].address",
            "primary_network_attachment[0].primary_ip[0].address",
            "primary_network_interface[0].primary_ipv4_address",
            "network_interfaces[].primary_ip[0].address",
            "network_attachments[].primary_ip[0].address",
        ],
        tags=["tags", "access_tags"],
        zone="zone",
        # The user of IBM's images is root or another, by their date, so their names do not tell it.
        login=LoginTable(
            keys=Elsewhere("ibm_is_ssh_key", {"id": "keys[]"}, "public_key"),
            image=Elsewhere("ibm_is_image", {"id": "image"}, "name"),
        ),
        joins=(
            Join(
                "ibm_is_floating_ip",
                on={
                    "target": [
                        "primary_network_interface[0].id",
                        "primary_network_attachment[0].virtual_network_interface[0].id",
                        "network_interfaces[].id",
                        "network_attachments[].virtual_network_interface[0].id",
                    ]
                },
                gives=_FLOATING_IP,
            ),
            Join(
                "ibm_is_virtual_network_interface_floating_ip",
                on={"virtual_network_interface": _VIRTUAL_INTERFACES},
                gives=_FLOATING_IP,
            ),
            Join("ibm_is_instance_network_interface_floating_ip", on={"instance": "id"}, gives=_FLOATING_IP),
        ),
    ),
    "ibm_compute_vm_instance": _CLASSIC,
    "softlayer_virtual_guest": _CLASSIC,
}

TRAFFIC = TrafficTable(
    balancers=("ibm_is_lb_pool_member", "ibm_lb_service", "ibm_lbaas_server_instance_attachment"),
    dns=("ibm_cis_dns_record", "ibm_dns_record", "ibm_dns_resource_record"),
    addresses=(
        "ibm_is_floating_ip",
        "ibm_is_instance_network_interface_floating_ip",
        "ibm_is_virtual_network_interface_floating_ip",
        "ibm_network_public_ip",
    ),
    claims={
        "ibm_is_instance": [
            "name",
            "volumes[]",
            "boot_volume[].volume_id",
            *_VIRTUAL_INTERFACES,
            "primary_network_interface[].primary_ip[].address",
            "primary_network_interface[].primary_ip[].reserved_ip",
            "network_interfaces[].primary_ip[].address",
        ],
    },
    attachments={"ibm_is_instance_volume_attachment": "volume"},
)
