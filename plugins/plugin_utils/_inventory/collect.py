# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that the inventory takes from a state, so that the state can go before the next is read."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from .._common.errors import HandoffError, listing, suggest
from .._machines.find import Machine, find_machines
from .._machines.unlisted import find_unlisted
from .._sources.source import Source
from .._state.formats import too_deep
from .._state.model import Resource, State
from .controller import Controller
from .declarations import declares, hide_secrets, names_with_templates, read_declarations
from .groups import Groups
from .hidden import Hider
from .inventory_files import advice, holders, looks_like_inventory, named_by
from .machines import MachineHosts
from .model import SCALING_GROUP, Host, KeptName
from .options import InventoryOptions, names_in
from .source_groups import SourceVariables, source_variables

if TYPE_CHECKING:
    from .since import Since
    from .tunnels import Tunnels


class Collector:
    """Gathers the hosts of one state after another."""

    def __init__(
        self,
        options: InventoryOptions,
        groups: Groups,
        controller: Controller,
        inventory_file: Path,
        kept_name: KeptName | None,
    ) -> None:
        self.shared: SourceVariables = {}
        self._options, self._groups, self._controller, self._log = options, groups, controller, controller.log
        expressions = controller.expressions
        self._named_tags = options.named_tags | (expressions.words if expressions else set())
        self._machine_hosts = MachineHosts(options, expressions.mentioned if expressions else ())
        self._hosts: list[Host] = []
        self._output_hosts: list[Host] = []
        self._types: set[str] = set()
        self._outputs: set[str] = set()
        self._missing_files = options.inventory_files
        self._possible_files: list[str] = []
        self._tables, self._kept_name = options.tables, kept_name
        self._inventory_file = inventory_file
        self.since: Since | None = None
        if options.since:
            from . import since

            self.since = since.Since(options, controller, self._find_machines)
        self.tunnels: Tunnels | None = None
        if options.tunnel:
            from . import tunnels

            self.tunnels = tunnels.Tunnels(options.tunnel)

    def add(self, source: Source, state: State) -> None:
        self.shared[source] = source_variables(source, state, self._options, self._log)
        managed = [resource for resource in state.resources if resource.managed]
        self._types.update(resource.type for resource in managed)
        self._outputs.update(state.outputs)
        skipped: list[Resource] = []
        machines = self._find_machines(state, skipped.append)
        self._warn_of_unlisted(state, machines)
        if self.since:
            self.since.add(source, state, machines)
        pairs = [(self._machine_hosts.host(machine, source), machine) for machine in machines]
        if self._options.autoscaling:
            pairs += self._scaling_members(source, state, {machine.id for machine in machines})
        existing = [(host, machine) for host, machine in pairs if not host.resource.planned]
        if self._options.login == "auto":
            from .login import set_logins

            set_logins(existing, source, state, self._inventory_file, self._controller)
        if self.tunnels:
            self.tunnels.add(source, existing)
        hosts = [host for host, _ in pairs]
        if self._options.inventory_files or any(map(declares, state.resources)):
            hosts += self._declared(hosts, source, state)
        self._missing_files = [entry for entry in self._missing_files if not named_by(entry, state)]
        if self._missing_files or not hosts:
            self._possible_files += [one.address for one in holders(state) if looks_like_inventory(one)]
        self._hosts += hosts
        for entry in self._options.hosts_from_outputs:
            if entry.output in state.outputs:
                from .output_hosts import output_hosts

                self._output_hosts += output_hosts(entry, source, state, self._options, self._groups, self._controller)
        self._log.vvv(f"{source.origin} holds {len(managed)} resources, of which {len(hosts)} are hosts")
        if explain := self._controller.explain:
            from .non_hosts import explain_non_hosts

            for host, machine in pairs:
                host.notes += self._machine_hosts.passed_over(host, machine)
            addresses = {resource.address for resource in skipped}
            for explanation in explain_non_hosts(source, state, machines, addresses, hosts, self._options):
                explain(explanation)

    def finish(self, *, first_deployment: bool) -> list[Host]:
        """Return every host, once it is clear that the options name nothing that no state has."""
        self._check_outputs(first_deployment)
        self._check_inventory_files(first_deployment)
        self._machine_hosts.warn_of_unmatched_options(self._log)
        if self._output_hosts:
            from .output_hosts import without_twins

            self._hosts += without_twins(self._output_hosts, self._hosts, self._log)
        if not (self._hosts or self._options.instances):
            self._explain_emptiness()
        return self._hosts

    def _warn_of_unlisted(self, state: State, machines: list[Machine]) -> None:
        for unlisted in find_unlisted(state, self._tables, machines):
            if not (unlisted.type == SCALING_GROUP and self._options.autoscaling):
                self._log.warning(unlisted.message)

    def _find_machines(
        self, state: State, skipped: Callable[[Resource], None] = lambda resource: None
    ) -> list[Machine]:
        sensitive = self._options.include_sensitive
        return find_machines(
            state, self._tables, include_sensitive=sensitive, named_tags=self._named_tags, skipped=skipped
        )

    def _scaling_members(self, source: Source, state: State, known_ids: set[str]) -> list[tuple[Host, Machine]]:
        groups = [resource for resource in state.resources if resource.managed and resource.type == SCALING_GROUP]
        if not groups:
            return []
        from .._aws.autoscaling import members

        machines = find_machines(
            State([member for member in members(state, self._log) if member.key not in known_ids], {}),
            {SCALING_GROUP: self._tables["aws_instance"]},
            include_sensitive=self._options.include_sensitive,
            named_tags=self._named_tags,
        )
        pairs = []
        for machine in machines:
            host = self._machine_hosts.host(machine, source)
            host.resource_addresses = tuple(group.address for group in groups if _holds(group, machine.resource))
            host.part = machine.id
            pairs.append((host, machine))
        return pairs

    def _declared(self, machines: list[Host], source: Source, state: State) -> list[Host]:
        from .declared import declare_groups, declare_hosts

        try:
            declarations = read_declarations(state, self._options, self._controller.parse_inventory)
            if templates := names_with_templates(declarations):
                self._log.warning(
                    f"These variables of an inventory in {source.origin} hold templates, which stay plain text, since "
                    f"nothing from a state is evaluated: {listing(templates)}. Move them to group_vars or host_vars."
                )
            if not self._options.include_sensitive:
                hider = Hider(self._inventory_file, len(self.shared) - 1, source, state)
                declarations = hide_secrets(declarations, hider)
        except RecursionError:
            raise too_deep(source.origin) from None
        declare_groups(declarations.groups, self._groups, source, self._log)
        return declare_hosts(declarations.hosts, machines, source, self._kept_name)

    def _check_inventory_files(self, first_deployment: bool) -> None:
        for entry in self._missing_files if self._types or self._outputs else ():
            message = (
                f"inventory_files names {entry!r}, which is not in {self._origins}. A refresh drops a local_file that "
                f"is not on the disk, and an apply brings it back. {suggest(entry, self._possible_files)}"
            )
            if not first_deployment:
                raise HandoffError(message)
            self._log.warning(message)

    def _check_outputs(self, first_deployment: bool) -> None:
        if not self._types and not self._outputs:
            return
        named = dict.fromkeys(names_in(self._options.outputs), "outputs")
        named |= {entry.output: "hosts_from_outputs" for entry in self._options.hosts_from_outputs}
        for name, option in named.items():
            if name not in self._outputs:
                message = (
                    f"{option} names {name!r}, which is no output of {self._origins}. {suggest(name, self._outputs)}"
                )
                if not first_deployment:
                    raise HandoffError(message)
                self._log.warning(message)

    def _explain_emptiness(self) -> None:
        if self._possible_files and not self._options.inventory_files:
            self._log.warning(f"There is no known machine in {self._origins}. {advice(self._possible_files)}")
        elif self._types:
            fix = "Set `autoscaling: true`" if SCALING_GROUP in self._types else "Describe yours in machine_types"
            self._log.warning(
                f"There is no known machine in {self._origins}, only these types: {listing(sorted(self._types), 40)}. "
                f"{fix}, or list hosts with hosts_from_outputs."
            )
        elif self._outputs and not self._options.hosts_from_outputs:
            self._log.warning(
                f"There are only outputs in {self._origins}: {listing(sorted(self._outputs))}. "
                "Name those that hold hosts in hosts_from_outputs."
            )

    @property
    def _origins(self) -> str:
        return listing(source.origin for source in self.shared)


def _holds(group: Resource, member: Resource) -> bool:
    """Tell whether an instance is of this Auto Scaling group. Its address has its id in place of the group's key."""
    return (
        (group.module, group.name) == (member.module, member.name)
        and group.attributes.get("name") == member.attributes["autoscaling_group_name"]
        and member.attributes["region"] in str(group.attributes.get("arn"))
    )
