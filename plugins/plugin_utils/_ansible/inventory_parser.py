# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Turns the text of an INI or YAML inventory into plain data, with Ansible's own parsers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleError

from .._machines.documents import Unreadable
from . import compat

_ADDED_BY_ANSIBLE = ("inventory_file", "inventory_dir")


def parse_inventory(text: str, is_yaml: bool) -> dict[str, Any]:
    """Return each group's `hosts`, `vars` and `children`, in the order of the text."""
    try:
        inventory = compat.parse_inventory_text(text, "yaml" if is_yaml else "ini")
    except (AnsibleError, AttributeError, TypeError, ValueError):
        # Ansible's message quotes the line, which may hold a secret.
        raise Unreadable(
            f"is no valid {'YAML' if is_yaml else 'INI'} inventory; `ansible-inventory -i` on its file says why"
        ) from None
    hosts = {
        str(name): {key: value for key, value in _plain(host.vars).items() if key not in _ADDED_BY_ANSIBLE}
        for name, host in inventory.hosts.items()
    }
    groups = {}
    for name, group in inventory.groups.items():
        priority = {} if group.priority == 1 else {"ansible_group_priority": group.priority}
        groups[_plain(name)] = {
            "hosts": {_plain(host.name): hosts[host.name] for host in group.hosts},
            "vars": _plain(group.vars) | priority,
            "children": dict.fromkeys(_plain(child.name) for child in group.child_groups),
        }
    return groups


def _plain(value: Any) -> Any:
    """Return a value as JSON would hold it, without the marks that let Ansible render it as a template."""
    if compat.is_vaulted(value):
        raise Unreadable("has a value with !vault, which belongs in group_vars or host_vars")
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    return "".join(iter(str(value)))
