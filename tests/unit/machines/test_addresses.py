"""Which address is a machine's own, when a state records several."""

import pytest

from support.machines import best, machines_in
from support.states import ec2, resource

REAL, OTHER, FLOATING = "192.0.2.1", "192.0.2.2", "203.0.113.9"
VIRTUAL = """
    lo lo:0 docker0 br-5f3a9c virbr0 lxdbr0 cni0 flannel.1 cali12ab cilium_host kube-ipvs0 veth1 podman0 dummy0
    tailscale0 wg0 tun0 zt3jnk br0
"""


def proxmox(name, interfaces, **more):
    lists = {"network_interface_names": list(interfaces), "ipv4_addresses": list(interfaces.values())}
    return resource("proxmox_virtual_environment_vm", name, **lists, **more)


def lxd(kind, field, interfaces, **more):
    records = {name: {"name": name, field: [{"address": found[0]}]} for name, found in interfaces.items()}
    return resource(kind, "it", interfaces=records, ipv4_address=FLOATING, **more)


@pytest.mark.parametrize("name", [*VIRTUAL.split(), "vEthernet (nat)", "Loopback Pseudo-Interface 1"])
def test_a_virtual_interface_loses_to_the_real_one(name):
    interfaces = {name: [FLOATING], "ens18": [REAL]}
    machines = machines_in(
        proxmox("vm", interfaces),
        resource("proxmox_virtual_environment_container", "it", ipv4={name: FLOATING, "ens18": REAL}),
        lxd("lxd_instance", "ips", interfaces) if name != "br0" else proxmox("again", interfaces),
    )
    assert [best(machine, "private_ip") for machine in machines] == [REAL] * 3


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        (proxmox("it", {"lo": ["127.0.0.1"], "docker0": ["172.17.0.1"]}), None),
        (proxmox("it", {"lo": ["127.0.0.1"], "wg0": [OTHER]}), OTHER),
        (proxmox("it", {"eth0": [], "br0": [REAL]}), REAL),
        (
            proxmox(
                "it",
                {"eth0": [FLOATING, REAL]},
                initialization=[{"ip_config": [{"ipv4": [{"address": f"{REAL}/24"}]}]}],
            ),
            REAL,
        ),
        (
            proxmox(
                "it",
                {"odd0": [OTHER], "tap0": [REAL]},
                mac_addresses=["02:00:00:00:00:01", "bc:24:11:00:00:01"],
                network_device=[{"mac_address": "BC:24:11:00:00:01"}],
            ),
            REAL,
        ),
        (lxd("incus_instance", "ip_addresses", {"docker0": [FLOATING], "eth0": [REAL]}), REAL),
        (lxd("incus_instance", "ip_addresses", {"docker0": [FLOATING]}), None),
        (lxd("lxd_instance", "ips", {"eth0": [REAL]}, config={"user.access_interface": "wg0"}), FLOATING),
        (
            resource(
                "vsphere_virtual_machine",
                "it",
                default_ip_address="172.17.0.1",
                guest_ip_addresses=["172.17.0.1", "10.244.1.0", "100.101.1.1", REAL],
            ),
            REAL,
        ),
        (resource("vsphere_virtual_machine", "it", default_ip_address="100.101.1.1", guest_ip_addresses=[REAL]), REAL),
        (resource("vsphere_virtual_machine", "it", default_ip_address="100.101.1.1"), "100.101.1.1"),
        (resource("xenorchestra_vm", "it", ipv4_addresses=["172.17.0.1", "172.18.0.1"]), None),
        (resource("proxmox_vm_qemu", "it", default_ipv4_address="172.18.0.1", ipconfig0=f"ip={REAL}/24"), REAL),
        (resource("xenorchestra_vm", "it", ipv4_addresses=["192.168.122.1", REAL]), REAL),
        (resource("proxmox_lxc_guest", "it", networks=[{"net3": [{"ipv4": [{"address": f"{REAL}/24"}]}]}]), REAL),
        (resource("linode_instance", "it", interface=[{"ipv4": [{"vpc": REAL}]}]), REAL),
    ],
)
def test_what_a_guest_reports(machine, expected):
    assert best(*machines_in(machine), "private_ip") == expected


def test_libvirt_reads_the_data_source_of_its_interfaces():
    interfaces = [{"name": "docker0", "addrs": [{"addr": OTHER}]}, {"name": "vnet3", "addrs": [{"addr": REAL}]}]
    addresses = resource("libvirt_domain_interface_addresses", "it", mode="data", domain="vm", interfaces=interfaces)
    assert best(*machines_in(resource("libvirt_domain", "it", name="vm"), addresses), "private_ip") == REAL


def test_an_address_that_two_guests_hold_loses_to_their_own():
    machines = machines_in(proxmox("a", {"eth0": [FLOATING, REAL]}), proxmox("b", {"eth0": [FLOATING, OTHER]}))
    assert [(best(one, "private_ip"), one.shared_addresses) for one in machines] == [(REAL, {}), (OTHER, {})]


def test_a_shared_address_is_reported_when_there_is_no_other():
    machines = machines_in(
        proxmox("a", {"eth0": [FLOATING], "eth1": ["10.244.1.1"]}), proxmox("b", {"eth0": [FLOATING]})
    )
    assert [one.shared_addresses for one in machines] == [
        {FLOATING: ["proxmox_virtual_environment_vm.b"]},
        {FLOATING: ["proxmox_virtual_environment_vm.a"]},
    ]


def test_a_floating_address_that_is_assigned_twice_is_given_to_neither():
    servers = [resource("hcloud_server", name, id=name) for name in "ab"]
    assigned = [resource("hcloud_floating_ip_assignment", name, server_id=name, floating_ip_id=7) for name in "ab"]
    machines = machines_in(*servers, *assigned, resource("hcloud_floating_ip", "it", id="7", ip_address=FLOATING))
    assert [best(machine, "public_ip") for machine in machines] == [None, None]


def test_an_elastic_ip_that_has_moved_is_stale_on_its_former_machine():
    old, new = machines_in(
        ec2("old", public_ip=FLOATING), ec2("new"), resource("aws_eip", "it", instance="i-new", public_ip=FLOATING)
    )
    assert (best(old, "public_ip"), old.stale_addresses, best(new, "public_ip")) == (None, {FLOATING}, FLOATING)
    assert old.corrections == {"public_ip": ""}


@pytest.mark.parametrize("own", [None, "203.0.113.1"])
@pytest.mark.parametrize(
    "tie",
    [
        resource("aws_network_interface_attachment", "it", instance_id="i-it", network_interface_id="eni-2"),
        resource("aws_network_interface", "it", id="eni-2", private_ip=OTHER, attachment=[{"instance": "i-it"}]),
    ],
)
def test_an_elastic_ip_on_a_second_interface_adds_to_the_machines_own(own, tie):
    (machine,) = machines_in(
        ec2("it", public_ip=own, primary_network_interface_id="eni-1"),
        tie,
        resource("aws_eip", "it", instance="i-it", network_interface="eni-2", public_ip=FLOATING),
    )
    assert (best(machine, "public_ip"), best(machine, "private_ip")) == (own or FLOATING, REAL)
    assert FLOATING in machine.every_address


def test_second_interfaces_on_other_clouds():
    machines = machines_in(
        resource(
            "google_compute_instance", "it", network_interface=[{}, {"access_config": [{"nat_ip": "203.0.113.1"}]}]
        ),
        resource("openstack_compute_instance_v2", "it", id="vm"),
        resource("openstack_compute_interface_attach_v2", "it", instance_id="vm", port_id="port"),
        resource("openstack_networking_floatingip_v2", "it", port_id="port", address="203.0.113.2"),
        resource("azurerm_linux_virtual_machine", "it", network_interface_ids=["/NIC/1", "/NIC/2"]),
        resource("azurerm_network_interface", "a", id="/nic/1", private_ip_address=REAL),
        resource("azurerm_network_interface", "b", id="/nic/2", ip_configuration=[{"public_ip_address_id": "/ip"}]),
        resource("azurerm_public_ip", "it", id="/ip", ip_address="203.0.113.3"),
    )
    assert [best(machine, "public_ip") for machine in machines] == [f"203.0.113.{last}" for last in (1, 2, 3)]


def test_a_connection_may_go_by_the_providers_name_or_id():
    container, instance = machines_in(
        resource("docker_container", "it", id="abc", name="app", labels=[{"label": "Name", "value": "shown"}]),
        ec2("it"),
    )
    assert (container.name, best(container, "name"), best(container, "id")) == ("shown", "app", "abc")
    assert (best(instance, "name"), best(instance, "id")) == (None, "i-it")
