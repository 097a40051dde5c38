# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""OpenStack, the clouds built on it, and CloudStack."""

from __future__ import annotations

from ..images import CLOUD_IMAGE_USERS
from ..table import Elsewhere, Join, LoginTable, Paths, Table, TrafficTable

_PORTS = "network[].port"
_FLOATING_IP = Table(public_ip="floating_ip")
_ELASTIC_IP = Table(public_ip=["publicip[].ip_address", "address"])
_IMAGE: dict[str, Paths] = {"id": ["image_id", "block_device[0].uuid"]}


def _instance(provider: str) -> Table:
    """Describe one provider's instances. The clouds built on OpenStack differ only in the prefix of their types."""

    def floating_ips(port: str, *, wins: bool = False) -> tuple[Join, ...]:
        return (
            Join(f"{provider}_networking_floatingip_associate_v2", {"port_id": port}, _FLOATING_IP, wins=wins),
            Join(f"{provider}_networking_floatingip_v2", {"port_id": port}, Table(public_ip="address"), wins=wins),
            Join(f"{provider}_vpc_eip_associate", {"port_id": port}, Table(public_ip="public_ip"), wins=wins),
            *(
                Join(f"{provider}_{kind}", {"publicip[].port_id": port}, _ELASTIC_IP, wins=wins)
                for kind in ("vpc_eip_v1", "vpc_eip")
            ),
        )

    port = Table(private_ip="all_fixed_ips", private_dns="dns_assignment[].fqdn", joins=floating_ips("id"))
    attached_port = Table(
        private_ip="fixed_ip",
        joins=(*floating_ips("port_id"), Join(f"{provider}_networking_port_v2", {"id": "port_id"}, port)),
    )
    return Table(
        public_ip=["floating_ip", "network[].floating_ip"],
        private_ip=["access_ip_v4", "network[].fixed_ip_v4"],
        ipv6=["access_ip_v6", "network[].fixed_ip_v6"],
        tags=["metadata", "all_metadata", "tag", "tags", "all_tags"],
        zone=["availability_zone", "region"],
        secrets=("personality",),
        login=LoginTable(
            keys=Elsewhere(
                f"{provider}_compute_keypair_v2",
                {"name": "key_pair"},
                ["public_key", "private_key"],
                same={"region": "region"},
            ),
            image=[
                "image_name",
                *(Elsewhere(f"{provider}_{kind}", _IMAGE, "name") for kind in ("images_image_v2", "images_image")),
            ],
            image_users=CLOUD_IMAGE_USERS,
            ssh_password="admin_pass",
            ssh_password_user="root",
            # Cloudbase-Init's own default is Admin, and many images change it.
            administrator="",
            password=["admin_pass", "metadata.admin_pass"],
        ),
        joins=(
            Join(f"{provider}_compute_floatingip_associate_v2", {"instance_id": "id"}, _FLOATING_IP, wins=True),
            *floating_ips(_PORTS, wins=True),
            Join(
                f"{provider}_vpc_eip_associate",
                {"fixed_ip": "network[].fixed_ip_v4"},
                Table(public_ip="public_ip"),
                same={"network_id": "network[0].uuid"},
                wins=True,
            ),
            Join(f"{provider}_networking_port_v2", {"id": _PORTS}, port),
            Join(f"{provider}_compute_interface_attach_v2", {"instance_id": "id"}, attached_port),
            Join(f"{provider}_networking_port_v2", {"device_id": "id"}, port),
        ),
    )


def _telekom_instance() -> Table:
    table = _instance("opentelekomcloud")
    login = table.login._replace(
        image_users={"ubuntu": "ubuntu", "^(standard|enterprise|preview|beta)_": "linux", **CLOUD_IMAGE_USERS},
        windows=["password", "encrypted_password"],
        administrator="Administrator",
        password=["password", "admin_pass", "metadata.admin_pass"],
        password_data="encrypted_password",
        key_files="ssh_private_key_path",
    )
    return table._replace(login=login)


TABLES = {
    "openstack_compute_instance_v2": _instance("openstack"),
    "opentelekomcloud_compute_instance_v2": _telekom_instance(),
    "flexibleengine_compute_instance_v2": _instance("flexibleengine"),
    "cloudstack_instance": Table(
        name=["name", "display_name"],
        private_ip=["ip_address", "ipaddress"],
        tags="tags",
        zone="zone",
        login=LoginTable(
            keys=Elsewhere(
                "cloudstack_ssh_keypair", {"name": ["keypair", "keypairs[]"]}, ["public_key", "private_key"]
            ),
            image="template",
        ),
        joins=(
            Join("cloudstack_nic", {"virtual_machine_id": "id"}, Table(private_ip="ip_address")),
            Join(
                "cloudstack_static_nat",
                on={"virtual_machine_id": "id"},
                gives=Table(
                    joins=(Join("cloudstack_ipaddress", {"id": "ip_address_id"}, Table(public_ip="ip_address")),)
                ),
            ),
        ),
    ),
}


def _in_each(*kinds: str) -> list[str]:
    """Return these types with the prefix of each provider."""
    return [f"{provider}_{kind}" for provider in ("openstack", "opentelekomcloud", "flexibleengine") for kind in kinds]


_CLAIMS = (_PORTS, "network[].fixed_ip_v4", "network[].fixed_ip_v6", "block_device[source_type=volume].uuid")
TRAFFIC = TrafficTable(
    balancers=[*_in_each("lb_member_v2", "lb_member_v3", "lb_members_v2"), "cloudstack_loadbalancer_rule"],
    dns=_in_each("dns_recordset_v2"),
    addresses=[
        *_in_each(
            "compute_floatingip_v2",
            "compute_floatingip_associate_v2",
            "networking_floatingip_v2",
            "networking_floatingip_associate_v2",
            "vpc_eip",
            "vpc_eip_v1",
            "vpc_eip_associate",
        ),
        "cloudstack_ipaddress",
        "cloudstack_port_forward",
        "cloudstack_static_nat",
    ],
    claims={**dict.fromkeys(_in_each("compute_instance_v2"), _CLAIMS), "cloudstack_instance": ["name", "ip_address"]},
    attachments={
        **dict.fromkeys(_in_each("compute_volume_attach_v2"), "volume_id"),
        **dict.fromkeys(_in_each("compute_interface_attach_v2"), "port_id"),
        "cloudstack_attach_volume": "volume_id",
    },
)
