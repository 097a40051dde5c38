# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Skipping our own tasks in Ansible's main process. Ansible would fork a worker for each host to find that out."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError

from . import compat
from .folders import SHIPPED_PLAYBOOKS
from .templating import has_template

ROLES_AFTER_PLAN = ("replace", "launch", "switch", "retire", "apply", "finish")
_FOLDERS = (SHIPPED_PLAYBOOKS, *(SHIPPED_PLAYBOOKS.parent / "roles" / role for role in ROLES_AFTER_PLAN))
"""No condition here may read `item` or a connection's settings, since only a worker has those."""


@functools.cache
def skip_without_workers() -> None:
    """Do so from now on. Call this in the main process."""
    compat.watch_queue(_skip_or_start)


def _skip_or_start(queued: compat.QueuedTask) -> None:
    condition = None
    if queued.can_be_answered and _is_ours(queued.file):
        with suppress(AnsibleError):  # The worker will report it.
            is_plain = not _reads_users_template(queued.own_conditions, queued.variables)
            condition = queued.false_condition() if is_plain else None
    if condition:
        queued.answer({"skipped": True, "skip_reason": "Conditional result was False", "false_condition": condition})
    else:
        queued.start()


def _reads_users_template(conditions: list[str], variables: Mapping[str, Any]) -> bool:
    """Only a worker renders that rightly: it may hold a lookup, or read the connection's settings."""
    texts, seen = list(conditions), set[str]()
    while texts:
        for name in set(re.findall(r"\b_?handoff_\w+", texts.pop())) & variables.keys() - seen:
            seen.add(name)
            if name.startswith("_"):  # One of our own, which may pass a setting on.
                texts.append(str(variables[name]))
            elif has_template(variables[name]):
                return True
    return False


@functools.cache
def _is_ours(file: Path) -> bool:
    return any(map(file.resolve().is_relative_to, _FOLDERS))
