# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Acting between plays and between batches, for which Ansible has no hook. Strategy plugins are deprecated."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from .playbook import RunningPlaybook
from .settings import setting
from .templates import mark_template

Batches = list[list[str]]


class Verdict(enum.Enum):
    """What is to follow a batch."""

    GO_ON = enum.auto()
    FAIL_LATER = enum.auto()
    """The later plays run, and the exit status is not 0."""
    STOP = enum.auto()


def gather_facts_only(play: Any, condition: str) -> None:
    """Have a play that has not started gather facts only on the hosts for which the condition holds."""
    play._included_conditional = [*(play._included_conditional or ()), mark_template(condition)]


def gathers_facts(playbook: RunningPlaybook) -> bool:
    """Tell whether the play that is running began by gathering facts."""
    wanted = playbook._iterator._play.gather_facts
    return bool(setting("DEFAULT_GATHERING") != "explicit" if wanted is None else boolean(wanted, strict=False))


def watch_plays(
    playbook: RunningPlaybook,
    on_play: Callable[[Any], Batches | None],
    on_batch: Callable[[Any, Callable[[], None]], Verdict],
) -> None:
    """Have two functions called in the main process, for the rest of the run.

    `on_play` is called before each play, even one with no hosts. It may return batches to take the place of Ansible's.
    `on_batch` is called for each batch, with a function that runs the play on it.
    """
    from ansible.executor.task_queue_manager import AnsibleEndPlay

    executor, queue = playbook._executor, playbook._queue
    usual_batches, usual_run = executor._get_serialized_batches, queue.run

    def batches(play: Any) -> Any:
        own = on_play(play)
        return usual_batches(play) if own is None else [list(map(playbook.inventory.get_host, batch)) for batch in own]

    def run(play: Any) -> int:
        code, has_ended, unreachable = queue.RUN_OK, False, 0

        def run_batch() -> None:
            nonlocal code, has_ended, unreachable
            # Ansible looks up each host that has failed, though its machine may be gone.
            for name in queue._failed_hosts.keys() - playbook.inventory.hosts.keys():
                playbook.inventory.add_host(name)
            try:
                code = usual_run(play=play)
            except AnsibleEndPlay as ending:
                code, has_ended = ending.result, True
            unreachable = len(queue._unreachable_hosts)

        verdict = on_batch(play, run_batch)
        if verdict is Verdict.STOP:
            return int(queue.RUN_FAILED_BREAK_PLAY)
        if unreachable and not queue._unreachable_hosts and code == queue.RUN_UNREACHABLE_HOSTS:  # All were excused.
            code = queue.RUN_FAILED_HOSTS if queue._failed_hosts else queue.RUN_OK
        if verdict is Verdict.FAIL_LATER:
            code = code or queue.RUN_FAILED_HOSTS
        if has_ended:
            raise AnsibleEndPlay(code)
        return int(code)

    executor._get_serialized_batches, queue.run = batches, run
