# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The instances of a run, from what its inventory has read."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, listing, suggest
from .._configuration.modules import Configuration, Module
from .._inventory.instances import Instances, block_address, group_of
from .._inventory.records import InventoryRecord
from .._sources.source import Source
from .._state.model import Resource, State
from .moves import is_declared


@dataclass(eq=False)
class Stack:
    """One state of the inventory, with the project that it belongs to."""

    record: InventoryRecord
    source: Source
    state: State

    @property
    def folder(self) -> Path:
        if not self.source.folder:
            raise HandoffError(
                f"The inventory reads {self.source.origin} as a state_file, but the steps need the project too. "
                "Give project_path instead."
            )
        return self.source.folder.absolute()

    @cached_property
    def root(self) -> Module:
        return Configuration(self.folder, self.source.options.binary_path).root

    def own_part(self, result: Mapping[str, Any]) -> Mapping[str, Any]:
        """Return what `handoff_plan` or `handoff_applied` says of this state."""
        parts = result.get("sources", {})
        return parts.get(f"{self.source.name}/{self.source.workspace}") or parts.get(self.source.name) or {}

    def instance(self, address: str) -> Resource | None:
        return next((one for one in self.state.resources if one.name in address and one.address == address), None)


def read_stacks(records: Sequence[InventoryRecord]) -> list[Stack]:
    return [Stack(record, source, state) for record in records for source, state in record.states.items()]


def chosen_stacks(
    records: Sequence[InventoryRecord], blocks: Sequence[str], name: str | None, base: Path
) -> list[Stack]:
    """Return the workspaces of the one project that has these resource blocks.

    Of several it is the one called `name`, else the one in the folder `base`, else the one that declares them.
    """
    if not records:
        raise HandoffError("No inventory file has `plugin: handoff.terraform.inventory`. Give one with -i.")
    if unread := [str(record.path) for record in records if record.hosts is None]:
        raise HandoffError(f"The state of {listing(unread)} was not read. See the warnings above.")
    # Two inventory files may read one state.
    stacks = list({stack.source: stack for stack in read_stacks(records)[::-1]}.values())[::-1]
    names = _names(stacks)
    if name is not None:
        if name not in names:
            raise HandoffError(f"The inventory has no source {name!r}. {suggest(name, names)}")
        return [stack for stack in stacks if stack.source.name == name]
    if len(names) < 2:
        return stacks
    projects = [stack for stack in stacks if stack.source.folder]
    chosen = [stack for stack in projects if stack.folder.resolve() == base.resolve()]
    chosen = chosen or [stack for stack in projects if all(is_declared(stack.root, block) for block in blocks)]
    if len(_names(chosen)) != 1:
        raise HandoffError(
            f"Which source of the inventory holds {listing(blocks, 3)} is not clear. Add `source` to the task "
            f"find_instances and to handoff_deprovision, with one of these: {listing(_names(chosen) or names)}."
        )
    return chosen


def _names(stacks: Sequence[Stack]) -> list[str]:
    return list(dict.fromkeys(stack.source.name for stack in stacks))


def unlisted_blocks(stacks: Sequence[Stack], blocks: Sequence[str]) -> list[str]:
    """Return the blocks that the inventory's option `instances` lacks."""
    return [block for block in blocks if not any(block in stack.record.instances for stack in stacks)]


def hosts_to_add(stacks: Sequence[Stack], blocks: Sequence[str]) -> list[dict[str, Any]]:
    """Return the arguments of `add_host` for the instances of the blocks that the inventory does not list."""
    records = dict.fromkeys(stack.record for stack in stacks)
    unlisted = unlisted_blocks(stacks, blocks)
    if not (stacks and unlisted):
        return []
    instances = Instances(unlisted, stacks[0].record.tables)
    for stack in stacks:
        instances.add(stack.source, stack.state)
    return [
        {"name": host.name, "groups": group_of(block_address(host.resource.address)), **host.variables}
        for host in instances.hosts([host for record in records for host in record.hosts or ()])
    ]
