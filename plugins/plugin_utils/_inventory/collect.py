# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that the inventory takes from a state, so that the state can go before the next is read."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

from .._common.errors import HandoffError, listing, suggest
from .._common.log import Log
from .._machines.clouds import TABLES
from .._machines.find import Machine, find_machines
from .._sources.source import Source
from .._state.formats import too_deep
from .._state.model import Resource, State
from .groups import Groups
from .machines import first_step, machine_host
from .model import Host
from .options import Options
from .source_groups import source_variables

_DECLARING = ("ansible_host", "ansible_host_var", "ansible_group", "ansible_group_var")
_SCALING = "aws_autoscaling_group"


class Collector:
    def __init__(self, options: Options, mentioned: Collection[str], groups: Groups, log: Log) -> None:
        self.shared: dict[Source, dict[str, Any]] = {}
        """The variables of each state."""
        self._options, self._mentioned, self._groups, self._log = options, mentioned, groups, log
        self._hosts: list[Host] = []
        self._listed: list[Host] = []
        self._types: set[str] = set()
        self._outputs: set[str] = set()
        self._attributes: set[str] = set()
        self._tables, self._entries = TABLES, []
        if options.machine_types:
            from .machine_types import read_tables

            self._tables = read_tables(options.machine_types)
        if options.hosts_from_outputs:
            from .output_hosts import read_entries

            self._entries = read_entries(options.hosts_from_outputs)

    def add(self, source: Source, state: State) -> None:
        self.shared[source] = source_variables(source, state, self._options)
        managed = [resource for resource in state.resources if resource.managed]
        self._types.update(resource.type for resource in managed)
        self._outputs.update(state.outputs)
        machines = self._machines(state)
        if self._options.attributes or self._options.hostnames:
            self._attributes.update(name for machine in machines for name in machine.resource.attributes)
        hosts = [machine_host(machine, source, self._options, self._mentioned) for machine in machines]
        for host, machine in zip(hosts, machines, strict=True):
            if machine.resource.type == _SCALING:
                host.resource_addresses = _scaling_groups_of(machine.resource, managed)
        if declaring := [resource for resource in managed if resource.type in _DECLARING]:
            hosts += self._declared(declaring, hosts, source)
        self._hosts += hosts
        for entry in self._entries:
            if entry.output in state.outputs:
                from .output_hosts import listed_hosts

                self._listed += listed_hosts(entry, source, state, self._options, self._groups, self._log)
        self._log.vvv(f"{source.origin} holds {len(managed)} resources, of which {len(hosts)} are hosts")

    def finish(self, *, first_deployment: bool) -> list[Host]:
        """Every host, once it is clear that the options name nothing that no state has."""
        self._check_outputs(first_deployment)
        self._check_attributes()
        if self._listed:
            from .output_hosts import without_twins

            self._hosts += without_twins(self._listed, self._hosts, self._log)
        if not self._hosts:
            self._explain_emptiness()
        return self._hosts

    def _machines(self, state: State) -> list[Machine]:
        def skipped(resource: Resource) -> None:
            self._log.vvv(f"{resource.address} is left out: it is a template, or matches skip_if")

        sensitive = self._options.include_sensitive
        machines = find_machines(state, self._tables, include_sensitive=sensitive, skipped=skipped)
        scaling = [resource for resource in state.resources if resource.managed and resource.type == _SCALING]
        if scaling and self._options.autoscaling:
            from .._aws.autoscaling import members

            known = {machine.id for machine in machines}
            added = State([member for member in members(state, self._log) if member.key not in known], {})
            return machines + find_machines(
                added, {_SCALING: self._tables["aws_instance"]}, include_sensitive=sensitive
            )
        for group in scaling:
            self._log.vvv(f"The members of {group.address} are not listed: state lacks them. Set `autoscaling: true`.")
        return machines

    def _declared(self, resources: list[Resource], machines: list[Host], source: Source) -> list[Host]:
        from .declared import declare_groups, declare_hosts

        try:
            declare_groups(resources, self._groups, source, self._log)
            return declare_hosts(resources, machines, source)
        except RecursionError:
            raise too_deep(source.origin) from None

    def _check_outputs(self, first_deployment: bool) -> None:
        if not self._types and not self._outputs:
            return
        named = dict.fromkeys(_names(self._options.outputs), "outputs")
        named |= {entry.output: "hosts_from_outputs" for entry in self._entries}
        for name, option in named.items():
            if name not in self._outputs:
                message = (
                    f"{option} names {name!r}, which is no output of {self._origins}. {suggest(name, self._outputs)}"
                )
                if not first_deployment:
                    raise HandoffError(message)
                self._log.warning(message)

    def _check_attributes(self) -> None:
        rules = [rule.name for rule in self._options.hostnames if not rule.name.startswith(("tag:", "tf_", "ansible_"))]
        named = dict.fromkeys(_names(self._options.attributes), "attributes")
        named |= dict.fromkeys(map(first_step, rules), "hostnames")
        for name, option in named.items():
            if self._attributes and name not in self._attributes:
                self._log.warning(f"{option} names {name!r}, which no machine has. {suggest(name, self._attributes)}")

    def _explain_emptiness(self) -> None:
        if self._types:
            fix = "Set `autoscaling: true`" if _SCALING in self._types else "Describe yours in machine_types"
            self._log.warning(
                f"There is no known machine in {self._origins}, only these types: {listing(sorted(self._types), 40)}. "
                f"{fix}, or list hosts with hosts_from_outputs."
            )
        elif self._outputs and not self._entries:
            self._log.warning(
                f"There are only outputs in {self._origins}: {listing(sorted(self._outputs))}. "
                "Name those that hold hosts in hosts_from_outputs."
            )

    @property
    def _origins(self) -> str:
        return listing(source.origin for source in self.shared)


def _scaling_groups_of(member: Resource, resources: list[Resource]) -> tuple[str, ...]:
    """Return the address of a member's group. The member's own address has its id in place of the group's key."""
    return tuple(
        group.address
        for group in resources
        if (group.type, group.module, group.name) == (_SCALING, member.module, member.name)
        and group.attributes.get("name") == member.attributes["autoscaling_group_name"]
        and member.attributes["region"] in str(group.attributes.get("arn"))
    )


def _names(option: bool | list[str]) -> Iterable[str]:
    return () if isinstance(option, bool) else option
