# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From states to a finished inventory, step by step."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .._common.errors import listing
from .._common.log import Log
from .._common.network import NO_ADDRESS
from .._common.text import to_text
from .._sources.source import Source
from .._state.model import State
from .collect import Collector
from .controller import Controller, JinjaOptions
from .groups import Groups, own_groups
from .hidden import in_clear
from .model import Host, KeptName
from .names import assign_names
from .options import InventoryOptions
from .source_groups import SourceVariables, group_sources, warn_of_large_outputs


def build(
    states: Iterable[tuple[Source, State]],
    options: InventoryOptions,
    groups: Groups,
    controller: Controller,
    *,
    inventory_file: Path,
    first_deployment: bool = False,
    kept_name: KeptName | None = None,
) -> list[Host]:
    """Return the hosts, and fill `groups`. Relative paths start in the folder of `inventory_file`.

    A rolling deployment passes `kept_name`, since the names that follow from the state may change between its batches.
    """
    log, expressions = controller.log, controller.expressions
    base = inventory_file.parent
    collector = Collector(options, groups, controller, inventory_file, kept_name)
    for source, state in states:
        collector.add(source, state)
        del state
    every = collector.finish(first_deployment=first_deployment)

    # Names come before filters, so that a host has the same name in every selection.
    assign_names(every, lambda host, name: _is_another_machine(controller.earlier_hosts.get(name, {}), host), kept_name)
    if collector.since:
        collector.since.fill_groups(every, groups, collector.shared, base)
    membership = group_sources(collector.shared, groups, controller.earlier_source_groups)
    for host in every:
        host.groups += [*membership[host.source], *own_groups(host, options, groups)]
    left_out = dict(_rejections(every, options, collector.shared, expressions))
    hosts = [host for host in every if host not in left_out]
    if every and not hosts:
        log.warning(f"include_tags, exclude_tags and filters leave none of the {len(every)} hosts. -vvv says why.")
    if expressions:
        # A bastion that is left out still needs its login.
        for host in every if options.bastion else hosts:
            expressions.shape(host, collector.shared[host.source])
        expressions.report_failures(log)
    _mark_missing_addresses(every)
    if options.bastion or options.tunnel or options.host_keys == "per_machine":
        from .routes import set_routes

        existing = [host for host in hosts if not host.resource.planned]
        set_routes(
            existing,
            [host for host in every if not host.resource.planned],
            options,
            collector.tunnels,
            base,
            controller,
        )

    _warn_of_missing_addresses(hosts, options, log)
    _warn_of_awaited_addresses(hosts, log)
    groups.check_for_loops()
    groups.warn_of_merges(log)
    _warn_of_shared_addresses(hosts, log)
    for source, count in Counter(host.source for host in hosts).items():
        warn_of_large_outputs(source, collector.shared[source], count, log)
    if controller.explain:
        from .explanations import explain_host

        for host in every:
            controller.explain(explain_host(host, left_out.get(host)))
    return hosts


def _is_another_machine(theirs: Mapping[str, Any], host: Host) -> bool:
    """Tell whether an earlier file's host is another machine. A file that only adds variables or groups is no rival."""
    ours = host.variables
    if "tf_address" in theirs and any(theirs.get(fact) != ours.get(fact) for fact in ("tf_address", "tf_id")):
        return True
    return "ansible_host" in theirs and theirs["ansible_host"] not in (ours.get("ansible_host"), *host.addresses)


def _rejections(
    hosts: Iterable[Host], options: InventoryOptions, shared: SourceVariables, expressions: JinjaOptions | None
) -> Iterator[tuple[Host, str]]:
    """Yield each host that the options leave out, with the reason."""
    for host in hosts:
        if options.include_tags and not _has_tags(host, options.include_tags):
            yield host, "it does not match include_tags"
        elif options.exclude_tags and _has_tags(host, options.exclude_tags):
            yield host, "it matches exclude_tags"
        elif expressions and (reason := expressions.rejection(host, shared[host.source])):
            yield host, reason


def _has_tags(host: Host, wanted: dict[str, list[str]]) -> bool:
    return all(
        any(value == pattern or fnmatchcase(value, pattern) for value in host.tag_values(key) for pattern in patterns)
        for key, patterns in wanted.items()
    )


def _mark_missing_addresses(hosts: list[Host]) -> None:
    for host in hosts:
        if not host.variables.get("ansible_host") or host.resource.planned:
            host.variables.pop("ansible_host", None)
            host.infer("ansible_host", NO_ADDRESS, "")


def _warn_of_missing_addresses(hosts: list[Host], options: InventoryOptions, log: Log) -> None:
    if lost := [host.name for host in hosts if not host.has_address and not host.resource.planned]:
        log.warning(
            f"These hosts have no address ({', '.join(options.connect_via)}) and cannot be reached: {listing(lost)}. "
            "Start them and refresh the state, or change connect_via, or set ansible_host with compose."
        )


def _warn_of_awaited_addresses(hosts: list[Host], log: Log) -> None:
    waiting = (host for host in hosts if host.awaited_public_ip and "ansible_host" in host.inferred)
    if names := [f"{host.name} ({host.awaited_public_ip})" for host in waiting]:
        log.warning(
            f"These hosts have a public address that the state does not hold, so it is not used: {listing(names)}. "
            "Run `terraform apply -refresh-only` while they run, or read the address with a data source. "
            "To use their private addresses, set `connect_via: private_ip`."
        )


def _warn_of_shared_addresses(hosts: list[Host], log: Log) -> None:
    """Warn where we chose one address for different machines, since a play would miss all but one of them."""
    by_route: dict[tuple[str, str, str], list[Host]] = defaultdict(list)
    for host in hosts:
        variables = host.variables
        is_our_choice = host.has_address and "ansible_host" in host.inferred
        if is_our_choice and "tf_type" in variables and "tf_tunnel" not in variables:
            bastion = to_text(variables.get("tf_bastion", {}).get("address"))
            by_route[variables["ansible_host"], to_text(in_clear(variables.get("ansible_port", 22))), bastion].append(
                host
            )
    clashes = []
    for (address, _, _), sharing in by_route.items():
        if len(sharing) > 1 and len({host.machine for host in sharing}) > 1:
            clashes.append(f"{address} ({listing(host.name for host in sharing)})")
        elif others := sharing[0].shared_addresses.get(address):
            clashes.append(f"{address} ({listing([sharing[0].name, *others])})")
    if clashes:
        log.warning(
            f"Different machines have one address, so a host may reach the wrong one: {listing(clashes)}. "
            "Change connect_via, or set ansible_host with compose; for separate networks, set bastion."
        )
