# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The tasks that the roles `replace`, `launch`, `switch` and `retire` have for each host.

A host first says that it has arrived. Then one worker takes the role's step for all that have, and stores the result
for the others. `batch_queue` gives most of these results with no worker, so the functions here serve both.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._common.markers import fingerprint
from .._deploy import steps
from .._deploy.deployment import Deployment, continued, locked
from .._deploy.model import Step
from .._deploy.roster import CREATING
from .._inventory.records import find_host, inventory_records
from . import compat
from .deployment_run import SEEN, current_run
from .folders import deployment_folder

BATCH_STEPS = {
    "replace": Step.CHANGE,
    "launch": Step.CHANGE,
    "switch": Step.SWITCH,
    "leave": Step.LEAVE,
    "retire": Step.RETIRE,
}


def arrival(playbook: compat.RunningPlaybook, role: str, variables: Mapping[str, Any]) -> dict[str, Any]:
    """Say that the host has come to a role: no earlier task failed on it, and no condition left it out."""
    lacks_facts = CREATING in variables["group_names"] and compat.gathers_facts(playbook)
    has_facts = lacks_facts or "module_setup" in variables["ansible_facts"]
    return {"round": SEEN.round, "role": role, "has_facts": has_facts}


def changes_machine(playbook: compat.RunningPlaybook, role: str, host: str) -> bool:
    """Tell whether a host will be another machine after the role that it arrives at. Its connection must end then."""
    if role == "retire":
        return (playbook.registered(host, "_handoff_arrival") or {}).get("role") == "leave"
    return role != "switch"


def turned(host: str) -> dict[str, Any]:
    """Say that the host has turned to the machine that it has become."""
    records = inventory_records()
    is_instance = not find_host(records, host) and any(
        one.name == host for record in records for one in record.instance_hosts
    )
    return {"round": SEEN.round, "is_machine": not is_instance}


class BatchStep:
    """One role's step for the hosts of the batch that have arrived at it."""

    def __init__(self, playbook: compat.RunningPlaybook, task: Any, variables: Mapping[str, Any]) -> None:
        self._playbook, self._task, self._role = playbook, task, task.args["step"]
        arrivals = {
            name: playbook.registered(name, "_handoff_arrival") or {} for name in variables["ansible_play_batch"]
        }
        self.hosts = [
            name for name, one in arrivals.items() if (one.get("round"), one.get("role")) == (SEEN.round, self._role)
        ]
        name = fingerprint([SEEN.round, self._role, compat.task_id(task), self.hosts])
        self._file: Path = deployment_folder() / f"{name}.json"

    def stored_result(self) -> dict[str, Any] | None:
        """Return the result, if a worker that has ended has taken the step."""
        return dict(json.loads(self._file.read_text())) if self._file.exists() else None

    def take(self) -> dict[str, Any]:
        """Take the step, unless another host's worker has, and return its result."""
        with locked(deployment_folder()):
            if (result := self.stored_result()) is None:
                with continued(deployment_folder()) as deployment:
                    result = self._take(deployment)
                    self._file.write_text(json.dumps(result))
        return result

    def _take(self, deployment: Deployment) -> dict[str, Any]:
        names = self.hosts
        serials, were_old = [stack.state.serial for stack in deployment.stacks], bool(deployment.as_old)
        try:
            run = current_run(self._playbook, deployment.roster(), no_log=bool(self._task.no_log))
            result: dict[str, Any] = steps.take_role(steps.look(deployment, run), BATCH_STEPS[self._role], names)
        except steps.UnforeseenError:
            raise
        except HandoffError as error:
            deployment.failed |= {key for name in names for key in deployment.batch.get(name, ())}
            result = {"failed": True, "msg": str(error), "created": [], "replaced": [], "updated": []}
        result["leaving"] = [name for name in names if deployment.as_old.intersection(deployment.batch.get(name, ()))]
        result["readdressed"], deployment.has_moved_address = deployment.has_moved_address or were_old, False
        return result | {"changed": serials != [stack.state.serial for stack in deployment.stacks]}
