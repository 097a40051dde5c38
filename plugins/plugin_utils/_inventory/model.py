# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The inventory as we build it. Ansible has no rollback, so it is given nothing until all of this stands."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from .._sources.source import Source
from .._state.model import Resource


class Host:
    def __init__(self, source: Source, resource: Resource, wanted: str = "", named_by: str = "") -> None:
        self.source = source
        # Without its attributes, so that memory follows the hosts and not the states.
        self.resource = resource._replace(attributes={}, sensitive=())
        self.resource_addresses: tuple[str, ...] = ()
        """The managed resources whose destruction or replacement ends this host."""
        self.name = wanted
        self.wanted = wanted
        """The name that it gets if no other host wants it."""
        self.named_by = named_by
        self.addressed_by = ""
        self.declared = False
        """Whether an `ansible_host` resource chose its name."""
        self.addresses: Collection[str] = ()
        self.public_addresses: Collection[str] = ()
        self.stale_addresses: Collection[str] = ()
        self.variables: dict[str, Any] = {}
        self.templates: dict[str, str] = {}
        """Variables that Ansible is to evaluate. We wrote each of them, and they hold no text from a state."""
        self.attributes: dict[str, Any] = {}
        """Those that the user's expressions mention."""
        self.groups: list[str] = []

    def __str__(self) -> str:
        return f"{self.resource.address} of {self.source.name}/{self.source.workspace}"

    def tag_values(self, key: str) -> list[str]:
        """A bare tag counts as a key with no value, and as a key and a value if it is written `key:value`."""
        tags = self.variables.get("tf_tags", {})
        bare = (tag.partition(":") for tag in self.variables.get("tf_tag_list", ()))
        return [tags[key]] if key in tags else [value for name, _, value in bare if name == key]


class Group:
    def __init__(self) -> None:
        self.variables: dict[str, Any] = {}
        self.children: list[str] = []
