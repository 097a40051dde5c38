"""What carries traffic, and what two machines cannot share."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.clouds import TABLES, TRAFFIC_TABLES
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.traffic import (
    EXCLUSIVE_ATTACHMENTS,
    TRAFFIC,
    Traffic,
    contested_claims,
    exclusive_claims,
    joins_by_tag,
)


def test_the_kinds_of_traffic():
    kinds = ["aws_lb_target_group_attachment", "cloudflare_dns_record", "hcloud_floating_ip", "aws_network_interface"]
    assert [TRAFFIC.get(kind) for kind in kinds] == [Traffic.BALANCER, Traffic.DNS, Traffic.ADDRESS, None]
    assert EXCLUSIVE_ATTACHMENTS["aws_volume_attachment"] == "volume_id"
    assert not TRAFFIC.keys() & {*TABLES, *EXCLUSIVE_ATTACHMENTS}


def test_every_claim_is_a_path_of_a_machine():
    for kind in (kind for table in TRAFFIC_TABLES for kind in table.claims):
        assert (kind in TABLES, exclusive_claims(kind, {}, {})) == (True, [])


def test_membership_by_tag():
    assert joins_by_tag("digitalocean_loadbalancer", {"droplet_tag": "web", "droplet_ids": [1]})
    assert joins_by_tag("hcloud_load_balancer_target", {"label_selector": "role=web"})
    assert not joins_by_tag("digitalocean_loadbalancer", {"droplet_tag": "", "droplet_ids": [1]})
    assert not joins_by_tag("aws_elb", {"droplet_tag": "web"})


@pytest.mark.parametrize(
    ("kind", "after", "unknown", "paths"),
    [
        ("aws_instance", {"private_ip": "192.0.2.1", "tags": {"Name": "web"}}, {}, ["private_ip"]),
        ("aws_instance", {"private_ip": "192.0.2.1"}, {"private_ip": True, "network_interface": True}, []),
        (
            "azurerm_linux_virtual_machine",
            {"name": "web", "network_interface_ids": [None, "nic"]},
            {"network_interface_ids": [True, False]},
            ["name", "network_interface_ids[1]"],
        ),
        (
            "openstack_compute_instance_v2",
            {"name": "web", "block_device": [{"source_type": kind, "uuid": "u"} for kind in ("image", "volume")]},
            {},
            ["block_device[1].uuid"],
        ),
        ("proxmox_vm_qemu", {"vmid": 0, "ipconfig0": "ip=dhcp", "ipconfig1": "ip=192.0.2.1/24"}, {}, ["ipconfig1"]),
        ("proxmox_lxc", {"vmid": 100, "network": [{"ip": "dhcp", "ip6": "auto"}]}, {}, ["vmid"]),
        (
            "lxd_instance",
            {"device": [{"properties": {"ipv4.address": "192.0.2.1"}}]},
            {},
            ['device[0].properties["ipv4.address"]'],
        ),
        ("terraform_data", {"name": "web"}, {}, []),
    ],
)
def test_claims(kind, after, unknown, paths):
    assert exclusive_claims(kind, after, unknown) == paths


def test_a_claim_is_contested_at_any_position_and_in_any_case():
    before = {"name": "web-1", "network_interface_ids": ["/A", "/b"]}
    after = {"name": "web-2", "network_interface_ids": ["/c", "/a"]}
    assert contested_claims("azurerm_linux_virtual_machine", before, after, {}) == ["network_interface_ids[1]"]
