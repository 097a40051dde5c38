# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows the progress and warnings of a long task on Ansible's display."""

from __future__ import annotations

import functools
import multiprocessing
import sys
from collections.abc import Callable
from typing import Any

from ansible.utils.display import Display

from .._terraform.events import Events
from . import compat

_LONG_MODULES = ("handoff.terraform.apply", "handoff.terraform.balancer")
_LONG_STEPS = ("plan", "show", "replace", "launch", "switch", "retire", "apply")


@functools.cache
def head_long_tasks() -> None:
    """See to it that what a task of ours prints while it runs stands under its own heading."""
    compat.head_at_start(_prints_as_it_runs)


def _prints_as_it_runs(task: Any) -> bool:
    if task.resolved_action == "handoff.terraform._deploy":
        return task.args.get("step") in _LONG_STEPS
    return task.resolved_action in _LONG_MODULES


def announce(text: str, color: str | None = None) -> None:
    """Show a paragraph between Ansible's own. Call this in the main process."""
    sys.stdout.flush()  # In a log of both streams, the paragraph would otherwise overtake what Ansible has printed.
    Display().display(f"\n{text}", color, stderr=True)


def displayed_events(*, no_log: bool) -> Events:
    """Return a reader of Terraform's events that shows them as they come, unless the task has `no_log`."""
    if no_log:
        return Events()
    needs_heading = not multiprocessing.parent_process()

    def show(line: str) -> None:
        nonlocal needs_heading
        if needs_heading:  # No task is running, and the line would seem to belong to the last one.
            announce("Terraform, between plays:")
            needs_heading = False
        # Standard output belongs to the callback, which may be printing JSON.
        Display().display(line, stderr=True)

    return Events(progress=show, warn=Display().warning)


def displayed_progress(host: str, *, no_log: bool) -> Callable[[str], None]:
    """Return a function that shows a line about a host at once, unless the task has `no_log`."""

    def show(line: str) -> None:
        if not no_log:
            Display().display(f"{host}: {line}", stderr=True)

    return show
