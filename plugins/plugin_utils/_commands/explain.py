# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Print where a host's name, address, login and route come from, and what was passed over. No secret is printed.

For the address of a resource that is no host, print why it is none.
"""

from __future__ import annotations

import argparse

from ._in_ansible import add_inventory_arguments, go_on_in_ansible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("subject", metavar="HOST", help="a host's name, or a resource's address")
    add_inventory_arguments(parser)


def run(options: argparse.Namespace) -> int:
    go_on_in_ansible("explain", options)
