# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every state format is read into."""

from __future__ import annotations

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

    @property
    def address(self) -> str:
        """As `terraform state list` prints it."""
        module = f"{self.module}." if self.module else ""
        mode = "" if self.managed else "data."
        return f"{module}{mode}{self.type}.{self.name}{format_key(self.key)}"


class Output(NamedTuple):
    value: Any
    sensitive: bool


def read_outputs(members: dict[str, Any] | None) -> dict[str, Output]:
    """Outputs as every format but version 1 stores them."""
    return {
        name: Output(within_depth(member.get("value")), bool(member.get("sensitive")))
        for name, member in (members or {}).items()
    }


class State(NamedTuple):
    resources: list[Resource]
    outputs: dict[str, Output]
    lineage: str = ""
    """The id that Terraform gives a state when it first writes it. Empty for formats that do not record it."""
    serial: int = 0
    """Terraform raises this each time that it writes the state."""
