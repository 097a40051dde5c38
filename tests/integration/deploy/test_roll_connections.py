"""After the role `replace`, a host is the new machine: its connection, host key and facts."""

import json
import sys

import pytest

from support.tutorial import shop_with_lab

BASTION = """
resource "terraform_data" "bastion" {
  triggers_replace = var.image
  input = { name = "bastion", address = "127.${var.network}.${substr(var.image, 1, 1)}.99", tags = {} }
  provisioner "local-exec" { command = "../lab boot bastion ${self.input.address} ${var.image}" }
  provisioner "local-exec" {
    when    = destroy
    command = "../lab halt bastion"
  }
}
"""
SETTINGS = """
handoff_serial: 1
handoff_timeout: 30s
handoff_cloud_init: false
handoff_variables: {image: v2}
handoff_destroy_tasks: note.yml
handoff_check_tasks: note.yml
"""
NOTE = """
- name: Note which machine answers, and whose facts the host has
  handoff.terraform.remote_exec:
    inline: echo {{ inventory_hostname }} $IMAGE {{ ansible_facts.env.IMAGE | default('-') }} >> ~/../journal
"""


@pytest.fixture
def shop(tmp_path, core):
    """One web machine, which keeps its address when it is replaced."""
    with shop_with_lab(tmp_path, core) as shop:
        main = shop.root / "terraform/main.tf"
        main.write_text(main.read_text().replace("md5(var.image)", '"00"').replace("= 3\n", "= 1\n"))
        (shop.root / "note.yml").write_text(NOTE)
        (shop.root / "group_vars/all.yml").write_text(SETTINGS)
        shop.env["ANSIBLE_PYTHON_INTERPRETER"] = sys.executable
        shop.shell("./lab up && terraform -chdir=terraform init")
        yield shop


def journal(shop):
    return (shop.root / "../shop-lab/journal").read_text().splitlines()


def test_a_new_machine_at_the_old_address_has_its_own_host_key_and_facts(shop, tmp_path):
    inventory = shop.root / "inventory/terraform.yml"
    inventory.write_text(inventory.read_text().replace("host_keys: per_machine", ""))
    shop.env["ANSIBLE_SSH_COMMON_ARGS"] += (
        f" -o StrictHostKeyChecking=accept-new -o UserKnownHostsFile={tmp_path}/known"
    )
    note = {"import_tasks": "note.yml"}
    roll = {"hosts": "tf_replacing", "pre_tasks": [note], "roles": ["handoff.terraform.replace"], "post_tasks": [note]}
    plays = [{"hosts": "localhost", "gather_facts": False, "roles": ["handoff.terraform.plan"]}, roll]
    (shop.root / "site.yml").write_text(json.dumps(plays))
    shop.shell("terraform -chdir=terraform apply -auto-approve && ansible-playbook site.yml")
    assert journal(shop) == ["web-0 v1 v1", "web-0 v2 v2"]


def test_deploy_rolls_a_bastion_and_the_machines_behind_it(shop):
    (shop.root / "terraform/bastion.tf").write_text(BASTION)
    with (shop.root / "inventory/terraform.yml").open("a") as file:
        file.write("bastion: bastion\n")
    shop.shell("terraform -chdir=terraform apply -auto-approve")
    shop.shell("ansible-playbook handoff.terraform.deploy -e handoff_gather_facts=false")
    assert journal(shop)[:4] == ["bastion v1 -", "bastion v2 -", "web-0 v1 -", "web-0 v2 -"]
