# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Print where a host's name, address, login and route come from, and what was passed over. No secret is printed.

For the address of a resource that is no host, print why it is none.
"""

from __future__ import annotations

import argparse
import json
import os
import sys

# Ansible accepts only a collection that its own loader has imported, so the rest runs in a new interpreter.
_IN_ANSIBLE = """
import importlib.util, json, sys
from ansible.plugins.loader import init_plugin_loader
init_plugin_loader()
name = "ansible_collections.handoff.terraform.plugins.plugin_utils._ansible.explain"
if not importlib.util.find_spec(name):
    sys.exit("handoff-terraform: Ansible finds an older handoff.terraform than this command's. Upgrade the collection.")
sys.exit(importlib.import_module(name).main(json.loads(sys.argv[1])))
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of Ansible's commands that bear on an inventory, under the names that Ansible keeps them by."""
    parser.add_argument("subject", metavar="HOST", help="a host's name, or a resource's address")

    def add_list(*flags: str, dest: str, metavar: str, about: str) -> None:
        parser.add_argument(*flags, dest=dest, metavar=metavar, action="append", default=[], help=about)

    add_list(
        "-i", "--inventory", dest="inventory", metavar="FILE", about="the inventory; by default that of ansible.cfg"
    )
    add_list("-e", "--extra-vars", dest="extra_vars", metavar="VARS", about="variables, as for ansible-playbook")
    add_list("--vault-id", dest="vault_ids", metavar="ID", about="a vault identity")
    add_list("--vault-password-file", dest="vault_password_files", metavar="FILE", about="a vault's password")
    parser.add_argument("-J", "--ask-vault-pass", action="store_true", help="ask for a vault's password")
    parser.add_argument(
        "--playbook-dir",
        dest="basedir",
        metavar="DIR",
        default=".",
        help="the folder of the playbook, whose group_vars count too; by default the current one",
    )


def run(options: argparse.Namespace) -> int:
    os.execv(sys.executable, [sys.executable, "-P", "-c", _IN_ANSIBLE, json.dumps(vars(options))])
