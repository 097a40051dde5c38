# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Hosts for the instances of any resource, so that a converted playbook can run their provisioners side by side."""

from __future__ import annotations

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._common.markers import fingerprint
from .._common.network import NO_ADDRESS
from .._common.text import to_text
from .._machines.find import find_machines
from .._machines.table import Table
from .._sources.source import Source
from .._state.addresses import natural_order, parse_address
from .._state.model import Resource, State
from .groups import Groups, safe_group
from .model import Host
from .names import safe_name

PROVISIONING = "tf_provisioning"
"""The group of the instances that a deployment is about to make, or whose steps an earlier one left unfinished."""

RANDOM_IDS = ("null_resource", "terraform_data")
"""The types whose every instance gets an id that no other has had."""

PLAYBOOK_RESOURCE = "ansible_playbook"
"""The `ansible/ansible` provider runs its playbook again when an argument changes, and keeps the id."""
_PLAYBOOK_ARGUMENTS = (
    "playbook",
    "name",
    "groups",
    "tags",
    "limit",
    "extra_vars",
    "var_files",
    "vault_files",
    "check_mode",
)

_SHARED_IDS = ("local_", "random_", "template_", "time_", "tls_")
"""These providers make an id from a resource's content or from the clock, so two instances may have the same."""

_CREATION_STAMPS = ("create_date", "created_at", "creation_timestamp", "key_pair_id", "time_created", "unique_id")
"""Where an id is only a name, these tell a replacement from its predecessor. Markers depend on this list."""


class InstanceHost(NamedTuple):
    """An instance, and the host that runs its steps."""

    name: str
    source: Source
    resource: Resource
    variables: dict[str, Any]
    """Empty for a machine, which is a host already."""


class _Found(NamedTuple):
    source: Source
    resource: Resource
    identity: str
    is_machine: bool


def block_address(address: str) -> str:
    """Return an instance's address without its keys, which is the address of its `resource` block."""
    return ".".join(part.name for part in parse_address(address))


def group_of(block: str) -> str:
    """Return the group of a block's instances. A hyphen is two underscores, so that `a-b` and `a_b` stay apart."""
    return safe_group(f"tf_instances_{block.replace('-', '__')}")


class Instances:
    """Gathers the instances of some resource blocks from one state after another."""

    def __init__(self, blocks: Sequence[str], tables: Mapping[str, Table]) -> None:
        for block in blocks:
            names = block.split(".")
            if block_address(block) != block or len(names) % 2 or set(names[:-2:2]) - {"module"}:
                raise HandoffError(
                    f"{block!r} is not the address of a resource block. Write it without keys, as in "
                    "module.app.null_resource.setup."
                )
        self._blocks, self._tables = blocks, tables
        self._found: list[_Found] = []
        self._sources: list[Source] = []

    def gather(self, readings: Iterable[tuple[Source, State]]) -> Iterator[tuple[Source, State]]:
        """Take the instances from each state, and pass it on."""
        for source, state in readings:
            self.add(source, state)
            yield source, state

    def add(self, source: Source, state: State) -> None:
        endings = {tuple(block.split(".")[-2:]) for block in self._blocks}
        resources = [
            resource
            for resource in state.resources
            if resource.managed and (resource.type, resource.name) in endings
            if block_address(resource.address) in self._blocks
        ]
        machines = find_machines(state, self._tables) if any(one.type in self._tables for one in resources) else []
        addresses = {machine.resource.address for machine in machines}
        self._sources.append(source)
        for resource in sorted(resources, key=lambda resource: natural_order(resource.address)):
            identity = instance_id(source, state, resource)
            is_machine = resource.address in addresses
            self._found.append(_Found(source, resource._replace(attributes={}), identity, is_machine))

    def hosts(self, machines: Sequence[Host]) -> list[InstanceHost]:
        """Return a host for each instance. A machine that the inventory's filters leave out gets none."""
        names = {(host.source.origin, host.resource.address): host.name for host in reversed(machines)}
        hosts = []
        for source, resource, identity, is_machine in self._found:
            if not is_machine:
                variables = instance_variables(source, resource, identity)
                hosts.append(InstanceHost(self._name(source, resource), source, resource, variables))
            elif name := names.get((source.origin, resource.address)):
                hosts.append(InstanceHost(name, source, resource, {}))
        taken = Counter([*(host.name for host in machines), *(host.name for host in hosts if host.variables)])
        if clashes := [host for host in hosts if taken[host.name] > 1]:
            raise HandoffError(f"{clashes[0].resource.address} would share the name {clashes[0].name}. Rename one.")
        return hosts

    def join(self, machines: list[Host], groups: Groups) -> list[Host]:
        """Put the machines in the groups of their blocks, and return the hosts of the other instances."""
        if not self._blocks:
            return []
        for block in self._blocks:
            groups.details[group_of(block)].variables = {}
        by_name, others = {host.name: host for host in machines}, []
        for instance in self.hosts(machines):
            if not (host := by_name.get(instance.name)):
                host = Host(instance.source, instance.resource, instance.name)
                host.assign(instance.variables, "the instances option")
                others.append(host)
            host.groups.append(group_of(block_address(instance.resource.address)))
        return others

    def _name(self, source: Source, resource: Resource) -> str:
        words = [source.name] if len({one.name for one in self._sources}) > 1 else []
        if len({one.workspace for one in self._sources}) > 1:
            words.append(source.workspace)
        return instance_name(resource, *words)


def instance_name(resource: Resource, *prefixes: str) -> str:
    """Return the address with dots for brackets, which `--limit` would take for a position in a group."""
    words = [str(word) for part in parse_address(resource.address) for word in part[:2] if word is not None]
    name = ".".join([*prefixes, *words])
    return name if safe_name(name) == name else f"{safe_name(name)}-{zlib.crc32(name.encode()):08x}"


def instance_variables(source: Source, resource: Resource, identity: str) -> dict[str, Any]:
    """Return the variables of a host that stands for an instance, and is no machine."""
    return {
        # The steps say where they connect. Any other play must not reach a stranger by this host's name.
        "ansible_host": NO_ADDRESS,
        "tf_address": resource.address,
        "tf_id": identity,
        "tf_source": source.name,
        "tf_workspace": source.workspace,
    }


def instance_id(source: Source, state: State, resource: Resource) -> str:
    """Return what tells an instance from every other. It stays the same when a `moved` block renames the instance."""
    own, lineage = to_text(resource.attributes.get("id")), state.lineage or source.workspace
    if resource.type in RANDOM_IDS:
        return own
    if resource.type == PLAYBOOK_RESOURCE:
        arguments = [resource.attributes.get(name) or None for name in _PLAYBOOK_ARGUMENTS]
        return f"{fingerprint([own, arguments])} in {lineage}"
    if own and not resource.type.startswith(_SHARED_IDS):
        stamps = filter(None, (to_text(resource.attributes.get(name)) for name in _CREATION_STAMPS))
        return f"{' '.join([own, *stamps])} in {lineage}"
    keys = [part.key for part in parse_address(resource.address) if part.key is not None]
    # The id of a random_string is its value.
    return f"{fingerprint([own, keys])} in {lineage}"
