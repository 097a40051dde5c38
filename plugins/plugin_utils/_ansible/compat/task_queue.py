# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Seeing a host's task in the main process before a worker is forked for it, and giving its result in place of one.

A worker costs more than all the rest of a task that is skipped, or that only looks something up.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ansible.release import __version__
from ansible.template import Templar

from ..._common.options import as_list
from .templates import MARKS_TEMPLATES

_VERSION = tuple(map(int, __version__.split(".")[:2]))
_NEWEST_TRIED = (2, 22)
"""The form of a result often changes. In a later version `watch_queue` does nothing, and runs are only slower."""


class QueuedTask:
    """One task for one host. Either `start` or `answer` must be called, once."""

    def __init__(self, strategy: Any, start: Callable[..., None], host: Any, task: Any, variables: Any, context: Any):
        self.task = task
        self.host: str = host.name
        self.variables: dict[str, Any] = variables
        self.start: Callable[[], None] = functools.partial(start, strategy, host, task, variables, context)
        """Forks the worker, as Ansible would have."""
        self._strategy = strategy
        self._entry = {"host": host, "task": task, "task_vars": variables, "play_context": context}

    @property
    def can_be_answered(self) -> bool:
        """Whether the task has no keyword that would have a worker change or pass on its result."""
        task = self.task
        return not (task.no_log or task.delegate_to or task.notify or task.run_once)

    @property
    def file(self) -> Path:
        """The file in which the task is written."""
        return Path(self.task.get_path().rpartition(":")[0])

    @property
    def own_conditions(self) -> list[str]:
        written = getattr(self.task, "_when", None)
        return [] if isinstance(written, type) else as_list(written)  # The class Sentinel stands for none.

    @property
    def inherits_conditions(self) -> bool:
        """Whether a role, a block or an import has added to the task's own `when`."""
        return len(as_list(self.task.when)) > len(self.own_conditions)

    def false_condition(self) -> str | None:
        """Return the first of the task's own conditions that does not hold. Raise `AnsibleError` for a broken one."""
        return next((condition for condition in self.own_conditions if not self._holds(condition)), None)

    def answer(self, result: dict[str, Any]) -> None:
        """End the task with a result that is no failure. Ansible registers, counts and shows it as it does any."""
        strategy, host, task = self._strategy, self._entry["host"], self.task
        strategy._queued_task_cache[self.host, task._uuid] = self._entry
        strategy._tqm.send_callback("v2_runner_on_start", host, task)
        with strategy._results_lock:
            strategy._results.append(_task_result(host, task, {"changed": False, **result}))
        strategy._pending_results += 1

    def wait_for_workers(self) -> None:
        """Return when all workers have ended. What they display is shown meanwhile."""
        for worker in filter(None, self._strategy._workers):
            worker.join()

    def _holds(self, condition: str) -> bool:
        templar = Templar(self._strategy._loader, variables=self.variables)
        if MARKS_TEMPLATES:
            return templar.evaluate_conditional(condition)
        return bool(self.task._check_conditional(condition, templar, self.variables))


def watch_queue(handle: Callable[[QueuedTask], None]) -> None:
    """Hand each task of each host to a function, for the rest of the run. Its `start` leads to any earlier one."""
    from ansible.plugins.strategy import StrategyBase

    if _VERSION > _NEWEST_TRIED:
        return
    usual = StrategyBase._queue_task

    def queue_task(strategy: Any, host: Any, task: Any, task_vars: Any, play_context: Any) -> None:
        handle(QueuedTask(strategy, usual, host, task, task_vars, play_context))

    StrategyBase._queue_task = queue_task  # type: ignore[method-assign]


def validated_role(task: Any) -> str | None:
    """Return the full name of the role, if this is the task that Ansible adds to check a role's arguments."""
    is_check = task.action == "ansible.builtin.validate_argument_spec" and task._role
    return task._role.get_name() if is_check else None


def _task_result(host: Any, task: Any, result: dict[str, Any]) -> Any:
    from ansible.plugins import strategy

    names = vars(strategy)
    if _VERSION < (2, 21):
        return names["_RawTaskResult" if MARKS_TEMPLATES else "TaskResult"](host, task, result, {})
    unified = names["_task"].UnifiedTaskResult.from_action_result_dict(result)
    unified.registered_values = dict.fromkeys(task.register or (), result)
    return names["HostTaskResult"](host=host, task=task, utr=unified)
