# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of the inventory's sources a deployment changes, and in which order."""

from __future__ import annotations

import graphlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from .._common.errors import HandoffError, listing, suggest
from .._inventory.records import FAILED_FILES, InventoryRecord
from .._sources.options import SourceOptions
from .._sources.reader import read_states
from .._sources.source import Source
from .run import Run, Workplace
from .settings import Settings
from .stack import Stack


def choose_stacks(settings: Settings, workplace: Workplace, run: Run) -> list[Stack]:
    """Return the stacks in the order written, each Terragrunt unit after its dependencies. A destroy reverses it."""
    if not run.records:
        raise HandoffError(
            "Give an inventory file with `plugin: handoff.terraform.inventory`, as in `-i terraform.yml`: it says "
            "which project to apply. In AWX, set handoff_inventory. If you did, see the warning above."
        )
    if broken := sorted({Path(path).absolute() for path in FAILED_FILES} - {record.path for record in run.records}):
        raise HandoffError(f"{broken[0]} could not be read, so its projects would be left out. See the warning above.")
    by_origin: dict[tuple[str, str], Stack] = {}
    for record in run.records:
        for source in _sources(record, run):
            key = (source.origin, source.workspace)
            if key not in by_origin:
                by_origin[key] = Stack(source, settings, workplace)
            by_origin[key].keys.add((record.path, source.name, source.workspace))
    stacks = list(by_origin.values())
    if not stacks:
        raise HandoffError(
            f"{listing(str(record.path) for record in run.records)} names no project, and a state_file cannot be "
            "applied. Give project_path."
        )
    _label(stacks)
    known = {name for stack in stacks for name in _names(stack)}
    for variable, names in (("handoff_sources", settings.sources), ("handoff_per_source", settings.per_source)):
        if unknown := [name for name in names if name not in known]:
            raise HandoffError(f"{variable} names {unknown[0]!r}, which is no project. {suggest(unknown[0], known)}")
    stacks = [stack for stack in stacks if not settings.sources or set(_names(stack)) & set(settings.sources)]
    for stack in stacks:
        if (other := workplace.environment.get("TF_WORKSPACE", stack.source.workspace)) != stack.source.workspace:
            raise HandoffError(
                f"The play's environment sets TF_WORKSPACE to {other}, but the inventory read the workspace "
                f"{stack.source.workspace}. Set workspace in the inventory file."
            )
    ordered = _after_dependencies(stacks)
    return ordered[::-1] if settings.destroy else ordered


def _sources(record: InventoryRecord, run: Run) -> Iterator[Source]:
    projects = [options for options in record.options if not options.state_file]
    # Names are made of all entries together, so all are read, although a state file is never applied.
    for source, _ in read_states([for_first_apply(options) for options in record.options], run.log) if projects else ():
        if not source.options.state_file:
            yield source


def for_first_apply(options: SourceOptions) -> SourceOptions:
    """Let a project have no state yet. A workspace must exist, since a mistyped one would be built from nothing."""
    return options if options.workspace or options.state_file else options._replace(missing_state="empty")


def _names(stack: Stack) -> tuple[str, str]:
    return stack.source.name, f"{stack.source.name}/{stack.source.workspace}"


def _label(stacks: list[Stack]) -> None:
    counts = Counter(stack.source.name for stack in stacks)
    for stack in stacks:
        if counts[stack.source.name] > 1 or stack.source.workspace != "default":
            stack.label = _names(stack)[1]
    labels = Counter(stack.label for stack in stacks)
    if shared := [label for label, count in labels.items() if count > 1]:
        raise HandoffError(f"Two inventory files have different projects called {shared[0]}. Give them a name each.")


def _after_dependencies(stacks: list[Stack]) -> list[Stack]:
    needs: dict[Stack, list[Stack]] = {stack: [] for stack in stacks}
    for stack in stacks:
        if len(stacks) > 1 and stack.source.is_terragrunt_unit:
            with stack.opened() as project:
                folders = project.dependencies()
            needs[stack] = [other for other in stacks if other.folder.resolve() in folders]
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        circle = listing(stack.label for stack in error.args[1])
        raise HandoffError(f"These Terragrunt units depend on each other: {circle}. Remove one dependency.") from None
    ordered: list[Stack] = []
    while left := [stack for stack in stacks if stack not in ordered]:
        ordered.append(next(stack for stack in left if all(other in ordered for other in needs[stack])))
    return ordered
