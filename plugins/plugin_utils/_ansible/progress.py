# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows Terraform's progress and warnings on Ansible's display."""

from __future__ import annotations

from functools import partial

from ansible.utils.display import Display

from .._terraform.events import Events


def displayed_events(*, no_log: bool) -> Events:
    """Return a reader of Terraform's events that shows them as they come, unless the task has `no_log`."""
    if no_log:
        return Events()
    # Standard output belongs to the callback, which may be printing JSON.
    return Events(progress=partial(Display().display, stderr=True), warn=Display().warning)
