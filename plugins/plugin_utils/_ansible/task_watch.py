# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Looks at each task in the main process, just before Ansible forks the worker that will run it."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping
from typing import Any

from ansible.utils.display import Display

from .._inventory.records import find_host, inventory_records
from .._lookups.sensitive_outputs import warn_of_sensitive_outputs
from . import compat
from .lookup_head_start import anticipate_lookups, head_start

_seen: set[tuple[str, object]] = set()
"""The text of each task so far, with the source of each host that ran it."""


def watch_tasks() -> None:
    """Watch from now on. The inventory calls this whenever it is about to read its states."""
    _wrap_once()
    head_start().start_over()


@functools.cache
def _wrap_once() -> None:
    main_process = os.getpid()

    def watching(get_vars: Callable[..., dict[str, Any]], play: Any, host: Any, task: Any) -> dict[str, Any]:
        variables = get_vars(play, host, task)
        if task is not None and host is not None and os.getpid() == main_process:
            _look_at(str(task.get_ds()), host.name, variables)
            head_start().work()
        return variables

    compat.wrap_get_vars(watching)


def _look_at(task: str, host_name: str, variables: Mapping[str, Any]) -> None:
    host = find_host(inventory_records(), host_name)
    if (key := (task, host and host.source)) in _seen:
        return
    _seen.add(key)
    # A task reaches a lookup or an output through a variable as often as by itself.
    text = "\n".join([task, *(value for value in variables.values() if isinstance(value, str))])
    anticipate_lookups(text)
    for record in inventory_records():
        if host and host.source in record.states:
            warn_of_sensitive_outputs(text, record.states[host.source], variables.get("tf_outputs") or (), Display())
