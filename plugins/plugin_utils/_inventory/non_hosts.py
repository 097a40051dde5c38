# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Why the other resources of a state are no hosts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator

from .._common.errors import listing
from .._machines.find import Machine
from .._machines.table import table_key
from .._machines.unlisted import find_unlisted
from .._sources.source import Source
from .._state.model import Resource, State
from .declarations import declares
from .explanations import Explanation, addresses_behind
from .inventory_files import advice, holders, looks_like_inventory, named_files
from .model import SCALING_GROUP, Host
from .options import InventoryOptions


def explain_non_hosts(
    source: Source,
    state: State,
    machines: list[Machine],
    skipped: Collection[str],
    hosts: list[Host],
    options: InventoryOptions,
) -> Iterator[Explanation]:
    """Yield one explanation for each type and reason, since a state may hold thousands of these.

    `skipped` are the addresses that a table's `skip_if` has ruled out.
    """
    of_hosts = {address for host in hosts for address in addresses_behind(host)}
    unlisted = find_unlisted(state, options.tables, machines)
    warnings = {address: group.message for group in unlisted for address in group.addresses}
    files = {file.address for file in named_files(options.inventory_files, state)}
    if files:
        yield Explanation(
            files, [f"In {source.name}/{source.workspace}, inventory_files reads {listing(sorted(files))}."]
        )
    elif unread := [one.address for one in holders(state) if looks_like_inventory(one)]:
        yield Explanation(unread, [f"{source.name}/{source.workspace}: {advice(unread)}"], is_advice=True)
    addresses = defaultdict(list)
    for resource in state.resources:
        if (address := resource.address) not in of_hosts and address not in files:
            reason = _reason(resource, address in skipped, warnings.get(address), options)
            addresses[table_key(resource), reason].append(address)
    for (_, reason), names in addresses.items():
        subject = f"{names[0]} is no host" if len(names) == 1 else f"{listing(names, 3)} are no hosts"
        yield Explanation(names, [f"In {source.name}/{source.workspace}, {subject}: {reason}"])


def _reason(resource: Resource, is_skipped: bool, warning: str | None, options: InventoryOptions) -> str:
    table = options.tables.get(table_key(resource))
    if resource.managed and resource.type == SCALING_GROUP and options.autoscaling:
        return "AWS lists no member in service that is not a host already."
    if warning:
        return f"it stands for machines that cannot be listed. {warning}"
    if is_skipped:
        return "a template, a deleted machine or a match of skip_if is left out."
    if table:
        return "it lists no machine that is not a host already."
    if declares(resource):
        return "this type only gives groups and variables."
    if not resource.managed:
        return "a data source only looks at what others manage. To list it, use an output and hosts_from_outputs."
    return "the type is not that of a known machine. If it is one, describe it in machine_types."
