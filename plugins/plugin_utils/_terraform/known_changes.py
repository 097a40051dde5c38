# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Recognising the changes of one plan in the file of a later one, so that the later one needs no `show`.

`show` starts every provider again, which can take as long as planning. No value is decoded here: what has the same
bytes in two plan files has the same meaning. If anything in the later file is new, nothing of it is recognised.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .plan import Plan, change_label, is_change
from .plan_file import Side, StoredChange, read_stored_plan
from .remote import resource_change

_CONTEXT = ("configuration", "variables", "prior_state")
_SIDES = {"delete": ("before", "before_sensitive"), "create": ("after", "after_unknown", "after_sensitive")}


class KnownChanges:
    """The changes of a plan that `show` has just printed."""

    def __init__(self, plan: Plan) -> None:
        stored = read_stored_plan(plan.path) if plan.path and plan.document else None
        self._inputs = stored.inputs if stored else None
        self._context = {key: plan.document[key] for key in _CONTEXT if key in plan.document}
        self._outputs = plan.document.get("output_changes", {})
        self._whole: dict[bytes, dict[str, Any]] = {}
        self._halves: dict[tuple[str, Side], dict[str, Any]] = {}
        """The deletion and the creation that each replacement consists of, by resource type. A launch parts them."""
        shown = {(one["address"], one.get("deposed", "")): one for one in plan.document.get("resource_changes", ())}
        self._order = {address: position for position, (address, _) in enumerate(shown)}
        for change in stored.changes if stored else ():
            if entry := shown.get((change.address, change.deposed)):
                self._whole[change.digest] = entry
                for side in change.sides:
                    values = {key: entry["change"].get(key) for key in _SIDES[side.action]}
                    self._halves[entry["type"], side] = {"actions": [side.action], **values}

    def recognise(self, path: Path, announced: Mapping[str, Any]) -> dict[str, Any] | None:
        """Return a document for the plan at `path`, unless it has anything new. `announced` is what its events said.

        Its resource changes are those that `show` would print. Of its outputs only the actions are its own, and its
        prior state is that of the earlier plan. Those serve to tell what is secret.
        """
        stored = read_stored_plan(path)
        if not stored or stored.has_more or self._inputs is None or not stored.inputs <= self._inputs:
            return None
        changes = sorted(stored.changes, key=lambda change: self._order.get(change.address, len(self._order)))
        entries = [self._whole.get(change.digest) or self._half(change) for change in changes]
        outputs = {name: self._outputs.get(name, {}) | one for name, one in announced["output_changes"].items()}
        document = self._context | {"resource_changes": entries, "output_changes": outputs}
        # Should a later format keep its changes elsewhere, the events still tell of them.
        return document if all(entries) and _actions(document) == _actions(announced) else None

    def _half(self, change: StoredChange) -> dict[str, Any] | None:
        entry = resource_change(change.address, [])
        known = self._halves.get((entry["type"], change.sides[0])) if len(change.sides) == 1 else None
        return known and entry | {"change": known}


def _actions(document: Mapping[str, Any]) -> dict[str, set[str]]:
    changes = (one for one in document["resource_changes"] if is_change(one))
    return {change_label(one): set(one["change"]["actions"]) for one in changes}
