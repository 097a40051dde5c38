# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The border with Ansible's inventory, which other files may have filled before us."""

from __future__ import annotations

import graphlib

from ansible.inventory.data import InventoryData

from .._ansible.templating import as_data, as_template
from .._common.errors import HandoffError
from .groups import Groups
from .model import Host


def is_another(inventory: InventoryData, host: Host, name: str) -> bool:
    """Whether the name is that of a different machine. A file that only adds variables or groups to it is no rival."""
    if name not in inventory.hosts:
        return False
    theirs, ours = inventory.hosts[name].vars, host.variables
    if "tf_address" in theirs and any(theirs.get(fact) != ours.get(fact) for fact in ("tf_address", "tf_id")):
        return True
    return "ansible_host" in theirs and theirs["ansible_host"] not in (ours.get("ansible_host"), *host.addresses)


def carrying_groups(inventory: InventoryData) -> set[str]:
    """The groups that carry the variables of a state already."""
    return {name for name, group in inventory.groups.items() if "tf_source" in group.vars}


def publish(inventory: InventoryData, hosts: list[Host], groups: Groups) -> None:
    """Ansible takes a name for a group's if it can, so hosts come first and are never addressed by name alone."""
    _check_for_loops(groups)
    for host in hosts:
        inventory.add_host(host.name)
        theirs = inventory.hosts[host.name]
        for name, value in host.variables.items():
            theirs.set_variable(name, as_data(value))
        for name, template in host.templates.items():
            theirs.set_variable(name, as_template(template))

    children = (child for group in groups.details.values() for child in group.children)
    wanted = dict.fromkeys([*groups.details, *children, *(name for host in hosts for name in host.groups)])
    actual = {name: inventory.groups[inventory.add_group(name)] for name in wanted}
    for name, group in groups.details.items():
        for key, value in group.variables.items():
            actual[name].set_variable(key, as_data(value))
        for child in group.children:
            actual[name].add_child_group(actual[child])
    for host in hosts:
        for name in host.groups:
            actual[name].add_host(inventory.hosts[host.name])


def _check_for_loops(groups: Groups) -> None:
    graph = {name: group.children for name, group in groups.details.items()}
    graph["all"] = [*graph.get("all", ()), *(name for name in graph if name != "all")]
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        raise HandoffError(f"These groups hold each other: {' > '.join(error.args[1])}. Remove one child.") from None
