# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which keys a map of counts must have. The state knows the services of today, the configuration those to come."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from .._common.errors import HandoffError
from .._configuration.dependence import Place, inputs_behind
from .._configuration.moves import format_address
from .._configuration.variables import Declaration
from .._language.data import to_data
from .._language.types import ANY, PRIMITIVES
from .._language.values import unmark_deeply
from .._state.addresses import parse_address
from .._state.model import Resource
from .declared import Step, steps_to
from .project import ServiceProject
from .terms import service_pattern


class CountMap:
    """A variable that may hold a count for each `for_each` key that an address leaves open."""

    def __init__(self, variable: str, address: str, project: ServiceProject, given: object) -> None:
        """`given` is the user's value for the variable, which is all that is known of a project without files."""
        self._variable, self._address, self._root = variable, address, project.root
        self._project, self._given = project, given
        block = self._root.module.files.find("variable", variable) if self._root else None
        self._declaration = Declaration(block, self._root.evaluation.constants) if self._root and block else None

    def is_wanted(self, services: list[Resource]) -> bool:
        """Tell whether the variable is a map of counts. It must be known on a first deployment too."""
        if any(part.any_key for part in parse_address(self._address)):
            return True
        if self._declaration and self._declaration.type != ANY:
            return self._declaration.type not in PRIMITIVES
        if isinstance(self._value(), Mapping):
            return True
        return len(services) > 1 and all(self._open_keys(resource) for resource in services)

    def written(self) -> dict[str, Any]:
        """Return the map that the variable would hold if we did not set it."""
        value = self._value() or {}
        if not isinstance(value, Mapping):
            raise HandoffError(f"{self._address} fills a map, but the value of the variable is not one.")
        return {str(key): count for key, count in value.items()}

    def by_key(self, services: Iterable[Resource]) -> dict[str, str]:
        """Return the address of each service, under the one key that the map's address leaves open."""
        found: dict[str, str] = {}
        for resource in services:
            keys = self._open_keys(resource)
            if len(keys) != 1 or keys[0] in found:
                raise HandoffError(
                    f"{self._address} fills a map, but {resource.address} is not told from other services by one "
                    "for_each key. Name a service with for_each, or one in a module with for_each, and give all "
                    "other keys. If it is getting a key now, add a moved block."
                )
            found[keys[0]] = resource.address
        return found

    def declared_keys(self) -> list[str]:
        """Return the keys that the configuration is known to ask for."""
        pattern = service_pattern(self._address)
        services = [one.resource for one in self._project.declared.values() if pattern.matches(one.resource)]
        return [key for resource in services for key in self._open_keys(resource)]

    def drives_for_each(self) -> bool:
        """Tell whether the map's own keys say which services there are."""
        if not ((step := self._repeated_step()) and step.block):
            return False
        return f"var.{self._variable}" in inputs_behind(
            Place(step.scope.module, step.block, step.block.get("for_each"))
        )

    def address_of(self, key: str) -> str:
        """Return the address that the service with this key will have."""
        parts, step = parse_address(self._address), self._repeated_step()
        position = 2 * len(step.scope.module.names) + 1 if step else -1
        parts[position] = parts[position]._replace(key=key)
        return format_address(parts)

    def _repeated_step(self) -> Step | None:
        steps = steps_to(self._root, parse_address(self._address)) if self._root else ()
        return next(
            (step for step in steps if step.part.key is None and step.block and step.block.get("for_each")), None
        )

    def _value(self) -> object:
        if not (self._root and self._declaration):
            return self._given
        value = self._root.evaluation.inputs.find(self._declaration)
        value = self._declaration.default if value is None else value
        return None if value is None else to_data(unmark_deeply(value)[0])

    def _open_keys(self, resource: Resource) -> list[str]:
        pairs = zip(parse_address(self._address), parse_address(resource.address), strict=False)
        return [own.key for wanted, own in pairs if wanted.key is None and isinstance(own.key, str)]
