# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The smaller public clouds. Most of their reserved addresses are additions: the machine's own comes first."""

from __future__ import annotations

from ..images import CLOUD_IMAGE_USERS
from ..table import Derived, Elsewhere, Join, LoginTable, Table, TrafficTable

_PUBLIC = Table(public_ip="ip_address")
# These images have no login for root, even where all others do.
_NOT_ROOT = {"coreos|flatcar": "core", "rancher": "rancher", "freebsd": "freebsd", "talos": ""}
_ROOT = LoginTable(image="image", image_users=_NOT_ROOT, usual_user="root")


def _alicloud_key_pairs(path: str) -> list[Elsewhere]:
    names = {"id": "key_name", "key_pair_name": "key_name"}
    return [Elsewhere(kind, names, path) for kind in ("alicloud_ecs_key_pair", "alicloud_key_pair")]


_ALICLOUD_EIP = Table(
    joins=tuple(Join(kind, {"id": "allocation_id"}, _PUBLIC) for kind in ("alicloud_eip_address", "alicloud_eip"))
)
_ALICLOUD_ATTACHMENT = Table(
    joins=(
        Join("alicloud_eip_association", {"instance_id": "network_interface_id"}, _ALICLOUD_EIP),
        Join("alicloud_ecs_network_interface", {"id": "network_interface_id"}, Table(private_ip="primary_ip_address")),
    )
)
_ALICLOUD = Table(
    name=["instance_name", "host_name"],
    public_ip="public_ip",
    private_ip=["private_ip", "primary_ip_address"],
    ipv6="ipv6_addresses",
    tags="tags",
    zone="availability_zone",
    login=_ROOT._replace(
        keys=_alicloud_key_pairs("public_key"),
        key_files=_alicloud_key_pairs("key_file"),
        image=["image_id", "os_type"],
        user=Derived("image_options[login_as_non_root=true]", lambda _: "ecs-user"),
        ssh_password="password",
        password="password",
    ),
    joins=(
        Join("alicloud_eip_association", {"instance_id": ["id", "network_interface_id"]}, _ALICLOUD_EIP, wins=True),
        Join("alicloud_ecs_network_interface_attachment", {"instance_id": "id"}, _ALICLOUD_ATTACHMENT),
        Join("alicloud_network_interface_attachment", {"instance_id": "id"}, _ALICLOUD_ATTACHMENT),
        Join("alicloud_eip_association", {"instance_id": "network_interfaces[].network_interface_id"}, _ALICLOUD_EIP),
    ),
)

_DIGITALOCEAN_KEY = {"id": "ssh_keys[]", "fingerprint": "ssh_keys[]"}
_DIGITALOCEAN = Table(
    public_ip="ipv4_address",
    private_ip="ipv4_address_private",
    ipv6="ipv6_address",
    tags="tags",
    zone="region",
    login=_ROOT._replace(
        keys=[
            Elsewhere("digitalocean_ssh_key", _DIGITALOCEAN_KEY, "public_key"),
            Elsewhere("digitalocean_ssh_keys", _DIGITALOCEAN_KEY, "public_key", within="ssh_keys[]"),
        ]
    ),
    joins=tuple(
        Join(f"digitalocean_{kind}", {"droplet_id": "id"}, _PUBLIC)
        for kind in ("reserved_ip_assignment", "floating_ip_assignment", "reserved_ip", "floating_ip")
    ),
)

_EQUINIX = Table(
    name="hostname",
    public_ip=["access_public_ipv4", "network[public=true].address"],
    private_ip=["access_private_ipv4", "network[public=false].address"],
    ipv6="access_public_ipv6",
    tags="tags",
    zone=["metro", "deployed_facility", "facility"],
    login=_ROOT._replace(
        keys=[
            Elsewhere(f"{provider}_{kind}", {"id": ["ssh_key_ids[]", "project_ssh_key_ids[]"]}, "public_key")
            for provider in ("equinix_metal", "packet")
            for kind in ("ssh_key", "project_ssh_key")
        ],
        image="operating_system",
        administrator="Admin",
        ssh_password="root_password",
        password="root_password",
    ),
)

_EXOSCALE = Table(
    public_ip=["public_ip_address", "ip_address"],
    private_ip="network_interface[].ip_address",
    ipv6=["ipv6_address", "ip6_address"],
    public_dns="reverse_dns",
    tags=["labels", "tags"],
    zone="zone",
    login=LoginTable(
        keys=[
            Elsewhere(kind, {"name": ["ssh_key", "ssh_keys[]", "key_pair"]}, ["public_key", "private_key"])
            for kind in ("exoscale_ssh_key", "exoscale_ssh_keypair")
        ],
        image=["template", Elsewhere("exoscale_template", {"id": "template_id"}, "name")],
        user=[
            "username",
            Elsewhere("exoscale_template", {"id": "template_id"}, "default_user"),
            Elsewhere("exoscale_compute_template", {"id": "template_id"}, "username"),
        ],
        ssh_password="password",
        password="password",
    ),
    joins=(Join("exoscale_elastic_ip", {"id": "elastic_ip_ids[]"}, _PUBLIC),),
)

_HETZNER_KEY = {"id": "ssh_keys[]", "name": "ssh_keys[]"}
_HETZNER = Table(
    public_ip="ipv4_address",
    private_ip="network[].ip",
    ipv6="ipv6_address",
    tags="labels",
    zone=["location", "datacenter"],
    login=_ROOT._replace(
        keys=[
            Elsewhere("hcloud_ssh_key", _HETZNER_KEY, "public_key"),
            Elsewhere("hcloud_ssh_keys", _HETZNER_KEY, "public_key", within="ssh_keys[]"),
        ]
    ),
    joins=(
        Join("hcloud_server_network", {"server_id": "id"}, Table(private_ip="ip")),
        Join(
            "hcloud_floating_ip_assignment",
            on={"server_id": "id"},
            gives=Table(joins=(Join("hcloud_floating_ip", {"id": "floating_ip_id"}, _PUBLIC),)),
        ),
        Join("hcloud_floating_ip", {"server_id": "id"}, _PUBLIC),
    ),
)

_LINODE_INTERFACES: list[str | Derived] = ["interface[].ipv4[].vpc", "interface[].ipam_address"]
_LINODE = Table(
    name="label",
    public_ip=["ip_address", Derived("ipv4[]", lambda ip: None if str(ip).startswith("192.168.") else ip)],
    private_ip=[
        "private_ip_address",
        Derived("ipv4[]", lambda ip: ip if str(ip).startswith("192.168.") else None),
        *_LINODE_INTERFACES,
        *(f"config[].{path}" for path in _LINODE_INTERFACES),
    ],
    ipv6="ipv6",
    tags="tags",
    zone="region",
    secrets=("stackscript_data",),
    login=_ROOT._replace(
        keys=[
            "authorized_keys[]",
            "disk[].authorized_keys[]",
            Elsewhere("linode_instance_disk", {"linode_id": "id"}, "authorized_keys[]"),
        ],
        user_data="metadata[].user_data",
        ssh_password="root_pass",
    ),
    joins=(
        Join(
            "linode_instance_ip",
            on={"linode_id": "id"},
            gives=Table(public_ip="[public=true].address", private_ip="[public=false].address"),
        ),
        Join("linode_instance_config", {"linode_id": "id"}, Table(private_ip=_LINODE_INTERFACES)),
        Join(
            "linode_interface",
            on={"linode_id": "id"},
            gives=Table(
                public_ip=["public.ipv4.assigned_addresses[].address", "vpc.ipv4.assigned_addresses[].nat_1_1_address"],
                private_ip=["vpc.ipv4.assigned_addresses[].address", "vlan.ipam_address"],
            ),
        ),
    ),
)

_SCALEWAY_KEYS = ("scaleway_iam_ssh_key", "scaleway_account_ssh_key")
_SCALEWAY = Table(
    public_ip=["public_ip", "public_ips[].address"],
    private_ip=["private_ips[].address", "private_ip"],
    ipv6=["ipv6_address", "public_ipv6"],
    tags="tags",
    zone="zone",
    # A server gets every key of its project.
    login=_ROOT._replace(
        keys=[Elsewhere(kind, {"project_id": "project_id"}, "public_key") for kind in _SCALEWAY_KEYS],
        user_data=["user_data.cloud-init", "cloud_init"],
    ),
    joins=(
        Join("scaleway_instance_ip", {"id": ["ip_id", "ip_ids[]"]}, Table(public_ip="address")),
        Join("scaleway_instance_private_nic", {"server_id": "id"}, Table(private_ip="private_ips[].address")),
    ),
)

_SCALEWAY_METAL = Table(
    name=["name", "hostname"],
    public_ip=["ipv4[].address", "ips[].address"],
    private_ip="private_ips[].address",
    ipv6="ipv6[].address",
    public_dns="domain",
    tags="tags",
    zone="zone",
    user="user",
    login=LoginTable(
        keys=[Elsewhere(kind, {"id": "ssh_key_ids[]"}, "public_key") for kind in _SCALEWAY_KEYS],
        user_data="cloud_init",
        image="os_name",
        image_users=CLOUD_IMAGE_USERS,
        ssh_password="password",
        password="password",
    ),
    joins=(Join("scaleway_flexible_ip", {"server_id": "id"}, _PUBLIC),),
)

_UPCLOUD = Table(
    name=["hostname", "title"],
    public_ip=[
        "network_interface[type=public][ip_address_floating=false].ip_address",
        "network_interface[type=public].ip_address",
    ],
    private_ip=["network_interface[type=private].ip_address", "network_interface[type=utility].ip_address"],
    ipv6="network_interface[ip_address_family=IPv6].ip_address",
    public_dns="hostname",
    tags=["labels", "tags"],
    zone="zone",
    user="login[0].user",
    login=_ROOT._replace(
        keys="login[].keys[]", image="template[].storage", ssh_password="login[].password", password="login[].password"
    ),
    joins=(Join("upcloud_floating_ip_address", {"mac_address": "network_interface[].mac_address"}, _PUBLIC),),
)

_VULTR = Table(
    name=["label", "hostname"],
    public_ip="main_ip",
    private_ip="internal_ip",
    ipv6="v6_main_ip",
    tags=["tags", Derived("tag", lambda tag: [tag])],
    zone="region",
    user=Derived("user_scheme", lambda scheme: "linuxuser" if scheme == "limited" else "root"),
    secrets=("kvm", "app_variables"),
    login=LoginTable(
        keys=Elsewhere("vultr_ssh_key", {"id": "ssh_key_ids[]"}, "ssh_key"),
        image="os",
        ssh_password="default_password",
        password="default_password",
    ),
    joins=(Join("vultr_reserved_ip", {"instance_id": "id"}, Table(public_ip="subnet")),),
)

TABLES = {
    "alicloud_instance": _ALICLOUD,
    "digitalocean_droplet": _DIGITALOCEAN,
    "equinix_metal_device": _EQUINIX,
    "exoscale_compute": _EXOSCALE,
    "exoscale_compute_instance": _EXOSCALE,
    "exoscale_instance_pool": _EXOSCALE._replace(members="instances", joins=()),
    "hcloud_server": _HETZNER,
    "linode_instance": _LINODE,
    "packet_device": _EQUINIX,
    "scaleway_baremetal_server": _SCALEWAY_METAL,
    "scaleway_instance_server": _SCALEWAY,
    "scaleway_server": _SCALEWAY,
    "upcloud_server": _UPCLOUD,
    "vultr_bare_metal_server": _VULTR._replace(private_ip=None),
    "vultr_instance": _VULTR,
}

TRAFFIC = TrafficTable(
    balancers=(
        "alicloud_alb_server_group",
        "alicloud_nlb_server_group_server_attachment",
        "alicloud_slb_attachment",
        "alicloud_slb_backend_server",
        "alicloud_slb_server_group",
        "alicloud_slb_server_group_server_attachment",
        "digitalocean_loadbalancer",
        "exoscale_nlb_service",
        "hcloud_load_balancer",
        "hcloud_load_balancer_target",
        "linode_nodebalancer_node",
        "scaleway_lb_backend",
        "upcloud_loadbalancer_dynamic_backend_member",
        "upcloud_loadbalancer_static_backend_member",
        "vultr_load_balancer",
    ),
    dns=(
        "alicloud_alidns_record",
        "alicloud_dns_record",
        "alicloud_pvtz_zone_record",
        "digitalocean_domain",
        "digitalocean_record",
        "exoscale_domain_record",
        "hcloud_zone_record",
        "hcloud_zone_rrset",
        "hetznerdns_record",
        "linode_domain_record",
        "scaleway_domain_record",
        "vultr_dns_domain",
        "vultr_dns_record",
    ),
    addresses=(
        "alicloud_eip",
        "alicloud_eip_address",
        "alicloud_eip_association",
        "digitalocean_floating_ip",
        "digitalocean_floating_ip_assignment",
        "digitalocean_reserved_ip",
        "digitalocean_reserved_ip_assignment",
        "digitalocean_reserved_ipv6",
        "digitalocean_reserved_ipv6_assignment",
        "equinix_metal_ip_attachment",
        "exoscale_elastic_ip",
        "exoscale_secondary_ipaddress",
        "hcloud_floating_ip",
        "hcloud_floating_ip_assignment",
        "hcloud_primary_ip",
        "linode_instance_shared_ips",
        "linode_reserved_ip_assignment",
        "packet_ip_attachment",
        "scaleway_flexible_ip",
        "scaleway_instance_ip",
        "upcloud_floating_ip_address",
        "vultr_reserved_ip",
    ),
    by_tag={"digitalocean_loadbalancer": "droplet_tag", "hcloud_load_balancer_target": "label_selector"},
    claims={
        "alicloud_instance": ["private_ip", "network_interfaces[].network_interface_id"],
        "digitalocean_droplet": ["volume_ids[]"],
        "exoscale_compute_instance": ["network_interface[].ip_address", "block_storage_volume_ids[]"],
        "hcloud_server": ["name", "network[].ip", "public_net[].ipv4", "public_net[].ipv6"],
        "linode_instance": ["label", "ipv4[]", *_LINODE_INTERFACES],
        "scaleway_instance_server": ["ip_id", "ip_ids[]", "additional_volume_ids[]", "root_volume[].volume_id"],
        "upcloud_server": ["network_interface[].ip_address", "storage_devices[].storage"],
        "vultr_instance": ["reserved_ip_id"],
    },
    attachments={
        "alicloud_disk_attachment": "disk_id",
        "alicloud_ecs_disk_attachment": "disk_id",
        "alicloud_ecs_network_interface_attachment": "network_interface_id",
        "alicloud_network_interface_attachment": "network_interface_id",
        "digitalocean_volume_attachment": "volume_id",
        "hcloud_server_network": "ip",
        "hcloud_volume_attachment": "volume_id",
        # These disks name their machine themselves.
        "hcloud_volume": "id",
        "linode_volume": "id",
        "vultr_block_storage": "id",
    },
)
