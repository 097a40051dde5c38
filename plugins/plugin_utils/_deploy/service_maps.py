# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which keys a map of ECS counts must have. The state knows the services of today, the configuration those to come."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._configuration.files import read_folder
from .._hcl.blocks import Block
from .._hcl.expressions import Object, literal
from .._hcl.folder import Folder
from .._state.addresses import AddressPart, format_key, parse_address
from .._state.model import Resource, State
from .._state.patterns import parse_pattern


def services_by_key(address: str, resources: Iterable[Resource]) -> dict[str, Resource]:
    """Return the instances that an address means, each under the one key that the address leaves open."""
    found: dict[str, Resource] = {}
    for resource in parse_pattern(address).select(resources):
        keys = _open_keys(address, resource)
        if len(keys) != 1 or keys[0] in found:
            raise HandoffError(
                f"{address} fills a map, but {resource.address} is not told from other services by one for_each key. "
                "Name a service with for_each, or one in a module with for_each, and give all other keys."
            )
        found[keys[0]] = resource
    return found


def _open_keys(address: str, resource: Resource) -> list[str]:
    """Return the `for_each` keys in a resource's address that `address` does not give."""
    pairs = zip(parse_address(address), parse_address(resource.address), strict=False)
    return [own.key for wanted, own in pairs if wanted.key is None and isinstance(own.key, str)]


class ServiceConfiguration:
    """What a project's configuration says about its variables and services. Files are read only when needed."""

    def __init__(
        self, folder: Path, state: State | None, variables: Mapping[str, Any], variables_files: Sequence[Path]
    ) -> None:
        self._path = folder
        self._variables = variables

    @cached_property
    def _folder(self) -> Folder:
        return read_folder(self._path)

    def takes_map(self, variable: str, address: str, resources: Iterable[Resource]) -> bool:
        """Tell whether the variable is a map of counts. It must be known on a first deployment too."""
        if any(part.any_key for part in parse_address(address)):
            return True
        declaration = self._folder.find("variable", variable)
        kind = declaration.get("type") if declaration else None
        if kind and kind.span.text.strip('"') != "any":
            return kind.span.text.strip('"').startswith(("map", "object"))
        if isinstance(self._variables.get(variable), Mapping):
            return True
        if declaration and isinstance(declaration.get("default"), Object):
            return True
        selected = parse_pattern(address).select(resources)
        return len(selected) > 1 and all(_open_keys(address, resource) for resource in selected)

    def value_of(self, variable: str) -> dict[str, Any]:
        """Return the map that the variable would hold if we did not set it."""
        declaration = self._folder.find("variable", variable)
        default = declaration.get("default") if declaration else None
        value = self._variables.get(variable, literal(default) if default else None)
        return {str(key): count for key, count in (value or {}).items()}

    def keys_of(self, variable: str, address: str, recorded: Collection[str]) -> list[str]:
        """Return the keys of the services that will exist after the apply."""
        for_each = self._outermost_block(address).get("for_each")
        if for_each and f"var.{variable}" in for_each.span.text:
            return list(self.value_of(variable))
        return list(dict.fromkeys([*self.value_of(variable), *recorded]))

    def address_of(self, address: str, key: str) -> str:
        """Return the address of the service with this key."""
        return address.replace("[*]", "") + format_key(key)

    def _outermost_block(self, address: str) -> Block:
        first, second, *_ = parse_address(address)
        labels = ("module", second.name) if first == AddressPart("module") else ("resource", first.name, second.name)
        if not (block := self._folder.find(*labels)):
            raise HandoffError(f"The configuration in {self._path} has no {address}. Correct the address.")
        return block
