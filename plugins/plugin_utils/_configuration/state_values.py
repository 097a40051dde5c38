# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The instances of a state as Terraform's values.

A state records no schema, so most types are judged from the values.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from .._language.constraints import recorded_type
from .._language.conversion import convert
from .._language.data import from_data
from .._language.errors import Unavailable
from .._language.types import PRIMITIVES, UNRECORDED, Type
from .._language.values import LazyObject, List, ListOrSet, Map, Null, Set, Value, mark, type_of, unmark
from .._machines.secrets import secret_locations
from .._state.model import Location, Resource, State


class StateValues:
    """Finds the resources of a state by their addresses."""

    def __init__(self, state: State, corrected: Callable[[Resource], Resource]) -> None:
        """`corrected` returns a machine with the addresses that other resources have given it since."""
        self.legacy = state.legacy
        self._corrected = corrected
        self._instances: dict[tuple[str, bool, str, str], list[Resource]] = defaultdict(list)
        for resource in state.resources:
            self._instances[resource.module, resource.managed, resource.type, resource.name].append(resource)

    def instances(self, module: str, managed: bool, kind: str, name: str) -> list[Resource]:
        return self._instances.get((module, managed, kind, name), [])

    def names(self, module: str) -> list[str]:
        """Return how each resource and data source is written inside a module."""
        found = [place[1:] for place in self._instances if place[0] == module]
        return [f"{'' if managed else 'data.'}{kind}.{name}" for managed, kind, name in found]

    def has_module(self, address: str) -> bool:
        return any(f"{module}.".startswith(f"{address}.") for module, *_ in self._instances)

    def whole(self, instances: list[Resource]) -> Value:
        """Return a resource: one object, a tuple of them for `count`, or an object of them for `for_each`."""
        # Terraform 0.11 can leave the first instance of a count without its index.
        by_key = {
            instance.key or 0 if self.legacy and instances[1:] else instance.key: instance for instance in instances
        }
        address = instances[0]._replace(key=None).address
        if list(by_key) == [None]:
            return self.instance(instances[0])
        if all(isinstance(key, str) for key in by_key):
            return {key: self.instance(instance) for key, instance in by_key.items()}
        if by_key.keys() != set(range(len(by_key))):
            raise Unavailable(f"The state has a gap in the instances of {address}. Finish the apply first.")
        return tuple(self.instance(by_key[index]) for index in range(len(by_key)))

    def instance(self, resource: Resource) -> Value:
        return LazyObject(resource.attributes, partial(self._attribute, resource))

    def _attribute(self, resource: Resource, name: str) -> Value:
        resource = self._corrected(resource)
        data = resource.attributes[name]
        value = (
            convert(from_data(data), recorded_type(resource.types[name])) if name in resource.types else _judged(data)
        )
        # The marks on a copy come from its original, so a resource with marks is searched whole.
        searched = resource if resource.sensitive else resource._replace(attributes={name: data})
        for location in secret_locations(searched):
            if location[:1] in ((name,), ()):
                value = _marked(value, location[1:], if_empty=location in resource.sensitive)
        return value


def _judged(data: Any, *, is_block: bool = False) -> Value:
    """Return an attribute whose type is not recorded. A JSON object in an array is a nested block."""
    if data is None:
        return Null(UNRECORDED)
    if isinstance(data, list):
        items = [_judged(item, is_block=True) for item in data]
        return ListOrSet(items, _shared_primitive(items) or UNRECORDED)
    if isinstance(data, dict):
        members = {key: _judged(item) for key, item in data.items()}
        element = None if is_block else _shared_primitive(list(members.values()))
        return Map(members, element) if element else members
    return from_data(data)


def _shared_primitive(values: list[Value]) -> Type | None:
    types = [type_of(value) for value in values if not isinstance(value, Null)]
    if not types:
        return UNRECORDED
    return types[0] if types[0] in PRIMITIVES and all(each == types[0] for each in types) else None


def _marked(value: Value, location: Location, *, if_empty: bool) -> Value:
    """Mark the value at a location. An empty one that only its name makes suspect is left alone."""
    if unmark(value)[1]:
        return value
    if not location or isinstance(value, Set):
        return mark(value, if_empty or (not isinstance(value, Null) and value not in ("", (), {})))
    step, inside = location[0], partial(_marked, location=location[1:], if_empty=if_empty)
    if isinstance(value, dict):
        members = {key: inside(item) if key == step else item for key, item in value.items()}
        return Map(members, value.element) if isinstance(value, Map) else members
    if isinstance(value, tuple):
        items = tuple(inside(item) if position == step else item for position, item in enumerate(value))
        return type(value)(items, value.element) if isinstance(value, List) else items
    return value
