# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every state format is read into."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .addresses import Key, format_key
from .depth import within_depth

Location = tuple[str | int, ...]
"""The keys and positions that lead to one value inside an instance's attributes."""


class Resource(NamedTuple):
    """One live instance of a resource or data source. Deposed objects are never read."""

    module: str
    """Such as `module.db["orders"]`; empty at the root."""
    managed: bool
    type: str
    name: str
    key: Key | None
    attributes: dict[str, Any]
    """Nested and in clear, whatever the format. Values from a flatmap are all strings."""
    sensitive: tuple[Location, ...] = ()
    tainted: bool = False
    types: Mapping[str, Any] = {}
    """The type of each attribute that takes any type, in the JSON form of the state. Other types are not recorded."""
    flat: bool = False
    """Whether the attributes come from a flatmap, as Terraform 0.11 wrote them."""
    planned: bool = False
    """Whether it is in no state yet. Then it has only the attributes that a deployment's plan knows."""

    @property
    def address(self) -> str:
        """The address, as `terraform state list` prints it."""
        module = f"{self.module}." if self.module else ""
        mode = "" if self.managed else "data."
        return f"{module}{mode}{self.type}.{self.name}{format_key(self.key)}"


class Output(NamedTuple):
    """One output of the root module."""

    value: Any
    sensitive: bool
    type: Any = None
    """The value's type in the JSON form of the state, if the format records it."""


def read_outputs(members: dict[str, Any] | None) -> dict[str, Output]:
    """Read outputs as every format but version 1 stores them."""
    return {
        name: Output(within_depth(member.get("value")), bool(member.get("sensitive")), member.get("type"))
        for name, member in (members or {}).items()
    }


class State(NamedTuple):
    """What one state holds, whatever its format."""

    resources: list[Resource]
    outputs: dict[str, Output]
    lineage: str = ""
    """The id that Terraform gives a state when it first writes it. Empty for formats that do not record it."""
    serial: int = 0
    """Terraform raises this each time that it writes the state."""
    legacy: bool = False
    """Whether Terraform 0.11 or older wrote the state, in one of the versions 1 to 3."""
    aside: tuple[Resource, ...] = ()
    """What a deployment has set aside. See the module `aside`."""
