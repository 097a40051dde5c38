# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Choosing resources by an address that may hold `*`."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from .._common.errors import HandoffError
from .addresses import AddressPart, Key, natural_order, parse_address
from .model import Resource


class Pattern(NamedTuple):
    """A parsed address, in which any name or key may be left open."""

    modules: list[AddressPart]
    managed: bool
    type: str
    name: AddressPart

    @property
    def is_wild(self) -> bool:
        """Whether it has a `*`, and so does not promise that anything matches."""
        return "*" in self.type or any(step.any_key or "*" in step.name for step in (*self.modules, self.name))

    def select(self, resources: Iterable[Resource]) -> list[Resource]:
        """Return the matches, in the natural order of their addresses."""
        return sorted(filter(self.matches, resources), key=lambda resource: natural_order(resource.address))

    def matches(self, resource: Resource) -> bool:
        if resource.managed != self.managed or not fnmatchcase(resource.type, self.type):
            return False
        if not _step_matches(self.name, resource.name, resource.key):
            return False
        modules = parse_address(resource.module)[1::2] if resource.module else []
        if self.name.name == "*":
            # "Whatever its name" takes in the modules below, whose names are part of a resource's own.
            modules = modules[: len(self.modules)]
        return len(modules) == len(self.modules) and all(
            _step_matches(wanted, module.name, module.key) for wanted, module in zip(self.modules, modules, strict=True)
        )


def parse_pattern(text: str) -> Pattern:
    steps, modules = parse_address(text), list[AddressPart]()
    while len(steps) > 1 and steps[0] == AddressPart("module"):
        modules.append(steps[1])
        steps = steps[2:]
    managed = steps[:1] != [AddressPart("data")]
    match steps if managed else steps[1:]:
        case [] if managed:
            return Pattern(modules, managed, "*", AddressPart("*"))
        case [AddressPart(kind, None, False), name]:
            return Pattern(modules, managed, kind, name)
    raise HandoffError(
        f"{text!r} is not a resource address. Write TYPE.NAME or module.NAME.TYPE.NAME, with no attribute after it."
    )


def _step_matches(wanted: AddressPart, name: str, key: Key | None) -> bool:
    # Terraform 0.11 records the only instance of `count = 1` without its index.
    return fnmatchcase(name, wanted.name) and wanted.key in (None, 0 if key is None else key)
