# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`handoff-terraform status`: reads the record of each state that a deployment would, and prints what it says."""

from __future__ import annotations

import json
import signal
from typing import Any

from ansible.utils.display import Display

from .._deploy.status import Status, read_statuses
from .._deploy.status_report import as_json, as_text
from .._inventory.records import inventory_records
from . import compat
from .command import read_deployment_inventory

_UNSETTLED = 3


def main(arguments: dict[str, Any]) -> int:
    settings = read_deployment_inventory(arguments)[1]
    statuses = read_statuses(inventory_records(), settings, compat.ansible_home(), Display())
    _warn(statuses)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `status | head` ends quietly.
    print(json.dumps(as_json(statuses), indent=2) if arguments["json"] else as_text(statuses))
    return 0 if all(status.is_settled for status in statuses) else _UNSETTLED


def _warn(statuses: list[Status]) -> None:
    for status in statuses:
        if status.journal.no_place:
            Display().warning(f"{status.journal.no_place} If deployments set handoff_progress_path, give it with -e.")
        # A deployment that runs may have retired the machine between our reading of the state and that of the record.
        if not status.journal.found.lease and (strays := status.strays):
            Display().warning(
                f"{status.name} has {', '.join(strays)} set aside, and the record does not say why. To keep it, move "
                "it back with `terraform state mv`. A plain `terraform apply` destroys it."
            )
