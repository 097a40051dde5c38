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
_LARGEST_BOOKMARK = 4096


class Plan:
    """The changes that Terraform proposes. `document` is empty when there are none, and holds secrets in clear."""

    def __init__(
        self,
        document: Mapping[str, Any],
        path: Path | None = None,
        drifted: Sequence[str] = (),
        *,
        mocked: Sequence[Path] = (),
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        self.document = document
        self.path = path
        """The file that Terraform saved the plan in. Without one, `document` has addresses and actions only."""
        self.is_local = path is not None and not _is_bookmark(path)
        """Whether the file is the plan itself. HCP Terraform saves only a bookmark to a run on the server."""
        self.overrides = dict(overrides or {})
        """The variables that took the place of the project's own. The apply must give them again."""
        self.mocked = list(mocked)
        """The Terragrunt dependencies whose `mock_outputs` the plan was made on. Such a plan has no file."""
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
        """Whether any resource or output changes."""
        return bool(self._resources or self._outputs)

    @property
    def saved(self) -> bool:
        """Whether the plan has a file, without which it cannot be applied."""
        return self.path is not None

    @property
    def needs_apply(self) -> bool:
        """A plan with no change is still applied after drift, or the state would keep, say, an outdated address."""
        return self.changes or (bool(self.drifted) and self.is_local)

    @property
    def moved(self) -> dict[str, str]:
        """The address that each moved resource had before."""
        return {
            address: resource["previous_address"]
            for address, resource in self._resources.items()
            if "previous_address" in resource
        }

    def addresses(self, completed: Mapping[str, set[str]] | None = None) -> dict[str, list[str]]:
        """Return the addresses by kind of change: all that are planned, or those whose actions `completed` holds."""
        kinds: dict[str, list[str]] = {kind: [] for kind in _KINDS.values()}
        for address, resource in self._resources.items():
            actions = frozenset(resource["change"]["actions"])
            if completed is not None:
                actions &= completed.get(resource["address"], set())
            if actions in _KINDS and resource["mode"] == "managed":
                kinds[_KINDS[actions]].append(address)
        return kinds

    def diff(self) -> list[dict[str, str]]:
        """Return each change as an entry of Ansible's diff, with sensitive values masked."""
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

    def file_to_apply(self) -> Path:
        """Return the plan's file, or raise the reason why this plan can be neither applied nor kept."""
        if self.mocked:
            raise HandoffError(
                f"The plan was made on mock_outputs, because {listing(map(str, self.mocked))} has no outputs yet. "
                "Nothing was applied or saved. Apply that first. If the mocks are meant, set skip_outputs there."
            )
        if self.path is None:
            raise HandoffError(
                "This workspace runs remotely and cannot save a plan, so an apply could differ from what was shown. "
                'Nothing was applied or saved. In place of `backend "remote"` use a `cloud` block, or set the '
                "workspace's execution mode to local. A workspace with a VCS connection is applied from there."
            )
        return self.path

    def save(self, destination: Path) -> None:
        """Copy the plan's file for its owner alone: it holds secrets in clear, and Terraform lets everyone read it."""
        source = self.file_to_apply()
        try:
            destination.touch(0o600)
            destination.chmod(0o600)
            destination.write_bytes(source.read_bytes())
        except OSError as error:
            raise HandoffError(f"Cannot write the plan to {destination}: {error.strerror}.") from error


def _is_bookmark(path: Path) -> bool:
    return path.stat().st_size < _LARGEST_BOOKMARK and b'"remote_plan_format"' in path.read_bytes()


def _address(resource: Mapping[str, Any]) -> str:
    """Return the address, marked if it is what an interrupted replacement left, so that it is not taken for live."""
    deposed = f" (deposed object {resource['deposed']})" if "deposed" in resource else ""
    return f"{resource['address']}{deposed}"


def is_change(resource: Mapping[str, Any]) -> bool:
    """Tell whether an entry of `resource_changes` alters the resource or its record. Imports and moves do."""
    change = resource["change"]
    return change["actions"] not in _IDLE or "importing" in change or "previous_address" in resource
