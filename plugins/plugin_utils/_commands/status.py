# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Say who is deploying, which machines are unfinished and what to do about each, and who deployed last.

It only reads. The exit status is 0 if all is settled, 3 if a deployment has the lease or a machine is unfinished, and 1
if that could not be found out.
"""

from __future__ import annotations

import argparse

from ._in_ansible import add_inventory_arguments, go_on_in_ansible

_JSON = """The JSON is {"version": 1, "sources": [...]}. Each source has a `name`, with /WORKSPACE unless that is the
default; a `lease`, which is null or has `who`, `since`, `commit` and `job`; the unfinished `machines`, each with
`host` (null if no name is known), `address` and `phase`; and the `history` of the last 20 deployments, newest first.
An entry of that has the members of a lease, `until`, `changes` and `result`: succeeded, failed, or unfinished if the
run goes on or was killed. The phases are waiting, draining, changing, unconfigured, switching, retiring, passed,
returning and failed."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _JSON
    add_inventory_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, for a program")


def run(options: argparse.Namespace) -> int:
    go_on_in_ansible("status", options)
