# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The variables that all hosts of one state share, and the groups that carry them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection
from typing import Any

from .._common.errors import listing
from .._common.log import Log
from .._sources.source import Source
from .._state.model import State
from .groups import EVERY_HOST, Groups
from .inventory_files import named_files
from .options import InventoryOptions

SourceVariables = dict[Source, dict[str, Any]]
"""The variables of each state."""

_LARGE = 5_000_000
"""Characters of outputs times hosts. Ansible takes a few seconds to list that much."""


def source_variables(source: Source, state: State, options: InventoryOptions, log: Log) -> dict[str, Any]:
    """Return the variables that all hosts of a state share."""
    if isinstance(options.outputs, list):
        wanted = set(options.outputs)
    elif options.outputs:
        wanted = {name for name, output in state.outputs.items() if options.include_sensitive or not output.sensitive}
        if hidden := sorted(state.outputs.keys() - wanted):
            log.vvv(
                f"The sensitive outputs {listing(hidden)} of {source.origin} are not in tf_outputs. Read one with "
                f"lookup('handoff.terraform.output', {hidden[0]!r}), or name it in the outputs option."
            )
        # The text of an inventory would show the secrets that its variables hide.
        wanted -= {file.name for file in named_files(options.inventory_files, state) if file.type == "output"}
    else:
        wanted = set()
    outputs = {name: output.value for name, output in state.outputs.items() if name in wanted}
    return {"tf_source": source.name, "tf_workspace": source.workspace} | ({"tf_outputs": outputs} if outputs else {})


def group_sources(shared: SourceVariables, groups: Groups, taken: Collection[str]) -> dict[Source, list[str]]:
    """Return the groups of each state's hosts. Those in `taken` carry the variables of an earlier inventory file."""
    every = groups.details[EVERY_HOST]
    if len(shared) == 1 and EVERY_HOST not in taken:
        ((source, variables),) = shared.items()
        every.variables |= variables
        return {source: [EVERY_HOST]}
    workspaces = Counter(source.name for source in shared)
    parents = {name: groups.unused(f"tf_source_{name}", taken) for name in sorted(workspaces)}
    every.children += parents.values()
    membership = {}
    for source, variables in shared.items():
        carrier = parent = parents[source.name]
        if workspaces[source.name] > 1:
            carrier = groups.unused(f"{parent}_{source.workspace}", taken)
            groups.details[parent].children.append(carrier)
        # A state without outputs must not inherit those of the earlier file.
        groups.details[carrier].variables = {"tf_outputs": {}} | variables if EVERY_HOST in taken else variables
        membership[source] = [EVERY_HOST, parent, carrier]
    return membership


def warn_of_large_outputs(source: Source, variables: dict[str, Any], hosts: int, log: Log) -> None:
    sizes = {name: len(json.dumps(value)) for name, value in variables.get("tf_outputs", {}).items()}
    if hosts > 1 and (total := sum(sizes.values()) * hosts) > _LARGE:
        log.warning(
            f"`ansible-inventory --list` repeats the outputs of {source.origin} for each of {hosts} hosts, which makes "
            f"{total / 1e6:.0f} MB. The largest is {max(sizes, key=sizes.__getitem__)!r}. Set the outputs option to "
            "the names that you need, or to false."
        )
