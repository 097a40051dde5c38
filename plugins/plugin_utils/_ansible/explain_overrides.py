# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the user has set outside our inventory file that changes how a host is reached."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader

from .._inventory.explanations import FACTS, shown_value
from .._inventory.model import Host
from . import compat
from .inventory_inferred import still_inferred

_SETTINGS = {
    "ansible_user": "DEFAULT_REMOTE_USER",
    "ansible_port": "DEFAULT_REMOTE_PORT",
    "ansible_private_key_file": "DEFAULT_PRIVATE_KEY_FILE",
}
_SSH_ARGUMENTS = "ansible_ssh_common_args"


class _Layer(NamedTuple):
    """One place where variables are set. `place` is empty for those that our own lines have explained."""

    place: str
    variables: Mapping[str, Any]


def describe_overrides(host: Host, inventory: InventoryManager, loader: DataLoader) -> Iterator[str]:
    """Yield a line for each setting of the user's that wins, and for each that the inventory hides."""
    layers = list(_layers(host, inventory, loader))
    for fact, spellings in {**FACTS, "ssh options": (_SSH_ARGUMENTS,)}.items():
        settings = [(name, layer) for name in spellings for layer in reversed(layers) if name in layer.variables]
        for rank, (name, layer) in enumerate(settings):
            if layer.place and rank == 0:
                value = "hidden" if name == _SSH_ARGUMENTS else shown_value(fact, layer.variables[name])
                yield f"{host.name}: your setting wins: {fact}: {value}, from {name} in {layer.place}"
            elif layer.place:
                yield f"{host.name}: passed over: {name} in {layer.place}"


def _layers(host: Host, inventory: InventoryManager, loader: DataLoader) -> Iterator[_Layer]:
    """Yield the places in Ansible's order, the weakest first."""
    theirs = inventory.hosts[host.name]
    inferred = still_inferred(theirs)
    yield _Layer("", inferred)
    settings = {name: value for name, setting in _SETTINGS.items() if (value := compat.setting(setting))}
    yield _Layer("the settings of ansible.cfg or the environment", settings)

    everyone = inventory.groups["all"]
    groups = sorted(set(theirs.get_groups()) - {everyone}, key=lambda group: (group.depth, group.priority, group.name))
    for group in (everyone, *groups):
        yield _Layer(f"the inventory's group {group.name}", group.get_vars())
    for some in ([everyone], groups):
        for folder in compat.variable_folders():
            for group in some:
                yield _Layer(f"{folder}/group_vars/{group.name}", compat.variables_in_files(loader, folder, group))

    written = {name: value for name, value in theirs.vars.items() if name not in inferred}
    ours = {
        name: value
        for name, value in written.items()
        if name not in host.inferred and host.variables.get(name) == value
    }
    yield _Layer("another inventory file", {name: value for name, value in written.items() if name not in ours})
    yield _Layer("", ours)
    for folder in compat.variable_folders():
        yield _Layer(f"{folder}/host_vars/{host.name}", compat.variables_in_files(loader, folder, theirs))
    yield _Layer("-e", compat.command_line_variables(loader))
