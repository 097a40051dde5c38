# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The settings of each machine, checked before the plan rather than when their task comes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._common.options import check_value
from .roles import RolesByGroup, read_names, read_roles

_TYPES = {
    "handoff_wait": "bool",
    "handoff_cloud_init": "bool",
    "handoff_gather_facts": "bool",
    "handoff_timeout": "duration",
}
_CONFIGURE_FILES = ("handoff_tasks", "handoff_check_tasks")
_DESTROY_FILES = ("handoff_destroy_tasks", "handoff_controller_destroy_tasks")
_CONFIGURING = ("handoff_roles", *_TYPES, *_CONFIGURE_FILES)

READ_BY = {
    "after_apply": _CONFIGURING,
    "plan": (*_CONFIGURING, *_DESTROY_FILES),
    "deploy": (*_CONFIGURING, *_DESTROY_FILES),
    "destroy": _DESTROY_FILES,
}
"""The settings to check under each playbook. `plan` checks what the deployment that follows it will read."""


def check_settings(settings: Mapping[str, Any], folders: Sequence[Path]) -> None:
    """Refuse a value of the wrong type, and a file of tasks that is in none of the folders."""
    for name, value in settings.items():
        if name in _TYPES:
            check_value(value, {"type": _TYPES[name], "empty": "unset"}, name)
        elif name in (*_CONFIGURE_FILES, *_DESTROY_FILES):
            for file in read_names(value, name):
                places = list(dict.fromkeys(folder / Path(file).expanduser() for folder in folders))
                if not any(place.is_file() for place in places):
                    raise HandoffError(f"{name} names {file}, but there is no {' and no '.join(map(str, places))}.")


def all_roles(settings: Iterable[Mapping[str, Any]]) -> RolesByGroup:
    """Return each group with every role that the settings of any host give it."""
    merged: RolesByGroup = {}
    for one in settings:
        for group, roles in read_roles(one.get("handoff_roles", {})).items():
            merged[group] = list(dict.fromkeys([*merged.get(group, ()), *roles]))
    return merged
