# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a deployment means for each host, and the groups that say so.

The roster is small and holds no plan, since the inventory and each host's own tasks read it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .._inventory.groups import CREATED, UPDATED
from .._inventory.instances import PROVISIONING
from .._inventory.model import SCALING_GROUP, Host
from .._inventory.records import InventoryRecord
from .._sources.source import Source
from .._state.aside import OLD, at_home
from .._state.model import Resource, State
from .changes import ChangeKind
from .life import Life, Phase, Way
from .observation import Key
from .run import Play

DESTROYING, REPLACING, UPDATING, CREATING = "tf_destroying", "tf_replacing", "tf_updating", "tf_creating"
ADDED, LAUNCHED = "_handoff_added", "_handoff_launched"
"""The machines that the playbook `deploy` makes before anything else, and those that it launches."""
DOOMED = "_handoff_doomed"
"""The hosts on which the shipped playbooks run the destroy-time tasks."""
BEFORE_APPLY = (DESTROYING, REPLACING, UPDATING, CREATING, ADDED, LAUNCHED, PROVISIONING)
GROUPS = (*BEFORE_APPLY, CREATED, UPDATED, DOOMED)

Slot = tuple[str, str, str, str]
"""A host's source, workspace, resource and part. Its replacement has the same, whatever its name."""


class StackRoster(NamedTuple):
    """One stack's machines, by the addresses that its plan uses."""

    label: str
    keys: Collection[tuple[Path, str, str]]
    """Each inventory file that reaches the state, with the name and workspace of its source."""
    serial: int
    moves: Mapping[str, str]
    """The `moved` blocks that the state does not show yet, as old address to new."""
    fates: Mapping[str, ChangeKind]
    lives: Mapping[str, Life]
    turns: Mapping[str, int]
    made: Collection[str]
    """What this run has made."""
    planned: Sequence[Resource]
    """The machines that are hosts before they exist."""
    is_done: bool


class ManagedHost(NamedTuple):
    """A host whose machine belongs to a stack of the deployment."""

    name: str
    stack: StackRoster
    addresses: tuple[str, ...]
    """The resources whose end is the host's."""
    slot: Slot
    id: str
    is_member: bool
    """Whether its resource holds several machines, as an Auto Scaling group does. They can only go all at once."""
    tainted: bool

    @property
    def keys(self) -> list[Key]:
        return [(self.stack.label, address) for address in self.addresses]

    @property
    def lives(self) -> list[Life]:
        return [self.stack.lives[address] for address in self.addresses if address in self.stack.lives]

    @property
    def fate(self) -> ChangeKind:
        """What is still to happen to the host."""
        kinds = {self.stack.fates.get(address) for address in self.addresses}
        if ChangeKind.DESTROY in kinds or (self.is_member and ChangeKind.REPLACE in kinds):
            return ChangeKind.DESTROY
        own = (ChangeKind.CREATE, ChangeKind.REPLACE, ChangeKind.UPDATE)
        return next((kind for kind in own if kind in kinds and not self.is_member), ChangeKind.NONE)

    @property
    def can_roll(self) -> bool:
        return not self.is_member and self.fate is not ChangeKind.DESTROY

    @property
    def is_doomed(self) -> bool:
        """Whether it must be drained first. As in Terraform, a machine whose creation failed need not be."""
        return self.fate in (ChangeKind.DESTROY, ChangeKind.REPLACE) and not self.tainted

    @property
    def can_go_undrained(self) -> bool:
        never_served = any(life.never_served for life in self.lives)
        return self.fate in (ChangeKind.DESTROY, ChangeKind.REPLACE) and (self.tainted or never_served)

    @property
    def is_sick(self) -> bool:
        return self.can_roll and any(life.is_sick for life in self.lives)

    @property
    def is_created(self) -> bool:
        return self.fate is not ChangeKind.CREATE and any(life.is_created for life in self.lives)


@dataclass(frozen=True)
class Roster:
    """The deployment as the inventory and the plays see it."""

    id: str
    stacks: Sequence[StackRoster]
    acts: bool = False
    """Whether the run will change anything."""
    plan_only: bool = False
    has_begun: bool = False
    is_applied: bool = False
    may_be_unread: bool = False
    """Whether the inventory may be unreadable, since no host has a part in what is still to be done."""
    plays: Sequence[Play] = ()
    counted: Mapping[int, Collection[str]] = field(default_factory=dict)
    """For each play, the hosts that must pass it before they are changed."""
    early: Sequence[int] = ()
    """The rolling plays that must take their sick machines before any earlier play drains another."""
    names: Mapping[Slot, str] = field(default_factory=dict)
    """The name that each host keeps. Ansible knows the hosts of a play by their names alone."""
    extra: Mapping[str, Collection[Key]] = field(default_factory=dict)
    """The machines that are in a group although their fate does not say so."""
    as_old: Collection[Key] = ()
    """The machines whose hosts are the old machine again, for its destroy-time tasks."""

    def hosts(self, records: Iterable[InventoryRecord]) -> list[ManagedHost]:
        """Return the hosts in the order of a roll: the sick, then stack by stack."""
        by_key = {key: (number, stack) for number, stack in enumerate(self.stacks) for key in stack.keys}
        hosts = {}
        for record in records:
            for host in (*(record.hosts or ()), *record.instance_hosts):
                source, resource = host.source, host.resource
                if not (found := by_key.get((record.path, source.name, source.workspace))):
                    continue
                number, stack = found
                address = stack.moves.get(resource.address, resource.address)
                addresses = tuple(stack.moves.get(one, one) for one in host.resource_addresses)
                if not addresses and address in stack.turns and resource.managed:  # A host of `instances`.
                    addresses = (address,)
                if addresses:
                    managed = ManagedHost(
                        name=host.name,
                        stack=stack,
                        addresses=addresses,
                        slot=(source.name, source.workspace, address, host.part),
                        id=str(host.variables.get("tf_id", "")),
                        is_member=bool(host.member) or resource.type == SCALING_GROUP,
                        tainted=resource.tainted,
                    )
                    turn = min(stack.turns.get(one, len(stack.turns)) for one in addresses)
                    hosts[host.name] = (not managed.is_sick, number, turn), managed
        return [host for _, host in sorted(hosts.values(), key=lambda pair: pair[0])]

    def groups(self, hosts: Iterable[ManagedHost]) -> dict[str, list[str]]:
        """Return the names of the hosts in each of our groups. Those for one playbook exist only in that."""
        unused = {ADDED, LAUNCHED, PROVISIONING} - self.extra.keys()
        groups: dict[str, list[str]] = {name: [] for name in GROUPS if name not in unused}
        creates = any(CREATING in play.groups for play in self.plays)
        for host in hosts:
            is_due = host.fate is not ChangeKind.NONE or any(life.is_out_of_service for life in host.lives)
            extra = {group for group, keys in self.extra.items() if is_due and any(key in keys for key in host.keys)}
            for group in extra | _groups_of(host, creates=creates):
                groups[group].append(host.name)
        return groups

    @property
    def awaits_retirement(self) -> bool:
        """Whether a play that will retire it has set an old machine aside."""
        is_aside = any(life.is_beside_old for stack in self.stacks for life in stack.lives.values())
        return is_aside and not any(play.is_stage for play in self.plays)

    def is_new(self, host: Host) -> bool:
        """Tell whether a host of the inventory is a machine that has not been configured yet."""
        source = (host.source.name, host.source.workspace)
        stacks = (stack for stack in self.stacks if any(key[1:] == source for key in stack.keys))
        return any(stack.lives.get(one, Life()).is_created for stack in stacks for one in host.resource_addresses)

    def kept_name(self, path: Path, source: str, workspace: str, address: str, part: str) -> str | None:
        """Return the name that a host of the inventory file at `path` must keep."""
        stack = self._stack(path, source, workspace)
        return self.names.get((source, workspace, stack.moves.get(address, address), part)) if stack else None

    def as_hosts_see_it(self, path: Path, source: Source, state: State) -> State:
        """Return the state with the machines that are only planned, and with the old ones that are hosts just now."""
        if not (stack := self._stack(path, source.name, source.workspace)):
            return state
        old = (at_home(resource) for resource in state.aside if resource.name.endswith(OLD))
        others = {one.address: one for one in old if (stack.label, one.address) in self.as_old}
        others |= {resource.address: resource for resource in stack.planned}
        if not others:
            return state
        resources = [others.pop(resource.address, resource) for resource in state.resources]
        return state._replace(resources=[*resources, *others.values()])

    def is_read(self, records: Iterable[InventoryRecord]) -> bool:
        """Tell whether the inventory has the hosts that it would have if it were read again."""
        for record in records:
            if record.hosts is None:
                return False
            every = (*record.hosts, *record.instance_hosts)
            for source, state in record.states.items():
                if stack := self._stack(record.path, source.name, source.workspace):
                    planned = {
                        host.resource.address for host in every if host.source == source and host.resource.planned
                    }
                    if state.serial != stack.serial or planned != {resource.address for resource in stack.planned}:
                        return False
        return True

    def _stack(self, path: Path, source: str, workspace: str) -> StackRoster | None:
        return next((stack for stack in self.stacks if (path, source, workspace) in stack.keys), None)


def _groups_of(host: ManagedHost, *, creates: bool) -> set[str]:
    """`creates` says whether a play names `tf_creating`. A host must stay in its play's group until it has passed."""
    fate, lives = host.fate, host.lives
    groups = {DOOMED} if host.is_doomed else set()
    by_fate = {ChangeKind.DESTROY: DESTROYING, ChangeKind.REPLACE: REPLACING, ChangeKind.CREATE: CREATING}
    if fate in by_fate:
        groups.add(by_fate[fate])
    elif host.is_sick and creates and any(life.way is Way.CREATE for life in lives):
        groups.add(CREATING)
    elif host.is_sick and any(life.way is not Way.UPDATE for life in lives):
        groups.add(REPLACING)
    elif host.is_sick or fate is ChangeKind.UPDATE:
        groups.add(UPDATING)
    # One that was drained and then kept needs the same plays as one that was changed in place.
    is_kept = host.stack.is_done and any(life.phase is Phase.DRAINING for life in lives)
    if host.is_created:
        groups.add(CREATED)
    elif (is_kept or any(life.is_updated for life in lives)) and fate is ChangeKind.NONE and not host.is_member:
        groups.add(UPDATED)
    return groups
