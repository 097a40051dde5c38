# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Log in to a host as Ansible would: with its user, key or password, route and host keys, and your own variables.

The words after -- are a command for the host's shell, as they are for ssh. The exit status is that of ssh.
"""

from __future__ import annotations

import argparse

from ._in_ansible import add_inventory_arguments, go_on_in_ansible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s HOST [-i FILE] [options] [-- COMMAND]"
    parser.add_argument("host", metavar="HOST", help="a host's name in the inventory")
    add_inventory_arguments(parser)
    parser.add_argument("-u", "--user", dest="remote_user", metavar="USER", help="the user, as for ansible-playbook")
    parser.add_argument("--private-key", dest="private_key_file", metavar="FILE", help="a key, as for ansible-playbook")
    parser.add_argument("-t", "--tty", action="store_true", help="give the command a terminal, as ssh -t does")
    parser.set_defaults(remote_command=[])


def run(options: argparse.Namespace) -> int:
    go_on_in_ansible("ssh", options)
