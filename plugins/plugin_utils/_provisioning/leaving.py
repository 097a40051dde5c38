# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The instances that a plan destroys, and that have destroy-time steps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError, listing
from .._common.options import Spec
from .._inventory.instances import block_address, instance_id, instance_name, instance_variables
from .._sources.layout import is_project
from .._state.addresses import natural_order
from .._state.model import Resource
from .finding import Stack

TASKS = "tasks/deprovision"
SETTINGS: Spec = {
    "tasks": {"type": "str", "default": TASKS},
    "stages": {"type": "list", "elements": "raw", "required": True},
    "var_files": {"type": "list", "elements": "str", "default": []},
    "source": {"type": "str"},
}
"""The keys of `handoff_deprovision`."""


class Leaving(NamedTuple):
    """An instance that is about to go."""

    stack: Stack
    resource: Resource
    block: str
    """The address of its resource block after the plan's moves."""
    is_replaced: bool

    def host(self) -> dict[str, Any]:
        """Return the name of its host, and the variables too if the inventory has no such host."""
        record, source = self.stack.record, self.stack.source
        for host in (*(record.hosts or ()), *record.instance_hosts):
            if host.source == source and host.variables.get("tf_address") == self.resource.address:
                return {"name": host.name}
        # An added host outlasts `refresh_inventory`, so it must not take the name of its replacement.
        name = instance_name(self.resource, "old", source.name, source.workspace)
        identity = instance_id(source, self.stack.state, self.resource)
        return {"name": name, **instance_variables(source, self.resource, identity)}


def leaving_instances(stack: Stack, plan: Mapping[str, Any], blocks: Sequence[str]) -> Iterator[Leaving]:
    """`plan` is `handoff_plan`. As in Terraform, a tainted instance goes without its steps."""
    plan = stack.own_part(plan)
    planned_address = {old: new for new, old in plan.get("moved", {}).items()}
    stored = {resource.address: resource for resource in stack.state.resources}
    for address in sorted(stored.keys() & plan.get("destroying", ()), key=natural_order):
        planned = planned_address.get(address, address)
        if block_address(planned) in blocks and not stored[address].tainted:
            yield Leaving(stack, stored[address], block_address(planned), planned in plan["replaced"])


def tasks_file(leaving: Leaving, tasks: str, folders: Sequence[Path]) -> Path:
    """Return the file of an instance's steps. `tasks` is looked for in each of the folders."""
    places = list(dict.fromkeys(folder / Path(tasks).expanduser() / f"{leaving.block}.yml" for folder in folders))
    if found := next(filter(Path.is_file, places), None):
        return found
    raise HandoffError(f"handoff_deprovision lists {leaving.block}, but there is no {listing(map(str, places))}.")


def check_none_is_overlooked(stacks: Sequence[Stack], plan: Mapping[str, Any]) -> None:
    """Refuse to go past steps that lie in a folder whose `group_vars` this run does not read.

    The converter's output is looked for in the project, the current folder and the folders directly below that.
    """
    near = [found.parents[1] for pattern in (TASKS, f"*/{TASKS}") for found in sorted(Path.cwd().glob(pattern))]
    outputs = [folder for folder in near if not is_project(folder)]
    for stack in (stack for stack in stacks if stack.source.folder):
        for folder in (stack.folder, *outputs):
            blocks = [path.stem for path in (folder / TASKS).glob("*.yml")]
            if blocks and (overlooked := next(leaving_instances(stack, plan, blocks), None)):
                raise HandoffError(
                    f"{overlooked.resource.address} has destroy-time steps in {folder / TASKS}, but "
                    f"handoff_deprovision is not set. Copy it from the group_vars of {folder} to those of this "
                    "inventory, with that path as `tasks`, or skip the steps with `-e handoff_deprovision=`."
                )
