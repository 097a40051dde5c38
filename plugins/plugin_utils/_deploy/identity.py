# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether the object at an address is still the same one, or its replacement."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .._common.markers import fingerprint
from .._state.addresses import Key
from .._state.model import Resource
from .._state.paths import select

# Some providers make the id from the name, so that a replacement has the same one. These tell the two apart.
_SET_AT_CREATION = (
    "id",
    "instance_id",
    "virtual_machine_id",
    "unique_id",
    "uuid",
    "mac_address",
    "mac_addresses",
    "smbios",
    "created_at",
    "creation_timestamp",
    "time_created",
)


class Identity(NamedTuple):
    """A digest of the values that change when an object is replaced. No value can be read back from it."""

    paths: Sequence[Sequence[Key]]
    """The attributes whose change forces the replacement. They are part of the digest."""
    digest: str

    @classmethod
    def of(cls, attributes: Mapping[str, Any], paths: Iterable[Sequence[Key]], tainted: bool) -> Identity:
        paths = [list(path) for path in paths]
        values = [select(attributes, tuple(path)) for path in (*([name] for name in _SET_AT_CREATION), *paths)]
        return cls(paths, fingerprint([[without_blanks(value) for value in values], tainted]))

    def matches(self, resource: Resource) -> bool:
        return Identity.of(resource.attributes, self.paths, resource.tainted).digest == self.digest


def without_blanks(value: Any) -> Any:
    """Return the value with null for all that is empty. Providers switch freely between null, "", [] and {}."""
    if isinstance(value, dict):
        members = {key: without_blanks(member) for key, member in value.items()}
        return {key: member for key, member in members.items() if member is not None} or None
    if isinstance(value, list):
        return [member for member in map(without_blanks, value) if member is not None] or None
    return None if value == "" else value
