# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Shows the way to a sensitive output when a task looks for it in `tf_outputs`.

Ansible itself only says that the map has no such attribute, and offers no way to reword that.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

from ansible.utils.display import Display

from .._inventory.records import inventory_records
from . import compat

_MENTION = r"""\btf_outputs(?:\.(\w+)|\[\\?["']([\w-]+))"""
_checked_tasks: set[int] = set()


def watch_for_sensitive_outputs() -> None:
    """Check each task from now on, if the inventory has read a state with a sensitive output."""
    if _sensitive_names():
        _wrap_once()


@functools.cache
def _wrap_once() -> None:
    compat.wrap_get_vars(_get_vars)


def _sensitive_names() -> set[str]:
    states = (state for record in inventory_records() for state in record.states.values())
    return {name for state in states for name, output in state.outputs.items() if output.sensitive}


def _get_vars(get_vars: Callable[..., dict[str, Any]], play: Any, host: Any, task: Any) -> dict[str, Any]:
    variables = get_vars(play, host, task)
    if task is None or "tf_source" not in variables or id(task.get_ds()) in _checked_tasks:
        return variables
    _checked_tasks.add(id(task.get_ds()))
    texts = [str(task.get_ds()), *(value for value in variables.values() if isinstance(value, str))]
    mentioned = {"".join(found) for text in texts if "tf_outputs" in text for found in re.findall(_MENTION, text)}
    for name in sorted(mentioned & _sensitive_names()):
        if name not in variables.get("tf_outputs", ()):
            Display().warning(
                f"The output {name} is sensitive, so tf_outputs leaves it out. Read it with "
                f"lookup('handoff.terraform.output', {name!r}), or name it in the inventory's outputs option."
            )
    return variables
