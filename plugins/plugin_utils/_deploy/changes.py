# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a plan does to each resource instance."""

from __future__ import annotations

import enum
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .._state.addresses import Key, parse_address
from .._state.identity import Identity
from .._state.paths import select


class ChangeKind(enum.StrEnum):
    """What happens to an instance. Each value is the verb that messages use."""

    CREATE = "create"
    UPDATE = "update"
    REPLACE = "replace"
    DESTROY = "destroy"
    FORGET = "forget"
    NONE = "keep"


_KINDS = {
    frozenset({"create"}): ChangeKind.CREATE,
    frozenset({"create", "forget"}): ChangeKind.REPLACE,
    frozenset({"update"}): ChangeKind.UPDATE,
    frozenset({"create", "delete"}): ChangeKind.REPLACE,
    frozenset({"delete"}): ChangeKind.DESTROY,
    frozenset({"forget"}): ChangeKind.FORGET,
}
_FORCING_REASONS = ("replace_by_request", "replace_by_triggers")


@dataclass(frozen=True)
class Change:
    """One managed resource instance in a plan, whether it changes or not. Its values hold secrets in clear."""

    address: str
    """Where the instance is after the plan's `moved` blocks."""
    kind: ChangeKind
    before: dict[str, Any] = field(default_factory=dict, repr=False)
    after: dict[str, Any] = field(default_factory=dict, repr=False)
    unknown: dict[str, Any] = field(default_factory=dict, repr=False)
    """Mirrors `after`, with true at each value that is known only after the apply."""
    reason: str = ""
    replace_paths: tuple[tuple[Key, ...], ...] = ()
    previous_address: str | None = None
    deposed: str = ""
    """The key of an old object that `create_before_destroy` left behind at this address."""
    imported: bool = False
    creates_first: bool = False
    """Whether a replacement is `create_before_destroy`."""
    forgets: bool = False
    """Whether the old object leaves the state, and lives on."""
    tainted: bool = False
    identity: Identity | None = None
    """Tells the object that the state held when the plan was made from any later one."""
    depends_on: frozenset[str] | None = None
    """The resources, without keys, that this one needs, directly or not. None if it has no instance in state yet."""

    @property
    def label(self) -> str:
        """The name of the change in a plan, as the apply module gives it."""
        return f"{self.address} (deposed object {self.deposed})" if self.deposed else self.address

    @property
    def changes(self) -> bool:
        return self.kind is not ChangeKind.NONE

    @property
    def makes_object(self) -> bool:
        return self.kind in (ChangeKind.CREATE, ChangeKind.REPLACE)

    @property
    def ends_object(self) -> bool:
        return self.kind in (ChangeKind.REPLACE, ChangeKind.DESTROY)

    @property
    def forced(self) -> bool:
        """Whether a later plan would forget this replacement, unless it is given as `-replace`."""
        return self.kind is ChangeKind.REPLACE and self.reason in _FORCING_REASONS

    @property
    def is_triggered(self) -> bool:
        """Whether `replace_triggered_by` is the reason for it."""
        return self.reason == "replace_by_triggers"

    @property
    def awaits_values(self) -> bool:
        """Whether it is replaced or updated because of a value that is known only after the apply."""
        if self.kind is ChangeKind.REPLACE:
            return any(has_unknown(select(self.unknown, path[:1])) for path in self.replace_paths)
        return self.kind is ChangeKind.UPDATE and has_unknown(self.unknown)

    @cached_property
    def resource(self) -> str:
        return without_keys(self.address)

    @property
    def type(self) -> str:
        return self.resource.split(".")[-2]

    @cached_property
    def keys(self) -> tuple[Key, ...]:
        """The keys of the modules and of the instance, outermost first."""
        return tuple(part.key for part in parse_address(self.address) if part.key is not None)


def has_unknown(marks: Any) -> bool:
    """Tell whether any part of an `after_unknown` value is true."""
    if isinstance(marks, dict | list):
        return any(map(has_unknown, marks.values() if isinstance(marks, dict) else marks))
    return marks is True


def without_keys(address: str) -> str:
    """Return the address of the resource block, as `depends_on` in a state names it."""
    return ".".join(part.name for part in parse_address(address)) if "[" in address else address


def read_changes(document: Mapping[str, Any]) -> dict[str, Change]:
    """Return the managed instances of the document that `show -json` prints, by label."""
    recorded = list(recorded_resources(document))
    tainted = {record["address"] for record in recorded if record.get("tainted") and not record.get("deposed_key")}
    needs: dict[str, set[str]] = defaultdict(set)
    for record in recorded:
        needs[without_keys(record["address"])].update(record.get("depends_on", ()))
    depends_on = {resource: frozenset(others) for resource, others in needs.items()}
    drifted = {entry["address"]: entry["change"].get("before") for entry in document.get("resource_drift", ())}

    changes = {}
    for entry in document.get("resource_changes", ()):
        if entry["mode"] != "managed":
            continue
        address, planned = entry["address"], entry["change"]
        paths = tuple(map(tuple, planned.get("replace_paths", ())))
        # After drift, `before` is what the provider found. The state still holds the values from before the drift.
        stored = drifted.get(address) or planned.get("before")
        change = Change(
            address=address,
            kind=_KINDS.get(frozenset(planned["actions"]), ChangeKind.NONE),
            before=planned.get("before") or {},
            after=planned.get("after") or {},
            unknown=planned.get("after_unknown") or {},
            reason=entry.get("action_reason", ""),
            replace_paths=paths,
            previous_address=entry.get("previous_address"),
            deposed=entry.get("deposed", ""),
            imported="importing" in planned,
            creates_first=planned["actions"] == ["create", "delete"],
            forgets="forget" in planned["actions"],
            tainted=address in tainted,
            identity=Identity.of(stored, () if address in drifted else paths, address in tainted) if stored else None,
            depends_on=depends_on.get(without_keys(address)),
        )
        changes[change.label] = change
    return changes


def recorded_resources(document: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield the instances of the state that a plan starts from, and the data sources that it has read."""
    return _recorded(document.get("prior_state", {}).get("values", {}).get("root_module", {}))


def _recorded(module: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    yield from module.get("resources", ())
    for child in module.get("child_modules", ()):
        yield from _recorded(child)
