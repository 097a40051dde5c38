# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Looks at each task in the main process, just before Ansible forks the worker that will run it."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from ansible.utils.display import Display

from .._inventory.records import find_host, inventory_records
from .._lookups.sensitive_outputs import warn_of_sensitive_outputs
from .._sources.cache import has_read_newer, stop_vouching, vouch_for
from .._sources.source import Source
from . import compat
from .lookup_head_start import anticipate_lookups, head_start

_STATE_LOOKUP = r"handoff\.terraform\.(output|resource|expression)\b"


def watch_tasks() -> None:
    """Watch from now on. The inventory calls this whenever it is about to read its states."""
    _install()
    head_start().start_over()


@functools.cache
def _install() -> None:
    compat.wrap_get_vars(_Watch().get_vars)


class _Round:
    """One task, while Ansible hands it to one host after another."""

    def __init__(self, play: Any, text: str) -> None:
        self.play = play
        self.text = text
        self.hosts: set[str] = set()
        self.has_lookup: dict[Source | None, bool] = {}
        """Whether the task plainly reads state, for the hosts of each source."""


class _Watch:
    def __init__(self) -> None:
        self._main_process = os.getpid()
        self._round = _Round(None, "")
        self._has_unchecked_limit = bool(compat.command_line("subset"))
        self._may_skip_plan = self._has_unchecked_limit or "all" not in (compat.command_line("tags") or ["all"])

    def get_vars(self, get_vars: Callable[..., dict[str, Any]], play: Any, host: Any, task: Any) -> dict[str, Any]:
        variables = get_vars(play, host, task)
        is_main = os.getpid() == self._main_process
        if self._may_skip_plan and is_main and play is not None and compat.current_play():
            from .limited_plan import declare_groups

            self._may_skip_plan = False
            declare_groups()
        if self._has_unchecked_limit and is_main and play is not None and compat.current_play():
            from .limited_plan import check_limit_keeps_the_plan

            # No task may ever run, and only a task has the variables of a host.
            self._has_unchecked_limit = None in (host, task)
            check_limit_keeps_the_plan(variables)
        if None not in (play, host, task) and is_main:
            text = str(task.get_ds())
            if "handoff.terraform." in str(task.resolved_action):
                from .progress import head_long_tasks

                head_long_tasks()
            if play is not self._round.play or text != self._round.text or host.name in self._round.hosts:
                self._round = _Round(play, text)
                stop_vouching()
            self._round.hosts.add(host.name)
            self._prepare(host.name, task, variables)
        else:
            stop_vouching()
        return variables

    def _prepare(self, host_name: str, task: Any, variables: Mapping[str, Any]) -> None:
        host = find_host(inventory_records(), host_name)
        source = host.source if host else None
        if source not in self._round.has_lookup:
            self._round.has_lookup[source] = _read_task(self._round.text, source, variables)
        if source and self._round.has_lookup[source] and _runs_in_step(self._round.play, task, variables):
            vouch_for(source, Display())
        if has_read_newer():
            head_start().start_over()
        head_start().work()


def _read_task(task: str, source: Source | None, variables: Mapping[str, Any]) -> bool:
    """Act on what a task and its variables say. Return whether it, or a variable that it names, reads state."""
    texts = {name: value for name, value in variables.items() if isinstance(value, str)}
    for record in inventory_records():
        if source in record.states:
            everything = "\n".join([task, *texts.values()])
            warn_of_sensitive_outputs(everything, record.states[source], variables.get("tf_outputs") or (), Display())
    used = "\n".join([task, *(texts[word] for word in set(re.findall(r"\w+", task)) & texts.keys())])
    anticipate_lookups(used)
    return bool(re.search(_STATE_LOOKUP, used))


def _runs_in_step(play: Any, task: Any, variables: Mapping[str, Any]) -> bool:
    """Tell whether several hosts run this task together, and none before all have ended the tasks before it."""
    is_linear = play.strategy in ("linear", "ansible.builtin.linear")
    return is_linear and not (task.run_once or task.throttle) and len(variables.get("ansible_play_batch", ())) > 1
