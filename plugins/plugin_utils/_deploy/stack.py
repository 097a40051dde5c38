# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One project in one workspace, and what a deployment knows about it."""

from __future__ import annotations

import os
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._common.markers import Marker, fingerprint
from .._desired_count.origins import CountOrigins
from .._desired_count.plan_check import check_counts_kept
from .._desired_count.variables import live_counts
from .._machines.find import Machine, find_machines
from .._sources.discovery import selected_workspace
from .._sources.reader import read_states
from .._sources.source import Source
from .._state.model import Resource, State
from .._state.show import read_show
from .._terraform.options import open_project
from .._terraform.plan import Plan
from .._terraform.project import ApplyError, Project
from .approval import unapproved_changes
from .batches import roll_order
from .changes import Change, read_changes
from .ownership import Ownership
from .progress import Progress, ProgressFile
from .run import Run, Workplace
from .settings import Settings

SourceKey = tuple[Path, str, str]
"""An inventory file, and the name and workspace of one of its sources."""

_RESULT_KEYS = {"create": "created", "update": "updated", "replace": "replaced", "destroy": "destroyed"}


class Stack:
    """A source that Terraform can change. The functions of this package fill in and keep up its attributes."""

    def __init__(self, source: Source, settings: Settings, workplace: Workplace) -> None:
        self.source = replace(source, backend=None)
        self.keys: set[SourceKey] = set()
        """Each way in which the inventory reaches this state."""
        self.label = source.name
        self.folder = Path(source.options.project_path[0])
        self.destroy = settings.destroy
        self._workplace = workplace
        own = settings.of_source(source.name, source.workspace)
        self.services: dict[str, Any] = own.pop("ecs_services") or {}
        self.options: dict[str, Any] = own | {
            "project_path": str(self.folder),
            "workspace": source.workspace if source.options.workspace else None,
            "backend_config": source.options.backend_config,
            "backend_config_files": list(map(str, source.options.backend_config_files)),
            "binary_path": own["binary_path"] or source.options.binary_path,
        }
        self.progress_file = self._progress_file(settings.progress_path)
        self.progress = Progress()

        self.shown = Plan({})
        """The plan as the `plan` role printed it. Of an approved plan that is resumed, it is the part that is left."""
        self.approved: dict[str, Change] = {}
        """What may be applied: the saved plan, or else the first one of this run."""
        self.is_saved = False
        """Whether `approved` comes from a file."""
        self.spent: set[str] = set()
        """The approved changes that have been applied, by this run or an earlier one."""
        self.followers: dict[str, set[str]] = {}
        """The approved changes that follow machines, with those machines. They may happen once in each batch."""
        self.variables: dict[str, Any] = {}
        """The variables of the approved plan, which every later plan is given."""
        self.targets: list[str] = self.options["targets"] or []
        self.counts: dict[str, Any] = {}
        self.count_origins = CountOrigins()
        self.ready: Plan | None = None
        """A whole plan that can be applied as it is. Any apply outdates it."""
        self.pending: dict[str, Change] = {}
        """The changes that are still to be applied, by label."""
        self.moves: dict[str, str] = {}
        """The `moved` blocks that the state does not show yet, as new address to old."""
        self.machines: set[str] = set()
        self.ownership = Ownership({}, ())
        self.order: list[str] = []
        """The machines in the order of a roll."""
        self.waits_for = ""
        """Why there is no plan yet, if the stack needs what an earlier one will make."""
        self.inputs_changed = False
        """Whether an earlier stack has changed since this one was planned."""
        self.applied: dict[str, list[str]] = {kind: [] for kind in Plan({}).addresses()}
        self.outputs: dict[str, dict[str, Any]] = {}
        self.is_done = False

    @property
    def place(self) -> str:
        """Where the state is, in words that are the same in every clone of the repository."""
        place = str(self.folder) if self.source.is_terragrunt_unit else self.source.origin
        return os.path.relpath(place, self.source.options.base) if Path(place).is_absolute() else place

    def planned_address(self, address: str) -> str:
        """Return the address that the plan uses for the resource that the state has at this one."""
        return next((new for new, old in self.moves.items() if old == address), address)

    @contextmanager
    def opened(self) -> Iterator[Project]:
        place = self._workplace
        with open_project(self.options, place.base, place.environment, notes_folder=place.folder / "notes") as project:
            yield project

    def new_file(self) -> Path:
        """Return a private path for a plan."""
        return self._workplace.folder / f"{uuid.uuid4()}.tfplan"

    def read_state(self, run: Run) -> State:
        """Read the state as the inventory does. It is empty before the first apply."""
        ((_, state),) = read_states([self.source.pinned_options._replace(missing_state="empty")], run.log)
        return state

    def read_counts(self, state: State, run: Run) -> dict[str, Any]:
        """Return the variables that keep each ECS service at its live count."""
        files = [
            next(filter(Path.exists, (self.folder / path, self._workplace.base / path)), path)
            for path in (Path(name).expanduser() for name in self.options["variables_files"] or ())
        ]
        given = (self.options["variables"] or {}) | self.variables
        binary = self.options["binary_path"]
        counts, self.count_origins = live_counts(
            self.services, self.source, state, given, run.log, variables_files=files, binary_path=binary
        )
        return counts

    def plan(self, project: Project, run: Run, *, targets: list[str], replace: Collection[str]) -> Plan:
        plan = project.plan(
            self.new_file(),
            run.events,
            destroy=self.destroy,
            targets=targets,
            replace=list(replace),
            variables=self.variables | self.counts,
        )
        check_counts_kept(plan.document, self.count_origins)
        return plan

    def follow(self, plan: Plan, run: Run) -> None:
        """Take a whole plan as what is still to be done."""
        changes = read_changes(plan.document)
        self.ready, self.moves, self.inputs_changed = plan, plan.moved, False
        self.pending = {label: change for label, change in changes.items() if change.changes}
        for part in (plan.document.get("prior_state", {}).get("values"), plan.document.get("planned_values")):
            self.machines |= {machine.resource.address for machine in self.machines_in(part, run)}
        self.ownership = Ownership(changes, self.machines)
        self.progress.move(self.moves, done=False)

    def approve(self, plan: Plan, run: Run) -> None:
        """Take a plan as all that may be applied."""
        self.follow(plan, run)
        self.approved, self.spent = read_changes(plan.document), set()
        self.followers, self.order = self.ownership.follows, roll_order(self.ownership)

    def unapproved(self, planned: Mapping[str, Change], *, batch: Collection[str] | None = None) -> dict[str, str]:
        """Describe the changes of a later plan, whole or of one `batch` of machines, that were not approved."""
        waiting = self.pending.keys() - batch if batch is not None else set()
        return unapproved_changes(
            planned,
            self.approved,
            # Without a saved plan, a resource that differs in every plan may change again. A machine never may.
            spent=self.spent if self.is_saved else self.spent & self.machines,
            repeatable=self.followers,
            unfinished={address for address, machines in self.followers.items() if machines & waiting},
            live_counts=bool(self.services),
        )

    def machines_in(self, values: Mapping[str, Any] | None, run: Run) -> list[Machine]:
        """Return the machines in a plan's `planned_values` or in its prior state, hosts or not."""
        files = {path for path, _, _ in self.keys}
        tables = {name: table for one in run.records if one.path in files for name, table in one.tables.items()}
        return find_machines(read_show({"values": values}), tables)

    def forced(self) -> list[str]:
        """Return the pending replacements that a new plan has only if they are given as `-replace`."""
        return [label for label, change in self.pending.items() if change.forced]

    def apply(self, project: Project, plan: Plan, run: Run) -> None:
        """Apply a plan. What it will change is recorded first, so that a run that is killed can be resumed."""
        changes = [change for change in read_changes(plan.document).values() if change.changes]
        progress = self.progress
        progress.begin(changes)
        progress.forced |= {
            label: change.identity for label, change in self.pending.items() if change.reason == "replace_by_triggers"
        }
        self.save_progress()
        self.ready = None
        try:
            project.apply(plan, run.events)
        except ApplyError as error:
            self._record(error.done, changes)
            raise
        self._record(plan.addresses(), changes, all_done=True)

    def save_progress(self) -> None:
        self.progress_file.write(self.progress)

    def _record(self, done: Mapping[str, list[str]], changes: list[Change], *, all_done: bool = False) -> None:
        for kind, addresses in done.items():
            self.applied[kind] += [address for address in addresses if address not in self.applied[kind]]
        finished = [
            change
            for change in changes
            # Half of a replacement is reported as a deletion or a creation.
            if all_done or change.label in done.get(_RESULT_KEYS.get(change.kind, ""), ())
        ]
        if all_done:
            self.progress.move(self.moves, done=True)
            self.moves = {}
        self.progress.complete(finished)
        for change in finished:
            self.pending.pop(change.label, None)
            self.spent.add(change.label)
        self.save_progress()

    def _progress_file(self, folder: Path | None) -> ProgressFile:
        home, options = self._workplace.home / "handoff", self.source.options
        resolved = self.folder.resolve()
        workspace = self.options["workspace"] or selected_workspace(resolved)
        state = [str(resolved), workspace, options.backend_config or None, self.options["backend_config_files"]]
        released = home / Marker.of("created", state).name
        if folder:
            return ProgressFile(folder / f"{fingerprint([self.place, self.source.workspace])}.json", [released])
        # This folder serves every repository of the user's, so here the whole path counts.
        place = str(resolved) if self.source.is_terragrunt_unit else self.source.origin
        return ProgressFile(home / "created" / f"{fingerprint([place, self.source.workspace])}.json", [released])


def managed_resources(state: State) -> dict[str, Resource]:
    return {resource.address: resource for resource in state.resources if resource.managed}
