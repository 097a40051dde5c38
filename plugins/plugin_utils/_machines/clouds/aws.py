# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Amazon EC2 and Lightsail."""

from __future__ import annotations

from ..table import Derived, Elsewhere, Join, LoginTable, Paths, Table, TrafficTable

_ID: Paths = ["spot_instance_id", "id"]
_NIC = "primary_network_interface_id"
_DECLARED_NICS: Paths = [_NIC, "network_interface[].network_interface_id"]
_ELASTIC_IP = Table(public_ip="public_ip", public_dns="public_dns")
_ASSOCIATED_IP = Table(public_ip="public_ip", joins=(Join("aws_eip", on={"id": "allocation_id"}, gives=_ELASTIC_IP),))


def _elastic_ips(interface: Paths) -> tuple[Join, ...]:
    """Describe the Elastic IPs on an interface. The data source and the resource name the interface differently."""
    return (
        Join("aws_eip_association", on={"network_interface_id": interface}, gives=_ASSOCIATED_IP),
        Join("aws_eip", on={"network_interface": interface, "network_interface_id": interface}, gives=_ELASTIC_IP),
    )


_INTERFACE = Table(
    public_ip="association[0].public_ip",
    private_ip=["private_ip", "private_ips"],
    ipv6="ipv6_addresses",
    joins=_elastic_ips("id"),
)
_ATTACHED_INTERFACE = Table(
    joins=(
        *_elastic_ips("network_interface_id"),
        Join("aws_network_interface", on={"id": "network_interface_id"}, gives=_INTERFACE),
    )
)

_LAUNCH_DATA = (
    Elsewhere(
        "aws_launch_template",
        {"id": ["launch_template[].id", "mixed_instances_policy[].launch_template[].*[].launch_template_id"]},
        "user_data",
    ),
    Elsewhere("aws_launch_configuration", {"name": "launch_configuration"}, ["user_data", "user_data_base64"]),
)
_LOGIN = LoginTable(
    keys=Elsewhere("aws_key_pair", {"key_name": "key_name"}, "public_key", same={"region": "region"}),
    user_data=[
        "user_data",
        "user_data_base64",
        Elsewhere("aws_autoscaling_group", {"name": "autoscaling_group_name"}, _LAUNCH_DATA, same={"region": "region"}),
    ],
    image=[
        Elsewhere("aws_ami", {"id": "ami"}, ["name", "platform"]),
        Elsewhere("aws_ssm_parameter", {"value": "ami", "insecure_value": "ami"}, "name"),
        Derived("ami", lambda ami: str(ami).partition("resolve:ssm:")[2]),
    ],
    image_users={
        "bitnami": "bitnami",
        "coreos|flatcar": "core",
        "ubuntu": "ubuntu",
        "debian": "admin",
        "fedora": "fedora",
        "rocky": "rocky",
        "centos.(linux.)?7": "centos",
        "amzn|al20[2-9]|amazon.?linux|rhel|suse|sles|almalinux|centos.stream.(9|1)|freebsd": "ec2-user",
    },
    windows=["password_data", "[get_password_data=true]"],
    password_data="password_data",
)

INSTANCE = Table(
    name=None,
    id=_ID,
    public_ip="public_ip",
    private_ip="private_ip",
    ipv6="ipv6_addresses",
    public_dns="public_dns",
    private_dns="private_dns",
    tags=["tags", "tags_all"],
    zone=["availability_zone", "region"],
    login=_LOGIN,
    joins=(
        # Only an Elastic IP on the first interface replaces the address that the instance was started with.
        Join(
            "aws_eip_association",
            on={"network_interface_id": _NIC, "instance_id": _ID},
            same={"network_interface_id": _NIC},
            gives=_ASSOCIATED_IP,
            wins=True,
        ),
        Join(
            "aws_eip",
            on={"network_interface": _NIC, "network_interface_id": _NIC, "instance": _ID, "instance_id": _ID},
            same={"network_interface": _NIC, "network_interface_id": _NIC},
            gives=_ELASTIC_IP,
            wins=True,
        ),
        Join("aws_network_interface_attachment", on={"instance_id": _ID}, gives=_ATTACHED_INTERFACE),
        Join("aws_eip_association", on={"instance_id": _ID}, gives=_ASSOCIATED_IP),
        *_elastic_ips(_DECLARED_NICS),
        Join(
            "aws_network_interface",
            on={"id": _DECLARED_NICS, "attachment[].instance": _ID, "attachment[].instance_id": _ID},
            gives=_INTERFACE,
        ),
        Join("aws_eip", on={"instance": _ID, "instance_id": _ID}, gives=_ELASTIC_IP),
        Join("aws_ec2_tag", on={"resource_id": _ID}, gives=Table(tags=Derived("", lambda tag: [tag]))),
        Join(
            "aws_ec2_instance_state",
            on={"instance_id": _ID},
            attributes={"instance_state": "state"},
            releases="[state=stopped]",
        ),
        Join("aws_ami", on={"id": "ami"}, attributes={"platform": "platform", "platform_details": "platform_details"}),
    ),
)

TABLES = {
    "aws_instance": INSTANCE,
    "aws_spot_instance_request": INSTANCE,
    "aws_lightsail_instance": Table(
        public_ip="public_ip_address",
        private_ip="private_ip_address",
        ipv6="ipv6_addresses",
        tags=["tags", "tags_all"],
        zone=["availability_zone", "region"],
        user="username",
        login=LoginTable(
            keys=Elsewhere(
                "aws_lightsail_key_pair",
                {"name": "key_pair_name"},
                ["public_key", "private_key"],
                same={"region": "region"},
            ),
            image="blueprint_id",
        ),
        joins=(
            Join(
                "aws_lightsail_static_ip_attachment",
                on={"instance_name": "name"},
                same={"region": "region"},
                gives=Table(public_ip="ip_address"),
                wins=True,
            ),
        ),
    ),
}

_CLAIMS = (
    "private_ip",
    "secondary_private_ips[]",
    "ipv6_addresses[]",
    "network_interface[].network_interface_id",
    "primary_network_interface[].network_interface_id",
)
TRAFFIC = TrafficTable(
    balancers=(
        "aws_lb_target_group_attachment",
        "aws_alb_target_group_attachment",
        "aws_elb",
        "aws_elb_attachment",
        "aws_globalaccelerator_endpoint_group",
        "aws_lightsail_lb_attachment",
        "aws_vpclattice_target_group_attachment",
    ),
    dns=(
        "aws_route53_record",
        "aws_route53_records_exclusive",
        "aws_lightsail_domain_entry",
        "aws_service_discovery_instance",
    ),
    addresses=("aws_eip", "aws_eip_association", "aws_lightsail_static_ip", "aws_lightsail_static_ip_attachment"),
    claims={"aws_instance": _CLAIMS, "aws_spot_instance_request": _CLAIMS, "aws_lightsail_instance": ["name"]},
    attachments={
        "aws_volume_attachment": "volume_id",
        "aws_network_interface_attachment": "network_interface_id",
        "aws_lightsail_disk_attachment": "disk_name",
    },
)
