# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `handoff_` variables that steer a deployment, checked.

Where a state is comes from the inventory file alone, so that the plan and the hosts cannot be of different states.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._common.duration import parse_duration
from .._common.errors import HandoffError
from .._common.options import Spec, check_options, check_value
from .._terraform.arguments import ARGUMENTS
from .batches import batch_sizes

FROM_INVENTORY = ("project_path", "workspace", "backend_config", "backend_config_files")

PER_SOURCE: Spec = {
    **{name: rule for name, rule in ARGUMENTS.items() if name not in (*FROM_INVENTORY, "state", "plan_file")},
    "ecs_services": {"type": "dict", "empty": "unset"},
}
"""The settings that `handoff_per_source` may give each source. Their names lack the prefix `handoff_`."""

_SWITCH = {"type": "bool", "default": False, "empty": "unset"}
# A variable that a pipeline forgot to set must not turn an approved deployment into an unapproved one.
_PATH = {"type": "path", "empty": "error"}
SHARED: Spec = {
    "destroy": _SWITCH,
    "confirm_destroy": {"type": "str"},
    "plan_file": _PATH,
    "save_plan": _PATH,
    "save_summary": _PATH,
    "progress_path": _PATH,
    "sources": {"type": "list", "elements": "name", "empty": "error"},
    "per_source": {"type": "dict"},
    "serial": {"type": "list", "elements": "str", "empty": "unset"},
    "roll_updates": _SWITCH,
    "plan_only": _SWITCH,
    "hold": {"type": "list", "elements": "str", "empty": "unset"},
    "lease_timeout": {"type": "raw"},
}
"""The settings of the deployment as a whole."""


@dataclass(frozen=True)
class Settings:
    """What the user asks of one deployment. Paths are absolute."""

    destroy: bool
    destroy_confirmed: bool
    plan_file: Path | None
    save_plan: Path | None
    save_summary: Path | None
    progress_path: Path | None
    sources: list[str]
    serial: list[str]
    roll_updates: bool
    plan_only: bool
    hold: list[str]
    lease_timeout: float
    defaults: dict[str, Any]
    """The settings of `PER_SOURCE` for a source that has none of its own."""
    per_source: dict[str, dict[str, Any]]

    def of_source(self, name: str, workspace: str) -> dict[str, Any]:
        """Return the settings of one state. Its own `variables` add to the shared ones; all else replaces them."""
        merged = dict(self.defaults)
        for key in (name, f"{name}/{workspace}"):
            own = self.per_source.get(key, {})
            merged |= own | {"variables": (merged["variables"] or {}) | own.get("variables", {})}
        return merged


def read_settings(variable: Callable[[str], Any]) -> Settings:
    """Check the settings. `variable` returns the value of a variable, or None if it is not set."""
    for name in FROM_INVENTORY:
        if variable(f"handoff_{name}"):
            raise HandoffError(f"handoff_{name} is not read. Set {name} in the inventory file, for the hosts too.")
    if variable("handoff_state"):
        raise HandoffError("handoff_state is not read. Use the playbook plan to only plan, and destroy to destroy.")

    def checked(spec: Spec) -> dict[str, Any]:
        named = {f"handoff_{name}": rule for name, rule in spec.items()}
        values = check_options({name: variable(name) for name in named}, named)
        return {name.removeprefix("handoff_"): value for name, value in values.items()}

    shared = checked(SHARED)
    if shared["plan_file"] and shared["save_plan"]:
        raise HandoffError("handoff_plan_file opens a plan, and handoff_save_plan makes a new one. Give one of them.")
    serial = _split_at_commas(shared["serial"])
    batch_sizes(serial, 0)
    paths = ("plan_file", "save_plan", "save_summary", "progress_path")
    return Settings(
        destroy=shared["destroy"],
        destroy_confirmed=str(shared["confirm_destroy"]).lower() in ("true", "yes"),
        sources=_split_at_commas(shared["sources"]),
        serial=serial,
        roll_updates=shared["roll_updates"],
        plan_only=shared["plan_only"],
        hold=_split_at_commas(shared["hold"]),
        lease_timeout=parse_duration(shared["lease_timeout"] or 0, "handoff_lease_timeout"),
        defaults=checked(PER_SOURCE),
        per_source={str(key): _own_settings(str(key), own) for key, own in (shared["per_source"] or {}).items()},
        **{name: shared[name] and Path(shared[name]).absolute() for name in paths},
    )


def _split_at_commas(entries: list[str] | None) -> list[str]:
    """Let a list be given as `-e name=a,b`, which Ansible passes on as text. A quoted key may hold a comma."""
    return [part.strip() for entry in entries or () for part in re.split(r',(?=(?:[^"]*"[^"]*")*[^"]*$)', entry)]


def _own_settings(key: str, given: Mapping[str, Any] | None) -> dict[str, Any]:
    values = check_value(given or {}, {"type": "dict", "options": PER_SOURCE}, f"handoff_per_source.{key}")
    return {name: value for name, value in values.items() if (given or {}).get(name) is not None}
