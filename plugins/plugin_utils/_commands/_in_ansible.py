# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the subcommands that read an inventory share: Ansible's flags, and a new interpreter to go on in."""

from __future__ import annotations

import argparse
import json
import os
import sys
from typing import NoReturn

from ._installed import COLLECTIONS_FOLDER

# Ansible accepts only a collection that its own loader has imported, so the rest runs in a new interpreter. It takes
# the collection that Ansible's own commands would take, and this command's only if they would find none.
_PROGRAM = """
import importlib.util, json, sys
collections, module, arguments = sys.argv[1:]
sys.path.append(collections)
from ansible.plugins.loader import init_plugin_loader
init_plugin_loader()
names = [f"ansible_collections.handoff.terraform.plugins.plugin_utils._ansible.{name}" for name in ("command", module)]
if not all(map(importlib.util.find_spec, names)):
    sys.exit("handoff-terraform: Ansible finds an older handoff.terraform than this command's. Upgrade the collection.")
command, subcommand = map(importlib.import_module, names)
sys.exit(command.run(subcommand.main, json.loads(arguments)))
"""


def add_inventory_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of Ansible's commands that bear on an inventory, under the names that Ansible keeps them by."""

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


def go_on_in_ansible(module: str, options: argparse.Namespace) -> NoReturn:
    """Become a process that calls `main(arguments)` of this module of `_ansible`, and exits with what that returns."""
    program = [sys.executable, "-P", "-c", _PROGRAM]
    os.execv(sys.executable, [*program, str(COLLECTIONS_FOLDER), module, json.dumps(vars(options))])
