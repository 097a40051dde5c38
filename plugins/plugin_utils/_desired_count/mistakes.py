# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells a slip from a first deployment, for a service that seems not to be deployed."""

from __future__ import annotations

from difflib import SequenceMatcher

from .._aws.ecs import short_name
from .._state.addresses import parse_address
from .._state.model import Resource
from .project import ServiceProject
from .terms import recorded_service, service_pattern

_LEAST_LIKENESS = 0.6


def meant_by_name(name: str, project: ServiceProject) -> list[Resource]:
    """Return the recorded services with this name or a like one, unless the configuration adds one of this name."""
    alike = [one for one in project.services if _are_alike(name, _name_of(one)) or name in _labels_of(one)]
    if not alike:
        return []
    recorded = {_counted(resource) for resource in project.services}
    new = [one.text("name") for one in project.declared.values() if _counted(one.resource) not in recorded]
    if name in new:
        return [resource for resource in _dropped(project) if _name_of(resource) == name]
    # A new service whose name is not known yet explains a new name, but not another cluster or region.
    return [resource for resource in alike if None not in new or _name_of(resource) == name]


def meant_by_address(address: str, project: ServiceProject) -> list[Resource]:
    """Return the recorded services that an address which the state lacks probably means."""
    if not project.services:
        return []
    pattern = service_pattern(address)
    if names := {one.text("name") for one in project.declared.values() if pattern.matches(one.resource)}:
        # The address is right, so the service may have been given it without a `moved` block.
        return [resource for resource in _dropped(project) if _name_of(resource) in names]
    return [resource for resource in project.services if _differ_by_a_slip(address, resource.address)]


def describe(resource: Resource) -> str:
    service = recorded_service(resource)
    cluster = short_name(service.cluster or "default")
    return f"{resource.address} ({short_name(service.name)} in the cluster {cluster} in {service.region})"


def _dropped(project: ServiceProject) -> list[Resource]:
    """Return the recorded services that the configuration no longer asks for."""
    declared = {_counted(one.resource) for one in project.declared.values()}
    return [resource for resource in project.services if _counted(resource) not in declared]


def _counted(resource: Resource) -> str:
    """Return the address without `[0]`, which Terraform adds and removes with no `moved` block."""
    return resource.address.replace("[0]", "")


def _name_of(resource: Resource) -> str:
    return short_name(recorded_service(resource).name)


def _labels_of(resource: Resource) -> set[object]:
    """Return the names and keys in a service's address, which are easily taken for its name in ECS."""
    return {label for part in parse_address(resource.address) for label in (part.name, part.key)}


def _differ_by_a_slip(address: str, other: str) -> bool:
    """Tell whether each name and key of one address is like that of the other. A new index is no slip."""
    parts, others = parse_address(address), parse_address(other)
    return len(parts) == len(others) and all(
        _are_alike(one.name, two.name)
        and (one.key in (None, two.key) or (isinstance(one.key, str) and _are_alike(one.key, str(two.key))))
        for one, two in zip(parts, others, strict=True)
    )


def _are_alike(one: str, other: str) -> bool:
    one, other = one.lower(), other.lower()
    return one in other or other in one or SequenceMatcher(None, one, other).ratio() >= _LEAST_LIKENESS
