"""After the role `replace` or `launch`, a host is the new machine: its connection, host key and facts."""

import json
import os
import re
import sys

import pytest

from support.tutorial import shop_with_lab

NETWORK = f"127.{30 + os.getpid() % 200}.0"
BASTION = """
resource "terraform_data" "bastion" {
  triggers_replace = var.image
  input = { name = "bastion", address = "NETWORK.${substr(var.image, 1, 1)}", tags = { Image = var.image } }
  lifecycle { create_before_destroy = CREATES_FIRST }
}
"""
SETTINGS = """
handoff_serial: 1
handoff_timeout: 30s
handoff_cloud_init: false
handoff_hold: [terraform_data.attachment]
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
    """A shop of one web machine."""
    with shop_with_lab(tmp_path, core) as shop:
        (shop.root / "note.yml").write_text(NOTE)
        (shop.root / "group_vars/all.yml").write_text(SETTINGS)
        shop.env |= {"ANSIBLE_PYTHON_INTERPRETER": sys.executable, "TF_VAR_machines": "1"}
        shop.shell("./lab up && terraform -chdir=terraform init")
        yield shop


def destroy_first_and_keep_the_address(shop):
    main = shop.root / "terraform/main.tf"
    text = re.sub(r"cidrhost\(.*", f'"{NETWORK}.99"', main.read_text())
    main.write_text(text.replace("create_before_destroy = true", ""))


def journal(shop):
    return (shop.root / "../shop-lab/journal").read_text().splitlines()


def test_a_new_machine_at_the_old_address_has_its_own_host_key_and_facts(shop, tmp_path):
    destroy_first_and_keep_the_address(shop)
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


def deploy_with_bastion(shop, *, creates_first):
    bastion = BASTION.replace("NETWORK", NETWORK).replace("CREATES_FIRST", json.dumps(creates_first))
    (shop.root / "terraform/bastion.tf").write_text(bastion)
    with (shop.root / "inventory/terraform.yml").open("a") as file:
        file.write("bastion: bastion\n")
    shop.shell("terraform -chdir=terraform apply -auto-approve")
    shop.shell("ansible-playbook handoff.terraform.deploy -e handoff_gather_facts=false")
    return journal(shop)[:4]


@pytest.mark.slow
def test_deploy_replaces_a_bastion_and_the_machines_behind_it(shop):
    destroy_first_and_keep_the_address(shop)
    noted = deploy_with_bastion(shop, creates_first=False)
    assert noted == ["bastion v1 -", "bastion v2 -", "web-0 v1 -", "web-0 v2 -"]


def test_deploy_launches_a_bastion_and_the_machines_behind_it(shop):
    """When the web machine has its turn, the old bastion takes no more logins."""
    noted = deploy_with_bastion(shop, creates_first=True)
    assert noted == ["bastion v2 -", "bastion v1 -", "web-0 v2 -", "web-0 v1 -"]
