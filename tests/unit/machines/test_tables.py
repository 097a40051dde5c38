"""Each built-in type and join, with attributes shaped as its provider stores them."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.clouds import TABLES
from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.find import find_machines
from support.machines import parsed, state_in
from support.states import SAMPLES, resource

OUT, IN, NEW = "203.0.113.1", "192.0.2.1", "203.0.113.2"
MAP, BARE = {"Role": "web"}, ["web"]
PLAIN = {"public_ip": OUT, "private_ip": IN, "tags": MAP}
AZURE = {"public_ip_address": OUT, "private_ip_address": IN, "tags": MAP}
GOOGLE = {"network_interface": [{"network_ip": IN, "access_config": [{"nat_ip": OUT}]}], "labels": MAP}
OPENSTACK = {"access_ip_v4": IN, "network": [{"port": "port"}], "metadata": MAP}
CLASSIC = {"ipv4_address": OUT, "ipv4_address_private": IN, "tags": BARE}
METAL = {"access_public_ipv4": OUT, "access_private_ipv4": IN, "tags": BARE}
VULTR = {"main_ip": OUT, "internal_ip": IN, "tags": BARE}
LXD = {"ipv4_address": IN, "config": {"user.Role": "web", "user.user-data": "secret", "limits.cpu": "2"}}
PROXMOX = {"initialization": [{"ip_config": [{"ipv4": [{"address": f"{IN}/24"}]}]}], "tags": BARE}

# The attributes, then the public address, the private address and the tags that they hold.
TYPES = {
    "alicloud_instance": (PLAIN, OUT, IN, MAP),
    "aws_instance": (PLAIN | {"tags": None, "tags_all": MAP}, OUT, IN, MAP),
    "aws_lightsail_instance": ({"public_ip_address": OUT, "private_ip_address": IN, "tags": MAP}, OUT, IN, MAP),
    "aws_spot_instance_request": (PLAIN, OUT, IN, MAP),
    "azurerm_linux_virtual_machine": (AZURE, OUT, IN, MAP),
    "azurerm_virtual_machine": ({"network_interface_ids": ["nic"], "tags": MAP}, None, None, MAP),
    "azurerm_windows_virtual_machine": (AZURE, OUT, IN, MAP),
    "cloudstack_instance": ({"ip_address": IN, "tags": MAP}, None, IN, MAP),
    "data.azurerm_virtual_machine_scale_set": ({"instances": [AZURE | {"tags": None}]}, OUT, IN, []),
    "digitalocean_droplet": (CLASSIC, OUT, IN, BARE),
    "docker_container": (
        {"network_data": [{"ip_address": IN}], "labels": [{"label": "Role", "value": "web"}]},
        None,
        IN,
        MAP,
    ),
    "equinix_metal_device": (METAL, OUT, IN, BARE),
    "exoscale_compute": ({"ip_address": OUT, "tags": MAP}, OUT, None, MAP),
    "exoscale_compute_instance": ({"public_ip_address": OUT, "labels": MAP, "elastic_ip_ids": ["ip"]}, OUT, None, MAP),
    "exoscale_instance_pool": ({"instances": [{"public_ip_address": OUT}], "labels": MAP}, OUT, None, MAP),
    "flexibleengine_compute_instance_v2": (OPENSTACK, None, IN, MAP),
    "google_compute_instance": (GOOGLE, OUT, IN, MAP),
    "google_compute_instance_from_machine_image": (GOOGLE, OUT, IN, MAP),
    "google_compute_instance_from_template": (GOOGLE, OUT, IN, MAP),
    "hcloud_server": ({"ipv4_address": "", "labels": MAP}, None, None, MAP),
    "ibm_compute_vm_instance": (CLASSIC, OUT, IN, BARE),
    "ibm_is_instance": ({"primary_network_interface": [{"id": "nic", "primary_ip": [{"address": IN}]}]}, None, IN, []),
    "incus_instance": (LXD, None, IN, MAP),
    "libvirt_domain": ({"network_interface": [{"addresses": ["fe80::1", "127.0.0.1", IN]}]}, None, IN, []),
    "linode_instance": ({"ipv4": ["192.168.0.1", OUT], "tags": BARE}, OUT, "192.168.0.1", BARE),
    "lxd_container": (LXD, None, IN, MAP),
    "lxd_instance": (LXD, None, IN, MAP),
    "nutanix_virtual_machine": (
        {"nic_list_status": [{"ip_endpoint_list": [{"ip": IN}]}], "categories": [{"name": "Role", "value": "web"}]},
        None,
        IN,
        MAP,
    ),
    "nutanix_virtual_machine_v2": (
        {"nics": [{"network_info": [{"ipv4_config": [{"ip_address": [{"value": IN}]}]}]}]},
        None,
        IN,
        [],
    ),
    "oci_core_instance": ({"public_ip": OUT, "private_ip": IN, "freeform_tags": MAP}, OUT, IN, MAP),
    "openstack_compute_instance_v2": (OPENSTACK, None, IN, MAP),
    "opentelekomcloud_compute_instance_v2": (OPENSTACK, None, IN, MAP),
    "packet_device": (METAL, OUT, IN, BARE),
    "proxmox_cloned_vm": ({"tags": BARE}, None, None, BARE),
    "proxmox_lxc": ({"network": [{"ip": "dhcp"}, {"ip": f"{IN}/24"}], "tags": "web;db"}, None, IN, ["db", "web"]),
    "proxmox_lxc_guest": ({"network": [{"ipv4_address": f"{IN}/24"}], "tags": BARE}, None, IN, BARE),
    "proxmox_virtual_environment_cloned_vm": ({"tags": BARE}, None, None, BARE),
    "proxmox_virtual_environment_container": (PROXMOX, None, IN, BARE),
    "proxmox_virtual_environment_vm": ({"ipv4_addresses": [["127.0.0.1"], [IN]], "tags": BARE}, None, IN, BARE),
    "proxmox_vm_qemu": ({"ipconfig0": f"gw=192.0.2.254,ip={IN}/24", "tags": "web"}, None, IN, BARE),
    "scaleway_baremetal_server": (
        {"ips": [{"address": "2001:db8::1"}, {"address": OUT}], "private_ips": [{"address": IN}], "tags": BARE},
        OUT,
        IN,
        BARE,
    ),
    "scaleway_instance_server": ({"ip_id": "ip", "private_ips": [{"address": IN}], "tags": BARE}, None, IN, BARE),
    "scaleway_server": (PLAIN | {"tags": BARE}, OUT, IN, BARE),
    "softlayer_virtual_guest": (CLASSIC, OUT, IN, BARE),
    "upcloud_server": (
        {"network_interface": [{"type": "private", "ip_address": IN, "mac_address": "mac"}]},
        None,
        IN,
        [],
    ),
    "vsphere_virtual_machine": ({"guest_ip_addresses": ["127.0.0.1", IN], "tags": ["urn:tag"]}, None, IN, []),
    "vultr_bare_metal_server": (VULTR, OUT, None, BARE),
    "xenorchestra_vm": ({"network": [{"ipv4_addresses": [IN]}], "ipv4_addresses": [IN], "tags": BARE}, None, IN, BARE),
    "vultr_instance": (VULTR | {"main_ip": "0.0.0.0"}, None, IN, BARE),
    "yandex_compute_instance": (
        {"network_interface": [{"ip_address": IN, "nat_ip_address": OUT}], "labels": MAP},
        OUT,
        IN,
        MAP,
    ),
    "yandex_compute_instance_group": (
        {
            "instances": [{"network_interface": [{"ip_address": IN, "nat_ip_address": OUT}]}],
            "instance_template": [{"labels": MAP}],
        },
        OUT,
        IN,
        MAP,
    ),
}

NIC = {"id": "nic", "private_ip_address": IN, "ip_configuration": [{"primary": True, "public_ip_address_id": "ip"}]}
# A machine's type, and the resources that give it the public address NEW.
JOINS = [
    ("aws_instance", {"aws_eip": {"instance": "vm", "public_ip": NEW}}),
    ("aws_instance", {"aws_eip_association": {"instance_id": "vm", "public_ip": NEW}}),
    ("aws_lightsail_instance", {"aws_lightsail_static_ip_attachment": {"instance_name": "web", "ip_address": NEW}}),
    ("azurerm_virtual_machine", {"azurerm_network_interface": NIC, "azurerm_public_ip": {"ip_address": NEW}}),
    (
        "alicloud_instance",
        {"alicloud_eip_association": {"instance_id": "vm", "allocation_id": "ip"}, "alicloud_eip": {"ip_address": NEW}},
    ),
    (
        "cloudstack_instance",
        {
            "cloudstack_static_nat": {"virtual_machine_id": "vm", "ip_address_id": "ip"},
            "cloudstack_ipaddress": {"ip_address": NEW},
        },
    ),
    (
        "hcloud_server",
        {
            "hcloud_floating_ip_assignment": {"server_id": "vm", "floating_ip_id": "ip"},
            "hcloud_floating_ip": {"ip_address": NEW},
        },
    ),
    ("ibm_is_instance", {"ibm_is_floating_ip": {"target": "nic", "address": NEW}}),
    (
        "oci_core_instance",
        {"oci_core_private_ip": {"ip_address": IN}, "oci_core_public_ip": {"private_ip_id": "ip", "ip_address": NEW}},
    ),
    (
        "openstack_compute_instance_v2",
        {"openstack_compute_floatingip_associate_v2": {"instance_id": "vm", "floating_ip": NEW}},
    ),
    ("openstack_compute_instance_v2", {"openstack_networking_floatingip_v2": {"port_id": "port", "address": NEW}}),
    (
        "opentelekomcloud_compute_instance_v2",
        {"opentelekomcloud_vpc_eip_v1": {"publicip": [{"port_id": "port", "ip_address": NEW}]}},
    ),
    ("flexibleengine_compute_instance_v2", {"flexibleengine_vpc_eip_associate": {"port_id": "port", "public_ip": NEW}}),
    ("scaleway_instance_server", {"scaleway_instance_ip": {"address": NEW}}),
    ("upcloud_server", {"upcloud_floating_ip_address": {"mac_address": "mac", "ip_address": NEW}}),
    ("vultr_instance", {"vultr_reserved_ip": {"instance_id": "vm", "subnet": NEW}}),
]


def machine_of(kind, others=()):
    mode = "data" if kind.startswith("data.") else "managed"
    own = resource(kind.removeprefix("data."), "it", mode=mode, **{"id": "vm", "name": "web"} | TYPES[kind][0])
    joined = [resource(other, "it", **{"id": "ip"} | attributes) for other, attributes in dict(others).items()]
    (machine,) = find_machines(parsed(own, *joined))
    return machine


def address(machine, kind):
    return machine.addresses[kind].value if kind in machine.addresses else None


@pytest.mark.parametrize("kind", TABLES)
def test_addresses_and_tags(kind):
    machine = machine_of(kind)
    found = address(machine, "public_ip"), address(machine, "private_ip"), machine.tags or machine.tag_list
    assert found == TYPES[kind][1:]


@pytest.mark.parametrize(("kind", "others"), JOINS)
def test_a_join_gives_the_public_address(kind, others):
    assert address(machine_of(kind, others), "public_ip") == NEW


def test_a_floating_address_that_adds_to_the_machines_own_does_not_replace_it():
    machine = machine_of("digitalocean_droplet", {"digitalocean_reserved_ip": {"droplet_id": "vm", "ip_address": NEW}})
    assert (address(machine, "public_ip"), NEW in machine.every_address) == (OUT, True)


def test_a_stopped_instance_has_no_public_address():
    machine = machine_of("aws_instance", {"aws_ec2_instance_state": {"instance_id": "vm", "state": "stopped"}})
    assert (address(machine, "public_ip"), machine.stale_addresses) == (None, {OUT})


def test_vsphere_tags_come_by_name():
    assert machine_of("vsphere_virtual_machine", {"vsphere_tag": {"id": "urn:tag", "name": "web"}}).tag_list == BARE


@pytest.mark.parametrize("name", ["v3.terraform-0.11.tfstate", "v4-attributes-flat.terraform-0.12.tfstate"])
def test_dotted_tag_keys_of_a_flatmap(name):
    machines = find_machines(state_in((SAMPLES / name).read_bytes(), name))
    tags = {machine.resource.address: machine.tags for machine in machines}
    assert tags["aws_instance.web[1]"] == {"Name": "web", "a.#": "y", "a.0": "x", "kubernetes.io/role": "node"}


@pytest.mark.parametrize("name", ["v4.terraform-1.15.tfstate", "show.json"])
def test_a_sensitive_tag_and_its_copy_are_left_out(name):
    (machine,) = find_machines(state_in((SAMPLES / name).read_bytes(), name))
    assert machine.tags == {"Name": "web", "kubernetes.io/role": "node"}
