# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The inventory as we build it. Ansible has no rollback, so it is given nothing until all of this stands."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from .._common.network import NO_ADDRESS
from .._sources.source import Source
from .._state.model import Resource

SCALING_GROUP = "aws_autoscaling_group"
"""The type of resource whose members `autoscaling` asks AWS for."""

KeptName = Callable[[str, str, str, str], str | None]
"""Gives the name that a host must keep, or None, from its source's name, workspace, resource address and part."""


class OwnTemplate(str):
    """A variable's value that Ansible is to render. We wrote it, and it holds no text from a state."""


class Host:
    """One host of the inventory: a machine, a declared host, or an entry of an output."""

    def __init__(self, source: Source, resource: Resource, wanted: str = "", named_by: str = "") -> None:
        self.source = source
        # Without its attributes, so that memory follows the hosts and not the states.
        self.resource = resource._replace(attributes={}, sensitive=())
        self.member = ""
        """Which machine this is, when its resource holds several."""
        self.part = ""
        """What tells apart the hosts of one resource: its members, and the several names of one machine."""
        self.resource_addresses: tuple[str, ...] = ()
        """The managed resources whose destruction or replacement ends this host."""
        self.name = wanted
        self.wanted = wanted
        """The name that it gets if no other host wants it."""
        self.named_by = named_by
        self.declared = False
        """Whether an `ansible_host` resource chose its name."""
        self.addresses: Collection[str] = ()
        self.public_addresses: Collection[str] = ()
        self.stale_addresses: Collection[str] = ()
        self.shared_addresses: Mapping[str, list[str]] = {}
        """The addresses that may lead to another machine, each with the resource addresses of those others."""
        self.ports: Mapping[str, int] = {}
        """The port for SSH at each of its addresses that is a forwarder's."""
        self.awaited_public_ip = ""
        """The resource with the public address that `connect_via` would have chosen, if the state held it."""
        self.category_tags: Collection[str] = ()
        """vSphere's tags, as `category:name`."""
        self.host_keys: list[str] = []
        """The public host keys that `login: auto` found in the state."""
        self.pin_name = ""
        """The name under which `host_keys: per_machine` pins its key on first use, if it does."""
        self.learned_keys: list[str] = []
        """The keys of that pin, if an earlier run has kept them in the record."""
        self.signs_of_replacement: Sequence[str] = ()
        """What tells it from an earlier machine with the same id."""
        self.variables: dict[str, Any] = {}
        self.inferred: set[str] = set()
        """The names of the variables that must lose to anything that the user wrote, wherever that is."""
        self.origins: dict[str, str] = {}
        """Where each connection variable came from, in words that follow "from"."""
        self.notes: list[str] = []
        """More lines for `explain` and -vvv, such as what was passed over. They hold no secret."""
        self.attributes: dict[str, Any] = {}
        """The attributes that the user's expressions mention."""
        self.groups: list[str] = []
        self.ranks: Mapping[str, int] = {}
        """Its place in each group that an inventory lists in order, since plays use `groups.leaders[0]`."""

    def __str__(self) -> str:
        member = f"{self.member} in " if self.member else ""
        return f"{member}{self.resource.address} of {self.source.name}/{self.source.workspace}"

    @property
    def machine(self) -> tuple[Source, str, str]:
        """What two hosts have in common only if they are two names of one machine."""
        return self.source, self.resource.address, self.member

    @property
    def has_address(self) -> bool:
        return bool(self.variables.get("ansible_host", NO_ADDRESS) != NO_ADDRESS)

    def infer(self, name: str, value: Any, origin: str) -> None:
        """Set a connection variable that we worked out ourselves, unless the user has given the host one.

        Use the plainest spelling, such as `ansible_user`: connection plugins prefer `ansible_ssh_user` and the like.
        """
        if name in self.inferred or name not in self.variables:
            self.variables[name], self.origins[name] = value, origin
            self.inferred.add(name)

    def assign(self, variables: Mapping[str, Any], origin: str) -> None:
        """Set variables that the user wrote for this host, or asked for with an option."""
        if "ansible_user" in variables and "ansible_user" in self.inferred:
            self.notes.append(f"passed over: the user from {self.origins['ansible_user']}")
        self.origins |= dict.fromkeys(variables, origin)
        self.variables |= variables
        self.inferred -= variables.keys()

    def kept_name(self, kept: KeptName, part: str | None = None) -> str | None:
        """Return the name that this host, or another part of its resource, must keep."""
        return kept(self.source.name, self.source.workspace, self.resource.address, self.part if part is None else part)

    def alias(self) -> Host:
        """Return a second host for the same machine."""
        other = copy.copy(self)
        other.variables, other.inferred, other.groups = dict(self.variables), set(self.inferred), list(self.groups)
        other.origins, other.notes = dict(self.origins), list(self.notes)
        return other

    def tag_values(self, key: str) -> list[str]:
        """Return a tag's values. A bare tag counts as a key, or as a key and a value if it is written `key:value`."""
        tags = self.variables.get("tf_tags", {})
        bare = (tag.partition(":") for tag in (*self.variables.get("tf_tag_list", ()), *self.category_tags))
        return [tags[key]] if key in tags else [value for name, _, value in bare if name == key]


class Group:
    """A group's variables and child groups. Its hosts are those that name it in `Host.groups`."""

    def __init__(self) -> None:
        self.variables: dict[str, Any] = {}
        self.children: list[str] = []
