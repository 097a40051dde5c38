"""Static addresses that only cloud-init's network configuration holds."""

import base64

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._machines.network_config import static_addresses
from support.machines import best, machines_in
from support.states import resource

STATIC = "version: 2\nethernets: {ens3: {addresses: [192.0.2.1/24], nameservers: {addresses: [192.0.2.53]}}}"
DISK = resource("libvirt_cloudinit_disk", "it", id="iso", path="/tmp/iso", network_config=STATIC)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (STATIC, ["192.0.2.1"]),
        ("network: {bonds: {a: {addresses: [192.0.2.2/24: {label: x}]}}}", ["192.0.2.2"]),
        (
            "ethernets: {lo: {addresses: [192.0.2.9]}, a: {addresses: [192.0.2.2]}, "
            "b: {addresses: [192.0.2.1], routes: [to: default]}}",
            ["192.0.2.1", "192.0.2.2"],
        ),
        (
            "config: [{subnets: [{type: dhcp}, {type: static, address: 192.0.2.1/24}]}, "
            "{type: nameserver, address: 192.0.2.53}]",
            ["192.0.2.1"],
        ),
        ("network: {config: disabled}", []),
        ("network: disabled", []),
        (f"network: {base64.b64encode(STATIC.encode()).decode()}\nnetwork.encoding: base64", ["192.0.2.1"]),
        ("[" * 5000, []),
    ],
    ids=range(8),
)
def test_the_forms(text, expected):
    assert static_addresses(text) == expected


@pytest.mark.parametrize(
    "resources",
    [
        [resource("libvirt_domain", "it", cloudinit="iso"), DISK],
        [
            resource("libvirt_domain", "it", devices={"disks": [{"source": {"volume": {"volume": "seed"}}}]}),
            resource("libvirt_volume", "it", name="seed", create={"content": {"url": "/tmp/iso"}}),
            DISK,
        ],
        [resource("lxd_instance", "it", config={"cloud-init.network-config": STATIC})],
        [
            resource("proxmox_vm_qemu", "it", disk=[{"iso": "iso"}]),
            resource("proxmox_cloud_init_disk", "it", id="iso", network_config=STATIC),
        ],
        [
            resource("proxmox_virtual_environment_vm", "it", initialization=[{"network_data_file_id": "file"}]),
            resource("proxmox_virtual_environment_file", "it", id="file", source_raw=[{"data": STATIC}]),
        ],
        [
            resource("proxmox_vm_qemu", "it", cicustom="user=nfs:u,network=nfs:n", target_node="a"),
            resource("proxmox_virtual_environment_file", "it", id="nfs:n", node_name="b", source_file=[{"path": "n"}]),
            resource("local_file", "it", filename="n", content=STATIC),
        ],
        [resource("vsphere_virtual_machine", "it", extra_config={"guestinfo.metadata": STATIC})],
        [resource("xenorchestra_vm", "it", cloud_network_config=STATIC)],
    ],
    ids=lambda resources: resources[0]["type"],
)
def test_where_it_is_recorded(resources):
    assert [best(machine, "private_ip") for machine in machines_in(*resources)] == ["192.0.2.1"]


def test_what_the_guest_reports_comes_first():
    domain = resource("libvirt_domain", "it", cloudinit="iso", network_interface=[{"addresses": ["192.0.2.7"]}])
    assert [best(machine, "private_ip") for machine in machines_in(domain, DISK)] == ["192.0.2.7"]
