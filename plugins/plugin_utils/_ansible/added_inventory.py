# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`handoff_inventory`: our inventory file in a run whose command line cannot name it, as in AWX."""

from __future__ import annotations

import multiprocessing
from pathlib import Path

from ansible.errors import AnsibleError

from .._common.errors import HandoffError
from .._common.options import check_value
from .._inventory.records import inventory_records
from . import compat

_outcomes: list[str] = []
"""Why the inventory could not be added, or empty text if it was. Workers are forked, and so inherit this."""


def add_inventory(given: object, folder: Path) -> None:
    """Add the inventory, once. Ansible drops an error in a task's name, so `check_added_inventory` raises it."""
    if _outcomes or multiprocessing.parent_process():
        return
    try:
        _add(folder / check_value(given, {"type": "path", "empty": "error"}, "handoff_inventory"))
    except (AnsibleError, HandoffError) as error:
        _outcomes.append(str(error))
    else:
        _outcomes.append("")


def check_added_inventory() -> None:
    """In a task, raise the error that adding the inventory met."""
    if not _outcomes:
        raise HandoffError(
            "handoff_inventory could not be read here. Give it as plain text, and use `strategy: linear`."
        )
    if _outcomes[0]:
        raise HandoffError(_outcomes[0])


def _add(path: Path) -> None:
    if not path.exists():
        raise HandoffError(f"handoff_inventory is {path}, which does not exist. It starts at the playbook's folder.")
    if any(record.path.resolve().is_relative_to(path.resolve()) for record in inventory_records()):
        return
    playbook = compat.RunningPlaybook()
    machines = playbook.inventory.groups.get("terraform")
    if machines and machines.get_hosts() and not inventory_records():
        raise HandoffError(
            "The job's own inventory holds a copy of Terraform's machines, which would keep those that the deployment "
            "destroys. Beside handoff_inventory, give the job an inventory without the group terraform."
        )
    playbook.add_inventory(path)
