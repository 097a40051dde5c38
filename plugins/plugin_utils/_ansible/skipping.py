# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Skipping our own tasks in Ansible's main process. Ansible would fork a worker for each host to find that out."""

from __future__ import annotations

import functools
from contextlib import suppress
from pathlib import Path

from ansible.errors import AnsibleError

from . import compat
from .folders import SHIPPED_PLAYBOOKS

_FOLDERS = (
    SHIPPED_PLAYBOOKS,
    *(SHIPPED_PLAYBOOKS.parent / "roles" / role for role in ("replace", "launch", "switch", "retire")),
)
"""No condition here may read `item` or a connection's settings, since only a worker has those."""


@functools.cache
def skip_without_workers() -> None:
    """Do so from now on. Call this in the main process."""
    compat.watch_queue(_skip_or_start)


def _skip_or_start(queued: compat.QueuedTask) -> None:
    condition = None
    if queued.can_be_answered and _is_ours(queued.file):
        with suppress(AnsibleError):  # The worker will report it.
            condition = queued.false_condition()
    if condition:
        queued.answer({"skipped": True, "skip_reason": "Conditional result was False", "false_condition": condition})
    else:
        queued.start()


@functools.cache
def _is_ours(file: Path) -> bool:
    return any(map(file.resolve().is_relative_to, _FOLDERS))
