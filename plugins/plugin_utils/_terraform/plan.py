# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A plan as `show -json` prints it: which addresses change, and how."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, listing
from .diff import Differ

_KINDS = {
    frozenset({"create"}): "created",
    frozenset({"update"}): "updated",
    frozenset({"create", "delete"}): "replaced",
    frozenset({"create", "forget"}): "created",
    frozenset({"delete"}): "destroyed",
}
_IDLE = (["no-op"], ["read"], ["open"])


class Plan:
    """The changes that Terraform proposes. `document` is empty when there are none, and holds secrets in clear."""

    def __init__(self, document: Mapping[str, Any], path: Path | None = None, drifted: Sequence[str] = ()) -> None:
        self.document = document
        self.path = path
        """The file that Terraform saved the plan in. Some remote backends cannot save one."""
        self.drifted = list(drifted)
        """The addresses that had changed outside Terraform. Empty for a plan that was opened from a file."""
        self._resources = {
            _address(resource): resource for resource in document.get("resource_changes", ()) if is_change(resource)
        }
        self._outputs = {
            f"output.{name}": change
            for name, change in document.get("output_changes", {}).items()
            if change["actions"] not in _IDLE
        }

    @property
    def changes(self) -> bool:
        return bool(self._resources or self._outputs)

    @property
    def saved(self) -> bool:
        return self.path is not None

    @property
    def needs_apply(self) -> bool:
        """A plan with no change is still applied after drift, or the state would keep, say, an outdated address."""
        return self.changes or bool(self.drifted)

    @property
    def moved(self) -> dict[str, str]:
        """The address that each moved resource had before."""
        return {
            address: resource["previous_address"]
            for address, resource in self._resources.items()
            if "previous_address" in resource
        }

    def addresses(self, completed: Mapping[str, set[str]] | None = None) -> dict[str, list[str]]:
        """By kind of change: all that is planned, or the part of it that `completed` holds."""
        kinds: dict[str, list[str]] = {kind: [] for kind in _KINDS.values()}
        for address, resource in self._resources.items():
            actions = frozenset(resource["change"]["actions"])
            if completed is not None:
                actions &= completed.get(resource["address"], set())
            if actions in _KINDS and resource["mode"] == "managed":
                kinds[_KINDS[actions]].append(address)
        return kinds

    def diff(self) -> list[dict[str, str]]:
        changes = {address: resource["change"] for address, resource in self._resources.items()} | self._outputs
        differ, moved = Differ(self.document), self.moved
        return [
            {"before_header": moved.get(address, address), "after_header": address, **differ.sides(change)}
            for address, change in changes.items()
        ]

    def result(self, *, diff: bool) -> dict[str, Any]:
        """Return the plan's part of a task's result. It holds no secret."""
        result = {"changed": self.changes, "moved": self.moved, "drifted": self.drifted, **self.addresses()}
        return result | {"diff": self.diff()} if diff else result

    def refuse_to_destroy(self) -> None:
        """Raise the error of `check_destroy` if the plan destroys or replaces anything."""
        addresses = self.addresses()
        if lost := addresses["destroyed"] + addresses["replaced"]:
            raise HandoffError(
                f"check_destroy is on, and the plan destroys or replaces {listing(lost)}. Nothing was applied. "
                "If that is meant, turn check_destroy off for this run."
            )

    def save(self, destination: Path) -> None:
        """Copy the plan's file for its owner alone: it holds secrets in clear, and Terraform lets everyone read it."""
        if self.path is None:
            raise HandoffError(
                f"Cannot write {destination}: this remote workspace does not save plans. "
                "Plan and apply in one run, or set the workspace's execution mode to local."
            )
        try:
            destination.touch(0o600)
            destination.chmod(0o600)
            destination.write_bytes(self.path.read_bytes())
        except OSError as error:
            raise HandoffError(f"Cannot write the plan to {destination}: {error.strerror}.") from error


def _address(resource: Mapping[str, Any]) -> str:
    """What an interrupted replacement left behind must not pass for the live object at the same address."""
    deposed = f" (deposed object {resource['deposed']})" if "deposed" in resource else ""
    return f"{resource['address']}{deposed}"


def is_change(resource: Mapping[str, Any]) -> bool:
    """Tell whether an entry of `resource_changes` alters the resource or its record. Imports and moves do."""
    change = resource["change"]
    return change["actions"] not in _IDLE or "importing" in change or "previous_address" in resource
