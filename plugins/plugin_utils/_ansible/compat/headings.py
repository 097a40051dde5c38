# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The heading of a task in Ansible's own output, and in that of the callbacks that are derived from it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def head_at_start(is_wanted: Callable[[Any], bool]) -> None:
    """Have the heading of some tasks printed when they start. Call this once, in the main process.

    With `display_skipped_hosts` or `display_ok_hosts` off, Ansible holds a heading back until the task's first result.
    """
    from ansible.plugins.loader import callback_loader

    callback: Any = callback_loader.get("ansible.builtin.default", class_only=True)
    usual = callback.v2_runner_on_start

    def on_start(self: Any, host: Any, task: Any) -> None:
        if self._last_task_banner != task._uuid and is_wanted(task):
            self._print_task_banner(task)
        usual(self, host, task)

    callback.v2_runner_on_start = on_start
