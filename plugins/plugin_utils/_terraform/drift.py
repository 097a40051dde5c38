# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Telling real drift from a provider's first reading of an object, which turns many a null into an empty map."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .._state.current import read_current
from .plan_file import read_plan_state

_BLANKS: tuple[object, ...] = (None, "", [], {})


def real_drift(plan: Path, drifted: Sequence[str]) -> list[str]:
    """Return those of the addresses that Terraform calls `drifted` at which more than the form of a blank differs."""
    if not drifted:
        return []
    # A plan that shows no state gives no attributes, so that all of its drift counts.
    stored, found = (_attributes(read_plan_state(plan, refreshed=refreshed)) for refreshed in (False, True))
    return [address for address in drifted if address not in found or _differ(stored.get(address), found[address])]


def _differ(stored: Any, found: Any) -> bool:
    """A key or a member that has come or gone is a difference, even if its value is blank."""
    if isinstance(stored, dict) and isinstance(found, dict):
        return stored.keys() != found.keys() or any(_differ(stored[key], found[key]) for key in stored)
    if isinstance(stored, list) and isinstance(found, list):
        return len(stored) != len(found) or any(map(_differ, stored, found))
    return bool(stored != found) and not (stored in _BLANKS and found in _BLANKS)


def _attributes(state: dict[str, Any] | None) -> dict[str, Any]:
    return {resource.address: resource.attributes for resource in read_current(state).resources} if state else {}
