# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows the progress and warnings of a long task on Ansible's display."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ansible.utils.display import Display

from .._terraform.events import Events


def displayed_events(*, no_log: bool) -> Events:
    """Return a reader of Terraform's events that shows them as they come, unless the task has `no_log`."""
    if no_log:
        return Events()
    # Standard output belongs to the callback, which may be printing JSON.
    return Events(progress=partial(Display().display, stderr=True), warn=Display().warning)


def displayed_progress(host: str, *, no_log: bool) -> Callable[[str], None]:
    """Return a function that shows a line about a host at once, unless the task has `no_log`."""

    def show(line: str) -> None:
        if not no_log:
            Display().display(f"{host}: {line}", stderr=True)

    return show
