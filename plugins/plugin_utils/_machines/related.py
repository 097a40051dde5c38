# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the resources that belong with a machine or another resource, for the `related_to` option."""

from __future__ import annotations

import functools
import re
from collections import defaultdict
from collections.abc import Iterable

from .._common.errors import HandoffError, suggest
from .._state.model import Resource, State
from .find import Machine
from .references import References, is_link
from .selectors import SELECTORS, in_hetzner_subnet
from .table import Paths, values

# Interfaces and reserved addresses are parts of one machine, so what belongs with them belongs with it.
_INTERFACE = r".*_(network_interface|networking_port_v2|nic|vnic|private_ip)|linode_interface"
_RESERVED_ADDRESS = r".*_(eip|eip_address|ipaddress|(public|floating|reserved|primary|instance|static)_?ip(_v2)?)"
# The ids of the interfaces that a machine holds itself. Attachments name these, and not the machine.
_INTERFACE_IDS: Paths = [
    "primary_network_interface_id",
    "network_interface_id",
    "primary_network_interface[].id",
    "network_interfaces[].id",
    "primary_network_attachment[].virtual_network_interface[].id",
    "network_attachments[].virtual_network_interface[].id",
    "network[].port",
    "nics[].ext_id",
]
# Providers fill these from attachments, and after a disk has moved they are wrong until the next refresh.
COPIED_FROM_ATTACHMENTS = ("ebs_block_device", "attached_disk", "volume_ids", "volume_attachments")


class Relations:
    """Answers what belongs with what in one state. Making it reads every attribute, so it is worth keeping."""

    def __init__(self, state: State, machines: Iterable[Machine]) -> None:
        self._resources = list(state.resources)
        self._positions = {resource.address: position for position, resource in enumerate(state.resources)}
        self._machines: dict[int, Machine] = {}
        self._holders: dict[str, list[Machine]] = defaultdict(list)
        for machine in machines:
            if machine.member:
                # A member is no resource of the state, so it gets a position after them all.
                member = machine.resource._replace(attributes=machine.resource.attributes | {"uuid": machine.id})
                self._machines[len(self._resources)] = machine
                self._resources.append(member)
            else:
                self._machines[self._positions[machine.resource.address]] = machine
            for address in machine.every_address:
                self._holders[address].append(machine)
        self._machine_positions = set(self._machines)
        self._at_address: dict[str, list[int]] = defaultdict(list)
        for position, machine in self._machines.items():
            self._at_address[machine.resource.address].append(position)
        self._references = References(self._resources, self._machines)
        self._choosers = [position for position, one in enumerate(state.resources) if one.type in SELECTORS]

    def related_to(self, address: str, machine_id: str = "") -> list[Resource]:
        """Return what belongs with a resource, in the order of the state. `machine_id` picks one member of a group."""
        if address not in self._positions:
            raise HandoffError(f"related_to: the state has no {address}. {suggest(address, self._positions)}")
        subject = self._positions[address]
        own = [
            position
            for position in self._at_address.get(address, ())
            if not self._machines[position].member or machine_id in ("", self._machines[position].id)
        ]
        if own:
            found = {related for position in own for related in self._of_machine(position)}
        else:
            found = self._neighbours(subject, self._references.referrers(subject))
            found |= {position for position, related in self._of_every_machine.items() if subject in related}
        # A member stands for its group.
        positions = {self._positions[self._resources[position].address] for position in found}
        return [self._resources[position] for position in sorted(positions - {subject})]

    @functools.cached_property
    def _of_every_machine(self) -> dict[int, set[int]]:
        return {position: self._of_machine(position) for position in self._machines}

    def _of_machine(self, subject: int) -> set[int]:
        machine = self._machines[subject]
        by_address = self._holders_of_addresses(machine)
        referrers = self._references.referrers(subject) | by_address | self._choosers_of(machine)
        for interface in values(machine.resource.attributes, _INTERFACE_IDS):
            referrers |= self._references.holders(interface) - self._machine_positions
        found = self._neighbours(subject, referrers) - self._moved_disks(subject)

        visited = {subject}
        while parts := {position for position in found - visited if self._is_own_part(position, subject)}:
            visited |= parts
            for part in parts:
                found |= self._neighbours(part, self._references.referrers(part)) - self._machine_positions
        return found | self._hetzner_subnets(machine, found)

    def _neighbours(self, subject: int, referrers: set[int]) -> set[int]:
        """Return what a resource refers to, its referrers, and the other ends of those that are attachments."""
        kind = self._resources[subject].type
        links = [position for position in referrers if is_link(self._resources[position].type)]
        # One attachment may list many machines, which do not belong with each other for that.
        ends = {end for link in links for end in self._references.targets(link) if self._resources[end].type != kind}
        return self._references.targets(subject) | referrers | ends

    def _is_own_part(self, position: int, machine: int) -> bool:
        """Say whether a resource is an interface or a reserved address, and not that of another machine."""
        if not _is_part(self._resources[position].type):
            return False
        owners = self._owners(position)
        return machine in owners or not owners

    def _owners(self, position: int) -> set[int]:
        """Return the machines that a resource names itself, or to which an attachment ties it."""
        links = [link for link in self._references.referrers(position) if is_link(self._resources[link].type)]
        return {end for one in (position, *links) for end in self._references.targets(one) if end in self._machines}

    def _moved_disks(self, machine: int) -> set[int]:
        configured = self._references.targets(machine, ignoring=COPIED_FROM_ATTACHMENTS)
        copied = self._references.targets(machine) - configured
        return {disk for disk in copied if (owners := self._owners(disk)) and machine not in owners}

    def _holders_of_addresses(self, machine: Machine) -> set[int]:
        """Return the DNS records, the members of balancers and the like that hold one of a machine's addresses."""
        public = {address.value for kind, address in machine.addresses.items() if kind.startswith("public")}
        found = set()
        # A host name of one word is too likely to be something else's name too.
        for address in (address for address in machine.every_address if "." in address or ":" in address):
            rivals = [] if address in public else [other for other in self._holders[address] if other is not machine]
            for position in self._references.holders(address) - self._machine_positions:
                holder = self._resources[position]
                # An interface is tied to its machine by id. One with the same address may be in another network.
                if not re.fullmatch(_INTERFACE, holder.type) and _is_nearest(holder, machine, rivals):
                    found.add(position)
        return found

    def _choosers_of(self, machine: Machine) -> set[int]:
        provider = machine.resource.type.partition("_")[0]
        choosers = ((position, self._resources[position]) for position in self._choosers)
        return {
            position
            for position, chooser in choosers
            if chooser.type.startswith(provider) and SELECTORS[chooser.type](chooser.attributes, machine)
        }

    def _hetzner_subnets(self, machine: Machine, found: set[int]) -> set[int]:
        """Return the subnets of a Hetzner server, which names only their network."""
        networks = [position for position in found if self._resources[position].type == "hcloud_network"]
        return {
            position
            for network in networks
            for position in self._references.referrers(network)
            if self._resources[position].type == "hcloud_network_subnet"
            and in_hetzner_subnet(self._resources[position].attributes, machine)
        }


@functools.cache
def _is_part(kind: str) -> bool:
    return bool(re.fullmatch(_INTERFACE, kind) or re.fullmatch(_RESERVED_ADDRESS, kind))


def _is_nearest(resource: Resource, machine: Machine, rivals: list[Machine]) -> bool:
    """Say whether a machine shares more of its path of modules with a resource than each of its rivals does."""

    def shared_steps(other: Machine) -> int:
        pairs = zip(resource.module.split("module."), other.resource.module.split("module."), strict=False)
        same = [ours.rstrip(".") == theirs.rstrip(".") for ours, theirs in pairs]
        return [*same, False].index(False)

    return all(shared_steps(machine) > shared_steps(rival) for rival in rivals)
