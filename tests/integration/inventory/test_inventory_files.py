"""`inventory_files`, with texts that Terraform generates."""

import pytest

from support.fleet import Fleet, machine, site
from support.terraform import Terraform

PROJECT = """
resource "terraform_data" "node" {
  count = 2
  input = "192.0.2.${count.index + 1}"
}
resource "terraform_data" "inventory" {
  triggers_replace = "no machine"
  input            = templatefile("hosts.tftpl", { addresses = reverse(terraform_data.node[*].output) })
}
output "secrets" {
  sensitive = true
  value = yamlencode({
    all = { vars = { pin = "S3cret {{ 6 * 7 }}" }, hosts = { first = { note = "{{ 6 * 7 }}" } } }
  })
}
"""
TEMPLATE = """
[nodes]
first ansible_host=${addresses[0]} motto="{{ 6 * 7 }}"
${addresses[1]}
[cluster:children]
nodes
[cluster:vars]
ansible_user=ops
"""


@pytest.mark.every_core
def test_in_a_play_and_in_a_stored_listing(ansible, tmp_path):
    terraform = Terraform(tmp_path / "terraform")
    (terraform.folder / "main.tf").write_text(PROJECT)
    (terraform.folder / "hosts.tftpl").write_text(TEMPLATE)
    terraform.init()
    terraform.apply()
    config = ansible.configure(
        project_path="terraform",
        machine_types={"terraform_data": {"private_ip": "output", "skip_if": "triggers_replace"}},
        inventory_files=["terraform_data.inventory", "output.secrets"],
    )
    listing = ansible.inventory(config, "--export")
    assert ("S3cret" in listing.output, listing.stderr.count("[WARNING]")) == (False, 1)
    assert "is evaluated: motto, note, pin. Move them" in " ".join(listing.stderr.split())
    stored = ansible.write("stored", f"#!/bin/sh\ncat {ansible.write('listing.json', listing.stdout)}\n")
    stored.chmod(0o755)
    names = ("groups.nodes | join(' ')", "tf_address", "ansible_user", "motto", "note", "pin")
    show = {"name": "show", "debug": {"msg": [f"{{{{ {name} }}}}" for name in names]}}
    for inventory in (config, stored):
        run = ansible.playbook(
            [{"hosts": "cluster:&first", "gather_facts": False, "tasks": [show]}], inventory=inventory
        )
        assert run.result("show", "first")["msg"] == [
            "first node-0",
            "terraform_data.node[1]",
            "ops",
            "{{ 6 * 7 }}",
            "{{ 6 * 7 }}",
            "S3cret {{ 6 * 7 }}",
        ]


def test_a_machine_keeps_its_groups_in_a_roll_that_changes_its_address(core, tmp_path):
    web = machine("web", "count = 2", ip='"127.0.${substr(var.image, 1, 1)}.${count.index + 1}"')
    text = "[app]\\nfirst ansible_host=${terraform_data.web[0].output.ip}\\n${terraform_data.web[1].output.ip}"
    output = f'output "inventory" {{ value = "{text}" }}'
    show = {"name": "show", "debug": {"msg": "{{ ansible_host }} {{ groups.app | join(' ') }}"}}
    plays = site({"serial": 1, "post_tasks": [show]})
    fleet = Fleet(core, tmp_path).lay_out(web + output, plays, inventory_files="output.inventory").build()
    run = fleet.run(image="v2")
    assert [run.result("show", host)["msg"] for host in ("first", "web-1")] == [
        "127.0.2.1 first web-1",
        "127.0.2.2 first web-1",
    ]
