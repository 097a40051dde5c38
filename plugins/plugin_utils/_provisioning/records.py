# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which instances have been through all of their steps.

Terraform never returns to an instance that it has created. These records let a playbook do the same without a login,
and since they hold no secret a team can commit them.
"""

from __future__ import annotations

from pathlib import Path

from .._common.errors import HandoffError
from .._common.markers import Marker, fingerprint
from .._common.text import to_text
from .._inventory.instances import RANDOM_IDS
from .._state.model import Resource

FOLDER = "provisioned"

_REUSED_IDS = {
    "aws_lightsail_instance": "created_at",
    "azurerm_": "virtual_machine_id",
    "incus_": "",
    "lxd_": "",
    "proxmox_": "",
}
"""Machines whose replacement may get the same id, by the start of their type, with the attribute that does change."""


class Record:
    """The record of one instance."""

    def __init__(self, folder: Path, resource: Resource, identity: str, *, is_machine: bool) -> None:
        """`identity` is the host's `tf_id`."""
        key = [resource.type, identity]
        if not (is_machine or resource.type in RANDOM_IDS):
            key.append(resource.name)  # Two blocks may manage one object.
        self._is_possible = bool(identity)
        for prefix, attribute in _REUSED_IDS.items():
            if is_machine and resource.type.startswith(prefix):
                key.append(to_text(resource.attributes.get(attribute)))
                # With nothing to tell a replacement by, only the markers on the machine itself can be trusted.
                self._is_possible = bool(key[-1])
        self._marker = Marker(f"{FOLDER}/{fingerprint(key)}")
        self._path = folder / Path(self._marker.name).name
        self._address = resource.address

        fields = self._marker.parse(self._path.read_bytes()) if self._is_possible and self._path.is_file() else {}
        self.is_finished = bool(fields.get("finished"))
        self.generation = int(fields.get("generation", 0))
        """How often the instance has been made anew with the same id. The markers of its steps depend on this."""

    def start_over(self) -> None:
        self.is_finished, self.generation = False, self.generation + 1

    def prepare(self) -> None:
        """Make the folder, so that no step runs whose end could not be recorded."""
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise self._unwritable(error) from None

    def write(self, *, finished: bool) -> None:
        if not self._is_possible:
            return
        self.is_finished = finished
        text = self._marker.text(address=self._address, finished=finished, generation=self.generation)
        self.prepare()
        unfinished = self._path.with_suffix(".new")
        try:
            unfinished.write_text(text + "\n", encoding="utf-8")
            unfinished.replace(self._path)
        except OSError as error:
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> HandoffError:
        return HandoffError(
            f"Cannot write to {self._path.parent}: {error.strerror}. Set handoff_provisioned_path to a lasting folder."
        )
