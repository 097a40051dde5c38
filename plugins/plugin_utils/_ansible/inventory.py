# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The border with Ansible's inventory, which other files may have filled before us."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ansible.inventory.data import InventoryData
from ansible.parsing.dataloader import DataLoader
from ansible.utils.display import Display

from .._inventory.controller import Controller, JinjaOptions
from .._inventory.groups import Groups
from .._inventory.model import Host, OwnTemplate
from . import compat
from .inventory_inferred import leave_out_of_export, set_inferred
from .inventory_parser import parse_inventory
from .templating import as_data, as_template

if TYPE_CHECKING:
    from .._inventory.explanations import Explanation

_COLLECTIONS: list[list[Explanation]] = []
"""Where explanations go while `handoff-terraform explain` runs."""
_is_missing_state_allowed = False


def describe_controller(inventory: InventoryData, expressions: JinjaOptions | None, log: Display) -> Controller:
    """Return what `_inventory` needs to know of this Ansible and of its inventory so far."""
    return Controller(
        log=log,
        earlier_hosts={name: host.vars for name, host in inventory.hosts.items()},
        earlier_source_groups={name for name, group in inventory.groups.items() if "tf_source" in group.vars},
        expressions=expressions,
        is_reserved_name=compat.is_reserved_name,
        ssh_setting=compat.ssh_setting,
        home=compat.ansible_home,
        parse_inventory=parse_inventory,
        explain=_explainer(log),
    )


def collect_explanations() -> list[Explanation]:
    """Return a list to which each inventory that is read from now on adds its explanations."""
    _COLLECTIONS.append([])
    return _COLLECTIONS[-1]


def allow_missing_state() -> None:
    """Have each inventory that is read from now on go without a state, as it does in a first deployment."""
    global _is_missing_state_allowed
    _is_missing_state_allowed = True


def is_missing_state_allowed() -> bool:
    return _is_missing_state_allowed


def _explainer(log: Display) -> Callable[[Explanation], None] | None:
    def show(explanation: Explanation) -> None:
        for line in explanation.lines:
            log.vvv(line)

    if _COLLECTIONS:
        return _COLLECTIONS[-1].append
    return show if log.verbosity >= 3 else None


def publish(inventory: InventoryData, hosts: list[Host], groups: Groups, loader: DataLoader) -> None:
    """Add the hosts and groups to Ansible's inventory."""
    # Ansible takes a name for a group's if it can, so hosts come first and are never addressed by name alone.
    for host in hosts:
        inventory.add_host(host.name)
        theirs = inventory.hosts[host.name]
        for name, value in host.variables.items():
            prepared = _prepared(value)
            if name == "tf_bastion" and isinstance(value, dict):  # Its key may be a template of `login: auto`.
                prepared = {field: _prepared(item) for field, item in value.items()}
            if name in host.inferred:
                set_inferred(theirs, name, prepared)
            else:
                theirs.set_variable(name, prepared)

    children = (child for group in groups.details.values() for child in group.children)
    wanted = dict.fromkeys([*groups.details, *children, *(name for host in hosts for name in host.groups)])
    actual = {name: inventory.groups[inventory.add_group(name)] for name in wanted}
    for name, group in groups.details.items():
        for key, value in group.variables.items():
            actual[name].set_variable(key, _prepared(value))
        for child in group.children:
            actual[name].add_child_group(actual[child])
    memberships = [(host, name) for host in hosts for name in host.groups]
    for host, name in sorted(memberships, key=lambda pair: pair[0].ranks.get(pair[1], math.inf)):
        actual[name].add_host(inventory.hosts[host.name])
    if compat.command_line("export"):
        leave_out_of_export(inventory, loader)


def _prepared(value: Any) -> Any:
    return as_template(str(value)) if isinstance(value, OwnTemplate) else as_data(value)
