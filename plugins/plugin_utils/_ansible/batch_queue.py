# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which tasks of a batch get a worker. The others are answered in Ansible's main process.

Whatever may fail goes to a worker, so that `rescue`, `ignore_errors` and the recap work as they do for any task.
"""

from __future__ import annotations

from typing import Any

from .._common.errors import HandoffError
from .._common.options import check_options
from . import compat
from .batch_tasks import BATCH_STEPS, BatchStep, arrival, changes_machine, turned
from .deployment_inventory import is_readable
from .deployment_run import SEEN, failed_steps
from .plans_ahead import PlansAhead
from .skipping import ROLES_AFTER_PLAN
from .templating import as_data, has_template

_LOCAL = ("local", "ansible.builtin.local")
_ROLES = {f"handoff.terraform.{role}" for role in ROLES_AFTER_PLAN}


def dispatch(queued: compat.QueuedTask, ahead: PlansAhead) -> None:
    """Answer a host's task, or start its worker."""
    task = queued.task
    step = task.args["step"] if task.action == "handoff.terraform._deploy" else None
    if (step or compat.validated_role(task) in _ROLES) and (result := _known_result(queued)) is not None:
        queued.answer(as_data(result | {"failed": False}))
    elif step in BATCH_STEPS and not BatchStep(compat.RunningPlaybook(), task, queued.variables).stored_result():
        ahead.collect()
        queued.start()
        queued.wait_for_workers()
        ahead.start()
    elif step in ("plan", "apply"):
        queued.start()
        queued.wait_for_workers()  # Ansible would look for the result a thousand times a second.
    else:
        queued.start()


def _known_result(queued: compat.QueuedTask) -> dict[str, Any] | None:
    task = queued.task
    if not queued.can_be_answered or task.check_mode or queued.variables["ansible_check_mode"]:
        return None
    if compat.validated_role(task):
        passes = not queued.inherits_conditions and _has_valid_arguments(queued)
        return {"msg": "The arg spec validation passed"} if passes else None
    if SEEN.stop or failed_steps() or failed_steps(that_stop=True):
        return None
    playbook, step = compat.RunningPlaybook(), task.args["step"]
    if step in BATCH_STEPS:
        batch_step = BatchStep(playbook, task, queued.variables)
        result = batch_step.stored_result() if queued.host in batch_step.hosts else None
        return None if not result or result.get("failed") else result
    if queued.inherits_conditions:
        return None
    # A local connection has nothing to close, no host key, and no address that could lead to the old machine.
    is_local = queued.variables.get("ansible_connection", task.connection) in _LOCAL
    if step == "arrive" and (is_local or not changes_machine(playbook, task.args["role"], queued.host)):
        return arrival(playbook, task.args["role"], queued.variables)
    return turned(queued.host) if step == "return" and is_local and is_readable(playbook) else None


def _has_valid_arguments(queued: compat.QueuedTask) -> bool:
    spec = queued.task.args["argument_spec"]
    names = {*queued.task.args["provided_arguments"], *(spec.keys() & queued.variables.keys())}
    given = {name: queued.variables.get(name) for name in names}
    if any(value is None or has_template(value) for value in given.values()):
        return False
    try:
        check_options(given, spec)
    except HandoffError:
        return False
    return True
