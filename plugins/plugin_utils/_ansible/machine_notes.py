# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds what the record remembers about the host of a task."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ansible.template import Templar
from ansible.utils.display import Display

from .._common.text import to_text
from .._inventory.instances import instance_id
from .._inventory.learned_keys import keep_keys
from .._inventory.records import InventoryRecord, find_host, inventory_records
from .._record.machines import Census, short_digest
from .._record.notes import Notes
from .._sources.source import Source
from .._ssh.host_keys import PINS_FILE
from .._state.model import State
from .._state.reused_ids import creation_stamp
from . import compat
from .templating import resolve

_ID_ATTRIBUTES = ("id", "instance_id", "uuid", "ext_id")
"""Where states keep a machine's id. One with its id elsewhere is treated as a machine that no state holds."""


class Origin(NamedTuple):
    """The state that a host came from."""

    source: Source
    state: State

    def notes(self, machine_id: str) -> Notes:
        """Return the notes on the machine with this `tf_id`, or on the host of this name if it has none."""
        return Notes(self.source, machine_id, self._census, compat.run_folder(), Display())

    def creation_stamp(self, address: str) -> str | None:
        """Return what tells the machine at this address from an earlier one with its id, if there is such a thing."""
        found = (one for one in self.state.resources if one.name in address and one.address == address)
        return next(map(creation_stamp, found), None)

    def _census(self) -> Census:
        resources = self.state.resources
        ids = {to_text(resource.attributes.get(name)) for resource in resources for name in _ID_ATTRIBUTES}
        ids |= {instance_id(self.source, self.state, resource) for resource in resources if resource.managed}
        hosts = (host for record in inventory_records() for host in record.hosts or () if host.source == self.source)
        listed = {short_digest(str(host.variables.get("tf_id") or host.name)) for host in hosts}
        return Census(self.state.lineage, self.state.serial, set(map(short_digest, ids)), listed)


def find_origin(name: str, variables: Mapping[str, Any], templar: Templar) -> Origin | None:
    """Return the state of a host, or None if it is no host of our inventory."""
    origins = _origins(inventory_records())
    if host := find_host(inventory_records(), name):
        return next((origin for origin in origins if origin.source == host.source), None)
    # A converted playbook adds hosts for its instances.
    place = [resolve(templar, variable, variables.get(variable)) for variable in ("tf_source", "tf_workspace")]
    return next((origin for origin in origins if [origin.source.name, origin.source.workspace] == place), None)


def keep_host_keys(name: str) -> None:
    """After a login to a host, keep what `host_keys: per_machine` has learned of it and of its bastion."""
    host = find_host(inventory_records(), name)
    bastion = host and find_host(inventory_records(), host.variables.get("tf_bastion", {}).get("host", ""))
    for origin in _origins(inventory_records()):
        for one in (host, bastion):
            if one and one.source == origin.source and one.pin_name and not one.learned_keys:
                keep_keys(one, compat.ansible_home() / PINS_FILE, origin.notes(str(one.variables["tf_id"])))


def _origins(records: Iterable[InventoryRecord]) -> list[Origin]:
    return [Origin(source, state) for record in records for source, state in record.states.items()]
