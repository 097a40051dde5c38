# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A plan as `show -json` prints it: which addresses change, and how."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .diff import Differ

_KINDS = {
    frozenset({"create"}): "created",
    frozenset({"update"}): "updated",
    frozenset({"create", "delete"}): "replaced",
    frozenset({"create", "forget"}): "created",
    frozenset({"delete"}): "destroyed",
}
_IDLE = (["no-op"], ["read"])


class Plan:
    def __init__(self, document: Mapping[str, Any]) -> None:
        self._document = document
        self._resources = {
            _address(resource): resource for resource in document.get("resource_changes", ()) if _changes(resource)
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
        differ, moved = Differ(self._document), self.moved
        return [
            {"before_header": moved.get(address, address), "after_header": address, **differ.sides(change)}
            for address, change in changes.items()
        ]


def _address(resource: Mapping[str, Any]) -> str:
    """What an interrupted replacement left behind must not pass for the live object at the same address."""
    deposed = f" (deposed object {resource['deposed']})" if "deposed" in resource else ""
    return f"{resource['address']}{deposed}"


def _changes(resource: Mapping[str, Any]) -> bool:
    change = resource["change"]
    return change["actions"] not in _IDLE or "importing" in change or "previous_address" in resource
