# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Settle a machine that you have dealt with by hand, and drop the host keys that the record has for it.

Later deployments take it for configured and in service. Neither the machine nor the state is changed.
"""

from __future__ import annotations

import argparse

from ._in_ansible import add_inventory_arguments, go_on_in_ansible


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("host", metavar="HOST", help="a host's name, or an address that status shows")
    add_inventory_arguments(parser)


def run(options: argparse.Namespace) -> int:
    go_on_in_ansible("forget", options)
