# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `since` option: which hosts an apply has created or changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, listing
from .._common.log import Silent
from .._machines.changes import MachineChange, Snapshot, compare_machines
from .._machines.find import Machine
from .._machines.table import table_key
from .._sources.earlier import Earlier, read_earlier
from .._sources.source import Source
from .._state.model import State
from .controller import Controller
from .declarations import Declarations, declares, read_declarations
from .declared import declare_hosts
from .groups import CREATED, UPDATED, Groups
from .model import SCALING_GROUP, Group, Host
from .names import safe_name
from .options import InventoryOptions
from .output_hosts import output_hosts
from .since_files import match_files
from .source_groups import SourceVariables


class Since:
    """Keeps each state that the inventory reads, to compare it with its earlier file at the end."""

    def __init__(
        self, options: InventoryOptions, controller: Controller, find_machines: Callable[[State], list[Machine]]
    ) -> None:
        self._options, self._controller, self._find_machines = options, controller, find_machines
        self._states: dict[Source, State] = {}
        self._machines: dict[Source, list[Machine]] = {}

    def add(self, source: Source, state: State, machines: list[Machine]) -> None:
        self._states[source], self._machines[source] = state, machines

    def fill_groups(self, hosts: list[Host], groups: Groups, shared: SourceVariables, base: Path) -> None:
        """Put the hosts in `tf_created` and `tf_updated`, which exist from now on even if they stay empty."""
        log = self._controller.log
        files = read_earlier(self._options.since, base, list(self._states))
        matches = match_files(files, self._states)
        used = {file.path for file in matches.values()}
        if unused := [str(file.path) for file in files if file.path not in used]:
            # No error, since HANDOFF_SINCE serves every inventory file of a run.
            log.warning(f"since names {listing(unused)}, which no state of this inventory needs.")
        for name in (CREATED, UPDATED):
            groups.details.setdefault(name, Group())
        for source, file in matches.items():
            shared[source]["tf_since"] = str(file.path)
            for host, change in self._changes([host for host in hosts if host.source == source], source, file):
                group = CREATED if change.is_created else UPDATED
                host.groups.append(group)
                host.notes.append(f"since: it is in {group}, compared with {file.path}: {change.reason}")

    def _changes(self, hosts: list[Host], source: Source, file: Earlier) -> Iterator[tuple[Host, MachineChange]]:
        state = self._states[source]
        before, after = Snapshot(file.state, self._find_machines(file.state)), Snapshot(state, self._machines[source])
        of_machines = {
            (source, machine.resource.address, machine.member): change
            for machine, change in compare_machines(before, after, file.forcing)
        }
        self._warn_if_not_applied(file, {key[1] for key, change in of_machines.items() if change.is_created})
        self._warn_of_data_sources(file, state)
        earlier_listed, listed = self._listed(source, file.state), self._listed(source, state)
        new_scaling_groups = _new_scaling_groups(file.state, state)
        for host in hosts:
            is_machine = "tf_type" in host.variables
            if host.machine in of_machines:
                yield host, of_machines[host.machine]
            elif new_scaling_groups.intersection(host.resource_addresses):
                yield host, MachineChange(True, "its Auto Scaling group is new")
            elif host.resource.type == SCALING_GROUP:
                host.notes.append("since: it may be new, but no state holds the members of its group")
            elif not is_machine and host.wanted not in earlier_listed:
                yield host, MachineChange(True, "it is new")
            elif any(earlier_listed.get(name) != listed.get(name) for name in _listed_names(host)):
                yield host, MachineChange(False, "its variables or groups changed")

    def _listed(self, source: Source, state: State) -> dict[str, Any]:
        """Return, by name, the variables and groups of the hosts that a state declares or lists in outputs."""
        options, quiet = self._options, self._controller._replace(log=Silent())
        declarations, _ = self._declarations(state)
        hosts = declare_hosts(declarations, [], source, None)
        for entry in options.hosts_from_outputs:
            try:
                if entry.output in state.outputs:
                    hosts += output_hosts(entry, source, state, options, Groups(), quiet)
            except HandoffError:
                continue  # The output had another shape before, so its hosts are new.
        listed: dict[str, Any] = {}
        for host in hosts:
            variables = {name: value for name, value in host.variables.items() if name != "tf_address"}
            listed.setdefault(host.wanted, []).append((variables, sorted(host.groups)))
        return listed

    def _declarations(self, state: State) -> Declarations:
        try:
            return read_declarations(state, self._options, self._controller.parse_inventory)
        except (HandoffError, RecursionError):
            return Declarations([], [])  # They could not be read before, so their hosts are new.

    def _warn_if_not_applied(self, file: Earlier, created: set[str]) -> None:
        tables = self._options.tables
        planned = {address for address, kind in file.created.items() if kind in tables and not tables[kind].members}
        if missing := sorted(planned - created):
            self._controller.log.warning(
                f"{file.path} creates or replaces {listing(missing)}, but the state shows no new machine there, so "
                "tf_created lacks it. Apply the plan first."
            )

    def _warn_of_data_sources(self, file: Earlier, state: State) -> None:
        if not file.is_plan_json:
            return
        read = (resource for resource in state.resources if not resource.managed)
        if giving := [one.address for one in read if declares(one) or table_key(one) in self._options.tables]:
            self._controller.log.warning(
                f"{file.path} is a plan's JSON, which lacks the hosts that {listing(giving)} gave before, so "
                "tf_created and tf_updated may be wrong for them. Give the saved plan, or an earlier state."
            )


def _listed_names(host: Host) -> list[str]:
    """Return the names under which a state may list a host. A machine that kept its own is listed by an address."""
    return [host.wanted] if host.declared or "tf_type" not in host.variables else list(map(safe_name, host.addresses))


def _new_scaling_groups(before: State, after: State) -> set[str]:
    """Return their addresses. The ARN of a group holds a random id, so a replacement has another."""
    earlier = {group.attributes.get("arn") for group in before.resources if group.type == SCALING_GROUP}
    groups = (group for group in after.resources if group.type == SCALING_GROUP)
    return {group.address for group in groups if group.attributes.get("arn") not in earlier}
