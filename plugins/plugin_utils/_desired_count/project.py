# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What one state and its configuration know about ECS services."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NoReturn

from .._configuration.chance import Chance
from .._configuration.modules import Configuration
from .._configuration.moves import after_moves, final_address, format_address, read_moves
from .._configuration.scope import Evaluation, ModuleScope
from .._configuration.state_values import StateValues
from .._configuration.variables import Declaration, Given, Inputs
from .._language.errors import Unavailable
from .._sources.source import Source
from .._state.addresses import parse_address
from .._state.model import Resource, State
from .declared import Instance, declared_services, why_undeclared
from .imports import imported_services
from .terms import TYPE, Service, recorded_service, service_pattern

NOTHING_GIVEN = Given({}, [])


class _NoInputs(Inputs):
    """For answers that must hold whatever Terraform is given with `-var`."""

    def find(self, declaration: Declaration) -> NoReturn:
        raise Unavailable(f"var.{declaration.name} may have any value.")


class ServiceProject:
    """Files are read only when they are needed. `given` returns what a deployment gives to Terraform's variables."""

    def __init__(
        self,
        source: Source,
        state: State,
        given: Callable[[], Given] = lambda: NOTHING_GIVEN,
        binary_path: str | None = None,
    ) -> None:
        self._source, self._state, self._given = source, state, given
        self._binary_path = binary_path or source.options.binary_path
        self._recorded = [resource for resource in state.resources if resource.type == TYPE]
        self._found: dict[str, tuple[Resource, Service]] = {}

    @cached_property
    def root(self) -> ModuleScope | None:
        """The root module, or None if there are no files to read."""
        return self._read_root(Inputs)

    @cached_property
    def _root_without_inputs(self) -> ModuleScope | None:
        return self._read_root(_NoInputs)

    def _read_root(self, inputs: type[Inputs]) -> ModuleScope | None:
        source = self._source
        if not source.folder or not (configuration := Configuration(source.folder, self._binary_path)).root.files:
            return None
        evaluation = Evaluation(
            source.folder,
            configuration,
            StateValues(self._state, lambda resource: resource),
            source.workspace,
            inputs(source.folder, NOTHING_GIVEN, self._given),
            Chance(),
            trusts_defaults=not source.is_terragrunt_unit,
        )
        return ModuleScope(evaluation)

    @cached_property
    def services(self) -> list[Resource]:
        """The managed services of the state, at the addresses that `moved` blocks give them."""
        managed = [resource for resource in self._recorded if resource.managed]
        return after_moves(managed, read_moves(self.root.module)) if managed and self.root else managed

    @cached_property
    def declared(self) -> dict[str, Instance]:
        """The services that the configuration is known to ask for, by address."""
        return {one.resource.address: one for one in declared_services(self.root)} if self.root else {}

    def find(self, address: str, region: str | None) -> list[tuple[Resource, Service]]:
        """Return the services that will be at an address after the moves and imports, or else those that are now."""
        if address in self._found:
            return [self._found[address]]
        pattern = service_pattern(address)
        found = [(resource, recorded_service(resource)) for resource in pattern.select(self.services)]
        if self.root:
            found += imported_services(self.root, pattern, {resource.address for resource, _ in found}, region)
        # A map asks for all its services at once, and then for each one.
        self._found |= {resource.address: (resource, service) for resource, service in found}
        return found or [(resource, recorded_service(resource)) for resource in pattern.select(self._recorded)]

    def why_undeclared(self, address: str) -> str | None:
        """Return a sentence of advice if the configuration certainly lacks an address."""
        # Terragrunt adds files from elsewhere to those of the unit.
        if self._source.is_terragrunt_unit or not service_pattern(address).managed:
            return None
        if not (root := self._root_without_inputs) or not (advice := why_undeclared(root, address)):
            return None
        moved = format_address(final_address(parse_address(address), read_moves(root.module)))
        return advice if moved == format_address(parse_address(address)) else f"It has moved to {moved}."
