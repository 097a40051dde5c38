# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Oracle Cloud. A reserved public address points at a private one, not at the machine."""

from __future__ import annotations

from ..table import Elsewhere, Join, LoginTable, Paths, Table, TrafficTable

_RESERVED_IP = Table(joins=(Join("oci_core_public_ip", {"private_ip_id": "id"}, Table(public_ip="ip_address")),))
_PRIVATE_IP = Join(
    "oci_core_private_ip",
    on={"ip_address": "private_ip"},
    same={"subnet_id": "subnet_id"},
    gives=_RESERVED_IP,
    wins=True,
)
_SECOND_INTERFACE = Table(
    private_ip="create_vnic_details[0].private_ip",
    joins=(
        Join("oci_core_private_ip", {"vnic_id": "vnic_id"}, _RESERVED_IP),
        Join("oci_core_private_ips", {"vnic_id": "vnic_id"}, _RESERVED_IP, within="private_ips[]"),
        Join(
            "oci_core_vnic",
            on={"vnic_id": "vnic_id"},
            gives=Table(public_ip="public_ip_address", private_ip="private_ip_address"),
        ),
    ),
)

_IMAGE: Paths = ["source_details[].source_id", "image"]
_LOGIN = LoginTable(
    keys="metadata.ssh_authorized_keys",
    user_data="metadata.user_data",
    image=[
        Elsewhere("oci_core_images", {"id": _IMAGE}, "operating_system", within="images[]"),
        Elsewhere("oci_core_image", {"id": _IMAGE}, "operating_system"),
    ],
    image_users={"ubuntu": "ubuntu", "oracle|centos": "opc"},
    administrator="opc",
    password=Elsewhere("oci_core_instance_credentials", {"instance_id": "id"}, "password"),
)

TABLES = {
    "oci_core_instance": Table(
        name="display_name",
        public_ip="public_ip",
        private_ip="private_ip",
        ipv6="create_vnic_details[0].ipv6address_ipv6subnet_cidr_pair_details[].ipv6address",
        private_dns="create_vnic_details[0].hostname_label",
        tags=["freeform_tags", "defined_tags"],
        zone=["availability_domain", "region"],
        secrets=("metadata", "extended_metadata", "ipxe_script"),
        login=_LOGIN,
        joins=(
            _PRIVATE_IP,
            _PRIVATE_IP._replace(type="oci_core_private_ips", within="private_ips[]"),
            Join("oci_core_vnic_attachment", {"instance_id": "id"}, _SECOND_INTERFACE),
        ),
    ),
}

TRAFFIC = TrafficTable(
    balancers=("oci_core_instance_pool_instance", "oci_load_balancer_backend", "oci_network_load_balancer_backend"),
    dns=("oci_dns_record", "oci_dns_rrset"),
    addresses=("oci_core_public_ip",),
    claims={
        "oci_core_instance": [
            "create_vnic_details[].private_ip",
            "create_vnic_details[].hostname_label",
            "source_details[source_type=bootVolume].source_id",
        ],
    },
    attachments={"oci_core_volume_attachment": "volume_id"},
)
