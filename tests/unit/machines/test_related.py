"""What belongs with a machine. In each state, a resource's name starts with `mine` if it belongs with `it`."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.find import find_machines
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.related import Relations
from support.machines import parsed
from support.states import ec2
from support.states import resource as r

IN, OUT, OTHER = "192.0.2.1", "203.0.113.1", "192.0.2.2"
URL = "https://www.googleapis.com/compute/v1/"
UUID = "11111111-2222-3333-4444-555555555555"

CLOUDS = {
    "aws": [
        ec2(
            "it",
            subnet_id="subnet-1",
            key_name="web",
            security_groups=["web"],
            public_ip="203.0.113.77",
            primary_network_interface_id="eni-1",
            ebs_block_device=[{"volume_id": "vol-2"}],
        ),
        ec2("other", subnet_id="subnet-1", private_ip=OTHER, key_name="web"),
        r("aws_subnet", "mine", id="subnet-1", vpc_id="vpc-1"),
        r("aws_vpc", "no", id="vpc-1"),
        r("aws_key_pair", "mine", id="web", key_name="web"),
        r("aws_iam_role", "no", id="web", name="web"),
        r("aws_security_group", "mine", id="sg-1", name="web"),
        r("aws_security_group", "mine_too", id="sg-2"),
        r("aws_network_interface_sg_attachment", "mine", security_group_id="sg-2", network_interface_id="eni-1"),
        r("aws_ebs_volume", "mine", id="vol-1"),
        r("aws_volume_attachment", "mine", instance_id="i-it", volume_id="vol-1"),
        r("aws_ebs_volume", "moved", id="vol-2", tags={"From": "i-it"}),
        r("aws_volume_attachment", "no", instance_id="i-other", volume_id="vol-2"),
        r("aws_lb_target_group", "mine", id="arn:tg", arn="arn:tg"),
        r("aws_lb_target_group_attachment", "mine", target_group_arn="arn:tg", target_id=IN),
        r("aws_lb_target_group_attachment", "no", target_group_arn="arn:tg", target_id="i-other"),
        r("aws_eip", "mine", id="eipalloc-1", instance="i-it", public_ip=OUT),
        r("aws_route53_record", "mine", records=[OUT]),
        r("aws_route53_record", "stale", records=["203.0.113.77"]),
    ],
    "azure": [
        r("azurerm_linux_virtual_machine", "it", id="/vm/it", network_interface_ids=["/NIC/it"]),
        r("azurerm_linux_virtual_machine", "other", id="/vm/other", network_interface_ids=["/nic/other"]),
        r(
            "azurerm_network_interface",
            "mine",
            id="/nic/it",
            ip_configuration=[{"subnet_id": "/subnet", "public_ip_address_id": "/ip"}],
        ),
        r("azurerm_network_interface", "no", id="/nic/other", ip_configuration=[{"subnet_id": "/subnet"}]),
        r("azurerm_subnet", "mine", id="/subnet"),
        r("azurerm_public_ip", "mine", id="/ip"),
        r("azurerm_dns_a_record", "mine", target_resource_id="/ip"),
        r("azurerm_network_security_group", "mine", id="/nsg"),
        r(
            "azurerm_network_interface_security_group_association",
            "mine",
            network_interface_id="/nic/it",
            network_security_group_id="/nsg",
        ),
        r("azurerm_managed_disk", "no", id="/disk"),
        r(
            "azurerm_virtual_machine_data_disk_attachment",
            "no",
            virtual_machine_id="/vm/other",
            managed_disk_id="/disk",
        ),
    ],
    "google": [
        r(
            "google_compute_instance",
            "it",
            id="projects/p/it",
            name="web",
            zone="a",
            tags=["http"],
            network_interface=[{"network": f"{URL}networks/n", "subnetwork": f"{URL}subnets/s", "network_ip": IN}],
        ),
        r("google_compute_subnetwork", "mine", id="subnets/s"),
        r("google_compute_firewall", "mine", network="n", target_tags=["http"]),
        r("google_compute_firewall", "mine_too", network="n"),
        r("google_compute_firewall", "no", network="n", target_tags=["db"]),
        r("google_compute_firewall", "elsewhere", network="m"),
        r("google_compute_target_pool", "mine", instances=["a/web"]),
        r("google_compute_instance_group", "mine", instances=[f"{URL}projects/p/it"]),
        r("google_compute_disk", "mine", name="data", zone="a"),
        r("google_compute_disk", "no", name="data", zone="b"),
        r("google_compute_attached_disk", "mine", instance="web", disk="data", zone="a"),
        r("google_compute_attached_disk", "no", instance="web", disk="data", zone="b"),
        r("google_dns_record_set", "mine", rrdatas=[IN]),
    ],
    "hetzner": [
        r("hcloud_server", "it", id="1", labels={"role": "web"}, network=[{"network_id": 2, "ip": IN}]),
        r("hcloud_server", "other", id="2"),
        r("hcloud_network", "mine", id="2"),
        r("hcloud_network_subnet", "mine", network_id=2, ip_range="192.0.2.0/24"),
        r("hcloud_network_subnet", "no", network_id=2, ip_range="198.51.100.0/24"),
        r("hcloud_volume", "mine", id="3", server_id=1),
        r("hcloud_volume", "no", id="1", server_id=2, size=1),
        r("hcloud_firewall", "mine", id="4"),
        r("hcloud_firewall_attachment", "mine", id="4", firewall_id=4, server_ids=[1, 2]),
        r("hcloud_firewall", "mine_too", apply_to=[{"label_selector": "role in (db, web),!old,env!=dev"}]),
        r("hcloud_firewall", "no", apply_to=[{"label_selector": "role=web,env"}]),
        r("hcloud_load_balancer", "mine", id="5"),
        r("hcloud_load_balancer_target", "mine", load_balancer_id=5, label_selector="role=web"),
    ],
    "digitalocean": [
        r("digitalocean_droplet", "it", id="1", tags=["web"], ipv4_address=OUT, ssh_keys=["7"]),
        r("digitalocean_ssh_key", "mine", id="7"),
        r("digitalocean_firewall", "mine", tags=["web"]),
        r("digitalocean_loadbalancer", "mine", droplet_ids=[1]),
        r("digitalocean_loadbalancer", "no", droplet_tag="db", size_unit=1),
        r("cloudflare_dns_record", "mine", content=OUT),
        r("linode_volume", "no", linode_id=1),
    ],
    "linode": [
        r("linode_instance", "it", id="1", private_ip_address=IN),
        r("linode_firewall", "mine", linodes=[1]),
        r("linode_nodebalancer", "mine", id="1"),
        r("linode_nodebalancer_node", "mine", nodebalancer_id=1, address=f"{IN}:80"),
    ],
    "openstack": [
        r("openstack_compute_instance_v2", "it", id="vm", security_groups=["web"], network=[{"port": "p-1"}]),
        r("openstack_networking_secgroup_v2", "mine", id="s-1", name="web"),
        r("openstack_networking_port_v2", "mine", id="p-1", all_fixed_ips=[IN], fixed_ip=[{"subnet_id": "n-1"}]),
        r("openstack_networking_port_v2", "no", id="p-2", all_fixed_ips=[IN]),
        r("openstack_networking_subnet_v2", "mine", id="n-1"),
        r("openstack_lb_member_v2", "mine", address=IN, pool_id="pool"),
        r("openstack_lb_pool_v2", "mine", id="pool"),
    ],
    "oracle": [
        r("oci_core_instance", "it", id="ocid1.vm", private_ip=IN, create_vnic_details=[{"nsg_ids": ["ocid1.nsg"]}]),
        r("oci_core_network_security_group", "mine", id="ocid1.nsg"),
        r("oci_load_balancer_backend", "mine", ip_address=IN, backendset_name="web", load_balancer_id="a"),
        r("oci_load_balancer_backend_set", "mine", name="web", load_balancer_id="a"),
        r("oci_load_balancer_backend_set", "no", name="web", load_balancer_id="b"),
    ],
    "ibm": [
        r("ibm_is_instance", "it", id="vm", primary_network_interface=[{"id": "nic", "subnet": "net"}]),
        r("ibm_is_subnet", "mine", id="net"),
        r("ibm_is_security_group_target", "mine", target="nic", security_group="sg"),
        r("ibm_is_security_group", "mine", id="sg"),
    ],
    "scaleway": [
        r("scaleway_instance_server", "it", id="fr-par-1/vm", security_group_id=UUID),
        r("scaleway_instance_security_group", "mine", id=f"fr-par-1/{UUID}"),
    ],
    "libvirt": [
        r("libvirt_domain", "it", devices={"disks": [{"source": {"file": {"file": "/images/a"}}}]}),
        r("libvirt_volume", "mine", id="key", path="/images/a"),
    ],
    "alibaba": [
        r("alicloud_instance", "it", id="i-1", vswitch_id="vsw-1", security_groups=["sg-1"], private_ip=IN),
        r("alicloud_vswitch", "mine", id="vsw-1"),
        r("alicloud_security_group", "mine", id="sg-1"),
        r("alicloud_slb_server_group", "mine", id="rsp-1"),
        r("alicloud_slb_server_group_server_attachment", "mine", server_group_id="rsp-1", server_id="i-1"),
        r("alicloud_ecs_disk", "no", id="d-1"),
        r("alicloud_ecs_disk_attachment", "no", disk_id="d-1", instance_id="i-2"),
    ],
    "cloudstack": [
        r("cloudstack_instance", "it", id="vm", network_id="net", security_group_names=["web"]),
        r("cloudstack_network", "mine", id="net"),
        r("cloudstack_security_group", "mine", id="sg", name="web"),
        r("cloudstack_loadbalancer_rule", "mine", member_ids=["vm"]),
        r("cloudstack_disk", "no", virtual_machine_id="other"),
    ],
    "equinix": [
        r("equinix_metal_device", "it", id="metal"),
        r("equinix_metal_vlan", "mine", id="vlan", vxlan=1000),
        r("equinix_metal_port_vlan_attachment", "mine", device_id="metal", vlan_id="vlan", vlan_vnid=1000),
    ],
    "exoscale": [
        r("exoscale_compute_instance", "it", id="vm", security_group_ids=["sg"], public_ip_address=OUT),
        r("exoscale_security_group", "mine", id="sg"),
        r("exoscale_domain_record", "mine", content=OUT),
    ],
    "upcloud": [
        r("upcloud_server", "it", id="vm", network_interface=[{"network": "net", "type": "private", "ip_address": IN}]),
        r("upcloud_network", "mine", id="net"),
        r("upcloud_firewall_rules", "mine", id="vm", server_id="vm"),
        r("upcloud_loadbalancer_backend", "mine", id="lb/web", name="web"),
        r("upcloud_loadbalancer_static_backend_member", "mine", backend="lb/web", ip=IN),
    ],
    "vultr": [
        r("vultr_instance", "it", id="vm", firewall_group_id="fw", vpc_ids=["vpc"]),
        r("vultr_vpc", "mine", id="vpc"),
        r("vultr_firewall_group", "mine", id="fw"),
        r("vultr_load_balancer", "mine", attached_instances=["vm"]),
        r("vultr_block_storage", "no", attached_to_instance="other"),
    ],
    "yandex": [
        r("yandex_compute_instance", "it", id="vm", network_interface=[{"subnet_id": "net", "ip_address": IN}]),
        r("yandex_vpc_subnet", "mine", id="net"),
        r("yandex_lb_target_group", "mine", target=[{"subnet_id": "net", "address": IN}]),
        r("yandex_alb_target_group", "no", target=[{"subnet_id": "net", "ip_address": OTHER}]),
    ],
    "nutanix": [
        r("nutanix_virtual_machine_v2", "it", id="vm", nics=[{"network_info": [{"subnet": [{"ext_id": "net"}]}]}]),
        r("nutanix_subnet_v2", "mine", id="net", ext_id="net"),
    ],
    "vsphere": [
        r("vsphere_virtual_machine", "it", id="vm", network_interface=[{"network_id": "network-7"}]),
        r("vsphere_network", "mine", mode="data", id="network-7"),
    ],
    "proxmox": [
        r("proxmox_virtual_environment_vm", "it", id="100", vm_id=100, ipv4_addresses=[[IN]]),
        r("proxmox_virtual_environment_firewall_rules", "mine", vm_id=100),
        r("proxmox_virtual_environment_firewall_rules", "no", vm_id=101),
        r("dns_a_record_set", "mine", addresses=[IN]),
    ],
    "docker": [
        r("docker_container", "it", id="c", networks_advanced=[{"name": "web"}], volumes=[{"volume_name": "data"}]),
        r("docker_network", "mine", id="n", name="web"),
        r("docker_volume", "mine", id="data", name="data"),
        r("docker_volume", "no", id="web", name="web"),
    ],
    "lxd": [
        r("lxd_instance", "it", name="c", profiles=["web"], device=[{"properties": {"network": "lan"}}]),
        r("lxd_profile", "mine", name="web"),
        r("lxd_network", "mine", name="lan"),
    ],
    "one private address in two networks": [
        ec2("it", module="module.a"),
        ec2("other", module="module.b"),
        r("aws_route53_record", "mine", module="module.a.module.dns", records=[IN]),
        r("aws_route53_record", "no", module="module.b", records=[IN]),
        r("aws_route53_record", "unclear", records=[IN]),
    ],
}


def related(resources, address, machine_id=""):
    state = parsed(*resources)
    return [found.address for found in Relations(state, find_machines(state)).related_to(address, machine_id)]


@pytest.mark.parametrize("cloud", CLOUDS)
def test_what_belongs_with_a_machine(cloud):
    every = parsed(*CLOUDS[cloud]).resources
    (machine,) = (resource.address for resource in every if resource.name == "it")
    assert related(CLOUDS[cloud], machine) == [one.address for one in every if one.name.startswith("mine")]


def test_what_belongs_with_another_resource():
    assert related(CLOUDS["aws"], "aws_ebs_volume.mine") == ["aws_instance.it", "aws_volume_attachment.mine"]
    assert related(CLOUDS["aws"], "aws_subnet.mine") == ["aws_instance.it", "aws_instance.other", "aws_vpc.no"]
    assert "azurerm_linux_virtual_machine.other" in related(CLOUDS["azure"], "azurerm_subnet.mine")


def test_each_member_of_a_group_has_its_own_records():
    members = [{"instance_id": ip, "network_interface": [{"ip_address": ip}]} for ip in (IN, OTHER)]
    resources = [
        r("yandex_compute_instance_group", "it", id="group", instances=members),
        r("yandex_dns_recordset", "a", data=[IN]),
        r("yandex_dns_recordset", "b", data=[OTHER]),
    ]
    assert related(resources, "yandex_compute_instance_group.it", OTHER) == ["yandex_dns_recordset.b"]
    assert len(related(resources, "yandex_compute_instance_group.it")) == 2
    assert related(resources, "yandex_dns_recordset.a") == ["yandex_compute_instance_group.it"]


def test_an_unknown_address_is_refused():
    with pytest.raises(HandoffError, match=r"no aws_instance\.ti\. .*aws_instance\.it"):
        related(CLOUDS["aws"], "aws_instance.ti")
