# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Proof that Terraform works on the state that the inventory reads. If not, it would build everything a second time."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._sources.stores import find_stores
from .._state.model import State
from .._terraform.plan import Plan
from .._terraform.plan_file import read_plan_state
from .._terraform.project import Project
from .run import Run
from .stack import Stack


class Version(NamedTuple):
    """One writing of one state. Before the first, the lineage is empty."""

    lineage: str
    serial: int

    @classmethod
    def of(cls, state: State) -> Version:
        return cls(state.lineage, state.serial)


def planned_on(path: Path) -> Version | None:
    """Return the state that a plan was made on, unless the plan is encrypted or remote."""
    state = read_plan_state(path, refreshed=True)
    return _version(state) if state else None


def check_backend(stack: Stack, state: State, run: Run) -> None:
    """Refuse a `backend_type` that leads elsewhere than the project's own backend, where no lineage would show it."""
    options = stack.source.pinned_options
    if not options.backend_type or (state.lineage and options.backend_type != "local"):
        return
    try:
        (store,) = find_stores([options._replace(backend_type="")], run.log)
    except HandoffError:  # The project declares no backend, and then Terraform ignores `backend_config`.
        (store,) = find_stores([options._replace(backend_type="", backend_config={}, backend_config_files=[])], run.log)
    if (own := store.backend.origin(stack.source.workspace)) != stack.source.origin:
        raise _another_state(stack, f"the one at {own}")


def prove_same_state(stack: Stack, project: Project, plan: Plan | None, run: Run) -> None:
    """Refuse to go on unless the plan was made on the inventory's state."""
    state = stack.state
    theirs = (plan and plan.path and planned_on(plan.path)) or _version(json.loads(project.pull_state() or "{}"))
    if theirs != Version.of(state):
        # Some backends store an empty state when a workspace is first used.
        state = stack.read_state(run)
    ours = Version.of(state)
    if theirs == ours or state.legacy or (not state.resources and not state.outputs and not theirs.serial):
        return
    if theirs.lineage == ours.lineage:
        raise HandoffError(
            f"Terraform planned on serial {theirs.serial} of the state, but {stack.source.origin} has serial "
            f"{ours.serial}. Nothing was changed. If another apply is running, wait for it. Otherwise the inventory "
            "reads a copy: let it name the project's own backend."
        )
    raise _another_state(stack, f"one with the lineage {theirs.lineage}" if theirs.lineage else "an empty one")


def _version(document: dict[str, Any]) -> Version:
    return Version(document.get("lineage", ""), document.get("serial", 0))


def _another_state(stack: Stack, other: str) -> HandoffError:
    return HandoffError(
        f"The inventory reads the state at {stack.source.origin}, but Terraform in {stack.folder} uses {other}. "
        "Nothing was changed. Declare that backend in the project, and leave backend_type out of the inventory file."
    )
