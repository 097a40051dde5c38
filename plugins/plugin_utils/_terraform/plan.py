# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A plan as `show -json` prints it: which addresses change, and how."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError, listing
from .diff import Differ
from .plan_file import read_plan_options
from .private import SecretFile

_KINDS = {
    frozenset({"create"}): "created",
    frozenset({"update"}): "updated",
    frozenset({"create", "delete"}): "replaced",
    frozenset({"create", "forget"}): "created",
    frozenset({"delete"}): "destroyed",
}
_IDLE = (["no-op"], ["read"], ["open"])
_KNOWN_ACTIONS = {*_KINDS, frozenset({"forget"}), *map(frozenset, _IDLE)}
_KNOWN_KEYS = {
    "action_invocations",
    "applyable",
    "checks",
    "complete",
    "condition_results",
    "configuration",
    "errored",
    "format_version",
    "output_changes",
    "planned_values",
    "prior_state",
    "relevant_attributes",
    "resource_changes",
    "resource_drift",
    "terraform_version",
    "timestamp",
    "variables",
}
_LARGEST_BOOKMARK = 4096


class ActionInvocation(NamedTuple):
    """One run of an `action` block, such as stopping a machine, that applying the plan will cause."""

    address: str
    type: str
    config: dict[str, Any]
    """The arguments that are known, with secrets in clear."""
    unknown: dict[str, Any]
    """The shape of `config`, with true at each value that is known only after apply."""
    trigger: str | None
    """The address of the resource whose change runs it, or None if it was asked for with `-invoke`."""
    event: str | None
    """When it runs, as `action_trigger` spells it: `before_create`, `after_update` and so on."""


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
        targets: Sequence[str] = (),
        option_prefix: str = "",
    ) -> None:
        self._option_prefix = option_prefix
        self.document = document
        self.path = path
        """The file that Terraform saved the plan in. Without one, `document` has addresses and actions only."""
        self._file: SecretFile | None = None
        self.is_local = path is not None and not _is_bookmark(path)
        """Whether the file is the plan itself. HCP Terraform saves only a bookmark to a run on the server."""
        self.overrides = dict(overrides or {})
        """The variables that took the place of the project's own. The apply must give them again."""
        self.mocked = list(mocked)
        """The Terragrunt dependencies whose `mock_outputs` the plan was made on. Such a plan has no file."""
        self.drifted = list(drifted)
        """The addresses that had changed outside Terraform. Empty for a plan that was opened from a file."""
        self._resources = {
            change_label(resource): resource for resource in document.get("resource_changes", ()) if is_change(resource)
        }
        self._outputs = {
            f"output.{name}": change
            for name, change in document.get("output_changes", {}).items()
            if change["actions"] not in _IDLE
        }
        self.actions = list(map(_invocation, document.get("action_invocations") or ()))
        self._options = read_plan_options(path) if path else None
        self.targets = self._options.targets if self._options else list(targets)
        """The addresses of `-target`. An encrypted or remote plan file does not tell them, even if it `is_targeted`."""
        self.excludes = self._options.excludes if self._options else []
        """The addresses of OpenTofu's `-exclude`, with the same limit."""
        incomplete = document.get("complete") is False and not document.get("deferred_changes")
        self.is_targeted = bool(self.targets or self.excludes or incomplete)
        """Whether the plan was made for a part of the configuration."""

    def outlast_project(self, folder: Path) -> None:
        """Take the plan's file out of the project's private folder, so that it goes wherever the plan is pickled."""
        if self.path:
            self._file = SecretFile(folder, self.path.read_bytes())
            self.path = self._file.path

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.path = self._file.path if self._file else self.path

    @property
    def changes(self) -> bool:
        """Whether any resource or output changes, or any action runs."""
        return bool(self._resources or self._outputs or self.actions)

    @property
    def is_encrypted(self) -> bool:
        """Whether OpenTofu has encrypted the plan's file."""
        return self.is_local and self._options is None

    @property
    def unknown_parts(self) -> list[str]:
        """A sentence for each part of the plan that this release cannot interpret. They hold no values."""
        return [
            f"{address} has the actions {', '.join(resource['change']['actions'])}, which this release does not know."
            for address, resource in self._resources.items()
            if frozenset(resource["change"]["actions"]) not in _KNOWN_ACTIONS
        ] + [
            f"The plan has {key}, which this release does not know."
            for key, value in self.document.items()
            if value and key not in _KNOWN_KEYS
        ]

    @property
    def declared_variables(self) -> dict[str, Any]:
        """What the plan says about each `variable` block of the root module."""
        return dict(self.document.get("configuration", {}).get("root_module", {}).get("variables", {}))

    @property
    def apply_time_variables(self) -> list[str]:
        """The ephemeral variables that the apply must be given again, since a plan does not store their values."""
        # Terraform wants each one that the plan was given. OpenTofu wants those that have no default.
        given = self._options.ephemeral_variables if self._options else []
        return [
            name
            for name, variable in self.declared_variables.items()
            if name in given or (variable.get("ephemeral") and variable.get("required"))
        ]

    @property
    def forgotten(self) -> list[str]:
        """The addresses whose objects leave the state and live on. One that gets a new object is also `created`."""
        return [address for address, resource in self._resources.items() if "forget" in resource["change"]["actions"]]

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
        result = {
            "changed": self.changes,
            **self.addresses(),
            "forgotten": self.forgotten,
            "moved": self.moved,
            "drifted": self.drifted,
            "actions": [
                {"address": action.address, "type": action.type, "trigger": action.trigger, "event": action.event}
                for action in self.actions
            ],
            "unknown_parts": self.unknown_parts,
        }
        return result | {"diff": self.diff()} if diff else result

    def refuse_to_destroy(self) -> None:
        """Raise the error of `check_destroy` if the plan destroys or replaces anything."""
        addresses = self.addresses()
        if lost := addresses["destroyed"] + addresses["replaced"]:
            option = f"{self._option_prefix}check_destroy"
            raise HandoffError(
                f"{option} is on, and the plan destroys or replaces {listing(lost)}. Nothing was applied. "
                f"If that is meant, turn {option} off for this run."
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


def _invocation(entry: Mapping[str, Any]) -> ActionInvocation:
    trigger = entry.get("lifecycle_action_trigger") or {}
    event = trigger.get("action_trigger_event")
    return ActionInvocation(
        address=entry["address"],
        type=entry["type"],
        config=entry.get("config_values") or {},
        unknown=entry.get("config_unknown") or {},
        trigger=trigger.get("triggering_resource_address"),
        event=event and re.sub(r"(?<=[a-z])(?=[A-Z])", "_", event).lower(),
    )


def change_label(resource: Mapping[str, Any]) -> str:
    """Return the address, marked if it is what an interrupted replacement left, so that it is not taken for live."""
    deposed = f" (deposed object {resource['deposed']})" if "deposed" in resource else ""
    return f"{resource['address']}{deposed}"


def is_change(resource: Mapping[str, Any]) -> bool:
    """Tell whether an entry of `resource_changes` alters the resource or its record. Imports and moves do."""
    change = resource["change"]
    return change["actions"] not in _IDLE or "importing" in change or "previous_address" in resource
