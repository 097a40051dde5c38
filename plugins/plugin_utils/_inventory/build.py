# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From states to a finished inventory, step by step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from ansible.inventory.data import InventoryData

from .._common.errors import listing
from .._common.log import Log
from .._common.network import NO_ADDRESS
from .._sources.options import SourceOptions
from .._sources.reader import read_states
from .._sources.source import Source
from .collect import Collector
from .groups import Groups, own_groups
from .model import Host
from .names import assign_names
from .options import Options, read_options
from .publish import carrying_groups, is_another
from .source_groups import group_sources, warn_of_large_outputs

if TYPE_CHECKING:
    from .constructed import Constructor


def build(
    given: Mapping[str, Any],
    sources: list[SourceOptions],
    groups: Groups,
    constructor: Constructor | None,
    earlier: InventoryData,
    log: Log,
) -> list[Host]:
    """The hosts. `earlier` holds what other inventory files gave, and is only read."""
    options = read_options(given)
    collector = Collector(options, constructor.mentioned if constructor else (), groups, log)
    for source, state in read_states(sources, log):
        collector.add(source, state)
        del state
    every = collector.finish(first_deployment=given["missing_state"] == "empty")

    # Names come before filters, so that a host has the same name in every selection.
    assign_names(every, lambda host, name: is_another(earlier, host, name))
    membership = group_sources(collector.shared, groups, carrying_groups(earlier))
    for host in every:
        host.groups += [*membership[host.source], *own_groups(host, options, groups)]
    hosts = list(_selected(every, options, constructor, collector.shared, log))
    if every and not hosts:
        log.warning(f"include_tags, exclude_tags and filters leave none of the {len(every)} hosts. -vvv says why.")
    if constructor:
        # A bastion that is left out still needs its login.
        for host in every if options.bastion else hosts:
            constructor.shape(host, collector.shared[host.source])
        constructor.warn_of_failures(log)
    _settle_addresses(every, hosts, options, log)
    if options.bastion or options.host_keys == "per_machine":
        from .ssh import connect

        connect(hosts, every, options, sources[0].base, log)

    groups.warn_of_merges(log)
    for source, count in Counter(host.source for host in hosts).items():
        warn_of_large_outputs(source, collector.shared[source], count, log)
    for host in hosts:
        shared = "" if host.name == host.wanted else f", lengthened since {host.wanted} is not its alone"
        address = f"{host.variables['ansible_host']} from {host.addressed_by}" if host.addressed_by else "none"
        log.vvv(f"{host} is {host.name}, named by {host.named_by}{shared}; address: {address}")
    return hosts


def _selected(
    hosts: Iterable[Host],
    options: Options,
    constructor: Constructor | None,
    shared: dict[Source, dict[str, Any]],
    log: Log,
) -> Iterator[Host]:
    for host in hosts:
        if options.include_tags and not _has_tags(host, options.include_tags):
            log.vvv(f"{host} is left out: it does not match include_tags")
        elif options.exclude_tags and _has_tags(host, options.exclude_tags):
            log.vvv(f"{host} is left out: it matches exclude_tags")
        elif constructor and (reason := constructor.rejection(host, shared[host.source])):
            log.vvv(f"{host} is left out: {reason}")
        else:
            yield host


def _has_tags(host: Host, wanted: dict[str, list[str]]) -> bool:
    return all(
        any(value == pattern or fnmatchcase(value, pattern) for value in host.tag_values(key) for pattern in patterns)
        for key, patterns in wanted.items()
    )


def _settle_addresses(every: list[Host], hosts: list[Host], options: Options, log: Log) -> None:
    for host in every:
        if not host.variables.get("ansible_host"):
            host.variables["ansible_host"], host.addressed_by = NO_ADDRESS, ""
    if lost := [host.name for host in hosts if not host.addressed_by]:
        log.warning(
            f"These hosts have no address ({', '.join(options.connect_via)}) and cannot be reached: {listing(lost)}. "
            "Start them and refresh the state, or change connect_via, or set ansible_host with compose."
        )
