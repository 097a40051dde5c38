"""Which host key a converted step expects, and what else a `connection` block gives ssh."""

import shlex

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.model import Host
from ansible_collections.handoff.terraform.plugins.plugin_utils._inventory.records import InventoryRecord
from ansible_collections.handoff.terraform.plugins.plugin_utils._provisioning.pins import Pins
from ansible_collections.handoff.terraform.plugins.plugin_utils._ssh.connection_block import ssh_arguments
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.model import Resource
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.reused_ids import signs_of_replacement


@pytest.fixture
def pin(tmp_path):
    """The name under which the key at an address is kept, while the machine `web` has 192.0.2.1."""

    def name(instance, address="192.0.2.1", port="22", kind="aws_instance", web="i-1", **attributes):
        resource = Resource("", True, kind, "web", None, attributes)
        host, record = Host("source", resource), InventoryRecord(tmp_path, [])
        host.addresses, host.variables = ["192.0.2.1"], {"tf_id": web}
        host.signs_of_replacement = signs_of_replacement(resource)
        record.finish([host])
        return Pins(tmp_path / "pins", [record], instance).options(address, port)[0]

    return name


def test_all_steps_on_a_machine_share_the_pin_that_the_inventory_has(pin):
    assert pin("i-1") == pin("setup") == "HostKeyAlias=aws_instance.i-1"
    assert pin("i-1", port="2222") == pin("setup", port="2222") != pin("setup", port="2222", web="i-2")


def test_an_unknown_address_is_pinned_for_the_instance(pin):
    assert pin("a", "example.test") == pin("a", "example.test", web="i-2")
    assert len({pin("a", "example.test"), pin("b", "example.test"), pin("a", "other.test")}) == 3


def test_a_replacement_under_the_same_id_gets_a_new_pin(pin):
    old, new = (pin("i-1", kind="proxmox_vm_qemu", network=[{"macaddr": address}]) for address in "ab")
    assert old != new


@pytest.mark.parametrize(("agent", "forwards"), [(None, "no"), (False, "no"), ("", "no"), ("true", "yes")])
def test_the_bastion_is_pinned_too_and_the_agent_stays_at_home(agent, forwards):
    connection = {"host": "inner", "port": 2222, "bastion_host": "192.0.2.1", "agent": agent}
    options = shlex.split(ssh_arguments(connection, str, lambda address, port: [f"Pin={address}:{port}"]))
    (proxy,) = (option for option in options if option.startswith("ProxyCommand"))
    assert {f"ForwardAgent={forwards}", "Pin=inner:2222"} <= set(options)
    assert ("Pin=192.0.2.1:2222" in proxy, "StrictHostKeyChecking=no" in proxy) == (True, False)
