# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a deployment means for each host, and the groups that say so."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from .._inventory.groups import CREATED, UPDATED
from .._inventory.records import InventoryRecord
from .changes import Change, ChangeKind
from .stack import Stack

DESTROYING, REPLACING, UPDATING = "tf_destroying", "tf_replacing", "tf_updating"
GROUPS = (DESTROYING, REPLACING, UPDATING, CREATED, UPDATED)


class ManagedHost(NamedTuple):
    """A host whose machine belongs to a stack of the deployment."""

    name: str
    stack: Stack
    addresses: tuple[str, ...]
    """The resources whose end is the host's, as the plan names them."""
    slot: tuple[str, str, str, str]
    """Its source, workspace, resource and part. Its replacement has the same, whatever its name."""
    is_member: bool
    """Whether its resource holds several machines, as an Auto Scaling group does. They can only go all at once."""
    tainted: bool

    @property
    def changes(self) -> list[Change]:
        return [self.stack.pending[address] for address in self.addresses if address in self.stack.pending]

    @property
    def fate(self) -> ChangeKind:
        """What is still to happen to the host."""
        kinds = {change.kind for change in self.changes}
        if ChangeKind.DESTROY in kinds or (self.is_member and ChangeKind.REPLACE in kinds):
            return ChangeKind.DESTROY
        if ChangeKind.REPLACE in kinds:
            return ChangeKind.REPLACE
        return ChangeKind.UPDATE if ChangeKind.UPDATE in kinds and not self.is_member else ChangeKind.NONE

    @property
    def is_doomed(self) -> bool:
        """Whether it must be drained first. As in Terraform, a machine whose creation failed need not be."""
        return self.fate in (ChangeKind.DESTROY, ChangeKind.REPLACE) and not self.tainted

    @property
    def is_on_trial(self) -> bool:
        return self.is_in(self.stack.progress.on_trial) and self.fate is not ChangeKind.DESTROY

    def is_in(self, addresses: Collection[str]) -> bool:
        return any(address in addresses for address in self.addresses)


def managed_hosts(stacks: Sequence[Stack], records: Iterable[InventoryRecord]) -> list[ManagedHost]:
    """Return the hosts in the order of a roll: those on trial, then stack by stack."""
    by_key = {key: stack for stack in stacks for key in stack.keys}
    hosts = {}
    for record in records:
        for host in record.hosts or ():
            source = host.source
            if (stack := by_key.get((record.path, source.name, source.workspace))) and host.resource_addresses:
                hosts[host.name] = ManagedHost(
                    name=host.name,
                    stack=stack,
                    addresses=tuple(map(stack.planned_address, host.resource_addresses)),
                    slot=(source.name, source.workspace, stack.planned_address(host.resource.address), host.part),
                    is_member=bool(host.member) or host.resource.type == "aws_autoscaling_group",
                    tainted=host.resource.tainted,
                )
    turns = {
        (stack, address): (number, turn)
        for number, stack in enumerate(stacks)
        for turn, address in enumerate(stack.order)
    }

    def place(host: ManagedHost) -> tuple[bool, tuple[int, int]]:
        return not host.is_on_trial, min(turns.get((host.stack, one), (len(stacks), 0)) for one in host.addresses)

    return sorted(hosts.values(), key=place)


def groups_of(hosts: Iterable[ManagedHost]) -> dict[str, list[str]]:
    """Return the names of the hosts in each of `GROUPS`."""
    groups: dict[str, list[str]] = {group: [] for group in GROUPS}
    for host in hosts:
        progress, fate = host.stack.progress, host.fate
        if fate is ChangeKind.DESTROY:
            groups[DESTROYING].append(host.name)
        elif fate is ChangeKind.REPLACE or (host.is_on_trial and not host.is_in(progress.in_place)):
            groups[REPLACING].append(host.name)
        elif fate is ChangeKind.UPDATE or host.is_on_trial:
            groups[UPDATING].append(host.name)
        if host.is_in(progress.addresses):
            groups[CREATED].append(host.name)
        elif host.is_in(progress.updated) and fate is ChangeKind.NONE and not host.is_member:
            groups[UPDATED].append(host.name)
    return groups
