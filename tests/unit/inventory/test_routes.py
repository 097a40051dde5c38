import shlex

import pytest
from jinja2 import Environment

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._ssh.bastion import (
    PROXY_TEMPLATE,
    Bastion,
    proxy_option,
)
from support.inventory import list_inventory
from support.states import ec2, write_state


def test_each_state_uses_its_own_bastion_and_public_hosts_none(tmp_path):
    for name, address in (("a", "192.0.2.1"), ("b", "192.0.2.2")):
        gate = ec2("gate", public_ip=address, tags={"Role": "gate"})
        write_state(tmp_path / name, gate, ec2("db", private_ip="192.0.2.9"), ec2("web", public_ip="192.0.2.5"))
    run = list_inventory(tmp_path, project_path=["a", "b"], bastion="tag_Role_gate", exclude_tags={"Role": "gate"})
    hosts = run.hosts
    routes = {name: host["tf_bastion"]["address"] for name, host in hosts.items() if "ansible_ssh_common_args" in host}
    assert routes == {"db-a": "192.0.2.1", "db-b": "192.0.2.2"}
    assert hosts["db-a"]["ansible_control_path"] != hosts["db-b"]["ansible_control_path"]


@pytest.mark.parametrize(
    ("bastion", "message"),
    [
        ("gaet", "Did you mean 'gate'"),
        ("off", "The bastion off has no address"),
        ({"host": "gate", "key": "-----BEGIN\nkey"}, "must be the path of a private key"),
    ],
)
def test_a_bastion_that_cannot_serve_is_refused(listed, bastion, message):
    with pytest.raises(HandoffError, match=message):
        listed(ec2("gate", public_ip="192.0.2.9"), ec2("off", private_ip=""), ec2("app"), bastion=bastion)


def test_a_state_without_a_bastion_does_not_guess_among_those_of_others(tmp_path):
    for number, name in enumerate("ab"):
        write_state(tmp_path / name, ec2("gate", public_ip=f"192.0.2.{number + 7}"))
    write_state(tmp_path / "c", ec2("app"))
    with pytest.raises(HandoffError, match="could mean gate-a, gate-b for app"):
        list_inventory(tmp_path, project_path=["a", "b", "c"], bastion="gate")


def test_the_template_gives_the_command_that_a_connection_block_gets():
    user, address = "o'ps 100%", "2001:db8::1"
    usual = {"args": "", "user": "", "key": "", "checks": True}
    route = {"usual": usual, "target_args": "", "address": address, "user": user, "port": "2222"}
    jinja = Environment()
    jinja.filters |= {"quote": shlex.quote, "bool": bool}
    rendered = jinja.from_string(PROXY_TEMPLATE).render(tf_bastion=route)
    (_, of_template), of_block = shlex.split(rendered), proxy_option(Bastion(address, user, "2222"))
    assert shlex.split(of_template) == shlex.split(of_block)
