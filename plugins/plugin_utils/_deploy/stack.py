# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One project in one workspace: what was approved for it, and what is left of that."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from .._configuration.modules import Configuration
from .._desired_count.origins import CountOrigins
from .._inventory.model import SCALING_GROUP
from .._inventory.records import InventoryRecord
from .._machines.find import Machine, find_machines
from .._machines.table import Table, values
from .._sources.reader import read_states
from .._sources.source import Source
from .._state.aside import home_address, is_aside, stored_resources
from .._state.model import Resource, State
from .._state.show import read_show
from .._terraform.known_changes import KnownChanges
from .._terraform.options import open_project
from .._terraform.plan import Plan
from .._terraform.project import Project
from . import ledger
from .approval import Leeway, spent_changes, unapproved_actions, unapproved_changes
from .batches import Needs, roll_order
from .blocks import declared_resources, find_dependencies, has_destroy_provisioner
from .changes import Change, ChangeKind, read_changes, without_keys
from .holding import Holding
from .journal import Journal
from .launching import Launching
from .ownership import Ownership
from .run import Run, Workplace
from .settings import Settings

SourceKey = tuple[Path, str, str]
"""An inventory file, and the name and workspace of one of its sources."""

_DECLARED = "ansible_host"
_LOCK_TIMEOUT = "10m"


class Stack:
    """A source that Terraform can change."""

    def __init__(self, source: Source, settings: Settings, workplace: Workplace) -> None:
        self.source = replace(source, backend=None)
        self.keys: set[SourceKey] = set()
        """Each way in which the inventory reaches this state."""
        self.label = source.name
        self.folder = self._working_folder = Path(source.options.project_path[0])
        self.destroy = settings.destroy
        self.workplace = workplace
        self._hold = settings.hold
        own = settings.of_source(source.name, source.workspace)
        self.services: dict[str, Any] = own.pop("ecs_services") or {}
        self.options: dict[str, Any] = own | {
            "project_path": str(self.folder),
            "workspace": source.workspace if source.options.workspace else None,
            "backend_config": source.options.backend_config,
            "backend_config_files": list(map(str, source.options.backend_config_files)),
            "binary_path": own["binary_path"] or source.options.binary_path,
        }
        self.journal = Journal(source, settings.progress_path)
        self.state = State([], {})
        """The state as it was last read. Only its lineage and serial outlast a step."""
        self.resources: dict[str, Resource] = {}

        # What may be applied.
        self.approved_plan = Plan({})
        """The saved plan, or else the first one of this run."""
        self.approved: dict[str, Change] = {}
        self.digest = ""
        """That of the saved plan's file, if the approval comes from one."""
        self.is_saved = False
        self.turns: Mapping[str, tuple[int, str]] = {}
        """The batch and the way that the saved plan's summary gave each machine."""
        self.variables: dict[str, Any] = {}
        """The variables of the saved plan, which every later plan is given."""
        self.targets: list[str] = self.options["targets"] or []
        self.counts: dict[str, Any] = {}
        self.count_origins = CountOrigins()
        self.spent: set[str] = set()
        """The approved changes and actions that have been applied, by this run or an earlier one."""
        self.put_back: set[str] = set()
        """What this run has restored after a failed launch."""
        self.order: list[str] = []
        """The machines in the order of a roll."""
        self._followers: dict[str, set[str]] = {}

        # What is left of that.
        self.shown = Plan({})
        """The plan as the `plan` role printed it. Of an approved plan that is resumed, it is the part that is left."""
        self.ready: Plan | None = None
        """A whole plan that can be applied as it is. Any writing of the state outdates it."""
        self.known = KnownChanges(self.shown)
        """The changes of the last whole plan."""
        self.pending: dict[str, Change] = {}
        """The changes that are still to be applied, by label."""
        self.moves: dict[str, str] = {}
        """The `moved` blocks that the state does not show yet, as new address to old."""
        self.machines: set[str] = set()
        """The addresses of the machines, and of whatever else has or may get a host."""
        self.ownership = Ownership({}, ())
        self.holding = Holding(self.ownership, ())
        self._declared: set[str] = set()
        """The `ansible_host` resources whose hosts are no machine that we know, and so stand for one."""
        self._reads_files = False
        self.waits_for = ""
        """Why there is no plan yet, if the stack needs what an earlier one will make."""
        self.inputs_changed = False
        """Whether an earlier stack has changed since this one was planned."""
        self.was_written_by_others = False

        # What has been done.
        self.applied: dict[str, list[str]] = {kind: [] for kind in Plan({}).addresses()}
        self.cleared: set[str] = set()
        """The home addresses of the objects that had been set aside, and that this run has destroyed."""
        self.outputs: dict[str, dict[str, Any]] = {}
        self.is_done = False

    def __getstate__(self) -> dict[str, Any]:
        lasting = {name: value for name, value in vars(self).items() if name not in ("launching", "needs")}
        return lasting | {"state": State([], {}, self.state.lineage, self.state.serial), "resources": {}}

    @cached_property
    def launching(self) -> Launching:
        listed = {*self.ownership.changes, *self.moves.values()}
        untargeted = (one for one in self.resources.values() if home_address(one.address) not in listed)
        return Launching(self.ownership, self.holding, self.pending, untargeted if self.targets else ())

    @cached_property
    def needs(self) -> Needs:
        return Needs(self.ownership, self.pending)

    def carried_by(self, machines: Collection[str]) -> set[str]:
        """Return the other machines that Terraform changes along with these, unless a batch has changed them before."""
        needs, known = self.needs, self.ownership.machines.intersection(machines)
        return {other for one in known for other in needs.of(one, ChangeKind.CREATE) + needs.triggers(one)}

    @contextmanager
    def opened(self) -> Iterator[Project]:
        place = self.workplace
        notes = place.folder / "notes"
        with open_project(
            self.options, place.base, place.environment, notes_folder=notes, option_prefix="handoff_"
        ) as project:
            if self.variables:
                project.adopt_variables(self.variables)
            yield project

    def wait_for_lock(self) -> None:
        """From the first drain on, a lock that a pull request's plan holds for a moment must not stop the roll."""
        if self.options["lock_timeout"] is None:
            self.options["lock_timeout"] = _LOCK_TIMEOUT

    def read_state(self, run: Run) -> State:
        """Read the state as the inventory does. It is empty before the first apply."""
        ((_, state),) = read_states([self.source.pinned_options._replace(missing_state="empty")], run.log)
        self.state, self.resources = state, stored_resources(state)
        return state

    def look(self, run: Run) -> None:
        """Begin a step: make sure of the lease, and find out whether anyone else has written the state."""
        self.journal.write()
        serial = self.state.serial
        if self.read_state(run).serial != serial:
            self.ready, self.was_written_by_others = None, True
            self.spent |= spent_changes(self.approved, self.resources) - self.set_aside()

    def approve(self, plan: Plan, project: Project, run: Run) -> None:
        """Take a plan as all that may be applied."""
        self._working_folder = project.working_folder if plan.changes else self._working_folder
        self.approved_plan, self.approved, self.spent = plan, read_changes(plan.document), set()
        self.follow(plan, run)
        self._followers, self.order = self.ownership.follows, roll_order(self.ownership)

    def follow(self, plan: Plan, run: Run) -> None:
        """Take a whole plan as what is still to be done."""
        self.ready, self.moves, self.inputs_changed, self.was_written_by_others = plan, plan.moved, False, False
        self.known = KnownChanges(plan)
        changes = {label: one for label, one in read_changes(plan.document).items() if not is_aside(one.address)}
        hosts = (host for record in self.inventories(run) for host in record.hosts or ())
        self._declared = {host.resource.address for host in hosts if host.resource.type == _DECLARED}
        self.machines |= {
            change.address
            for change in changes.values()
            if change.type == SCALING_GROUP
            or (change.type == _DECLARED and (change.kind is ChangeKind.CREATE or change.address in self._declared))
        }
        existing = self.machines_in(plan.document.get("prior_state", {}).get("values"), run)
        self.machines |= {machine.resource.address for machine in existing}
        # What says that a resource is no machine may be unknown in the plan. Then the state, or the user, knows better.
        others = {one.resource for one in changes.values() if one.before} - set(map(without_keys, self.machines))
        said = Holding(self.ownership, self._hold).says
        for machine in self.machines_in(plan.document.get("planned_values"), run):
            change = changes.get(machine.resource.address)
            is_unsure = change and values(change.unknown, machine.table.skip_if)
            if change and not (is_unsure and (change.resource in others or said(change.address))):
                self.machines.add(change.address)
        self.machines &= {change.address for change in (*changes.values(), *self.approved.values())}
        self.pending = {label: change for label, change in changes.items() if change.changes}
        self._link(changes)
        lives = self.journal.ledger.lives
        # Until the move is applied, either address may be the right one.
        if moved := [
            ledger.entered(new, lives[old]) for new, old in self.moves.items() if old in lives and new not in lives
        ]:
            self.journal.write(moved)

    def configuration(self) -> Configuration:
        return Configuration(self._working_folder, self.options["binary_path"])

    def read_files(self, more_machines: Collection[str] = ()) -> None:
        """From now on, complete each plan from the `.tf` files. That is slow, and only some rolls need it."""
        if self._reads_files and self.machines.issuperset(more_machines):
            return
        self._reads_files = True
        self.machines.update(more_machines)
        self._link(self.ownership.changes)
        self._followers, self.order = self._followers | self.ownership.follows, roll_order(self.ownership)

    def forced(self) -> list[str]:
        """Return the pending replacements that a new plan has only if they are given as `-replace`."""
        return [label for label, change in self.pending.items() if change.forced and self._is_untouched(change)]

    def reopen(self, addresses: Collection[str]) -> None:
        """Count the changes that the last whole plan had for these instances as still to be applied."""
        changes = (self.ownership.changes.get(address) for address in addresses)
        self.pending |= {change.address: change for change in changes if change and change.changes}
        self._pending_changed()

    def settle(self, addresses: Collection[str]) -> None:
        """Count these instances as done. A change that their plan lacked had awaited a value that stayed equal."""
        for address in addresses:
            self.pending.pop(address, None)
        self._pending_changed()

    def unapproved(
        self, plan: Plan, planned: Mapping[str, Change], *, batch: Collection[str] | None = None
    ) -> dict[str, str]:
        """Describe what a later plan, whole or of one `batch` of machines, does that was not approved."""
        waiting = self.pending.keys() - batch if batch is not None else set()
        leeway = Leeway(
            # Without a saved plan, a resource that differs in every plan may change again. A machine never may.
            spent=self.spent if self.is_saved else self.spent & self.machines,
            repeatable=self._followers,
            unfinished={address for address, machines in self._followers.items() if machines & waiting},
            launched=self.set_aside() | self.put_back,
            droppable=self.droppable(),
            live_counts=bool(self.services),
        )
        own = {label: change for label, change in planned.items() if not is_aside(change.address)}
        actions = unapproved_actions(plan.actions, self.approved_plan.actions, self.spent)
        return unapproved_changes(own, self.approved, leeway) | {fault: fault for fault in actions}

    def set_aside(self) -> set[str]:
        """Return the addresses whose old objects a launch has set aside."""
        return {address for life in self.journal.ledger.lives.values() for address in life.parts.aside}

    def droppable(self) -> set[str]:
        """Return the memberships of the machines that the approved plan changes."""
        return {
            address
            for address, machines in self._followers.items()
            if address in self.approved and self.holding.is_membership(self.approved[address])
            if any(machine in self.approved and self.approved[machine].changes for machine in machines)
        }

    def machines_in(self, part: Mapping[str, Any] | None, run: Run) -> list[Machine]:
        """Return the machines in a plan's `planned_values` or in its prior state, hosts or not."""
        return find_machines(read_show({"values": part}), self._tables(run))

    def machines_now(self, run: Run) -> list[Machine]:
        return find_machines(self.state, self._tables(run))

    def inventories(self, run: Run) -> list[InventoryRecord]:
        """Return the inventory files that reach this state."""
        files = {path for path, _, _ in self.keys}
        return [record for record in run.records if record.path in files]

    def _tables(self, run: Run) -> dict[str, Table]:
        return {name: table for one in self.inventories(run) for name, table in one.tables.items()}

    def _link(self, changes: Mapping[str, Change]) -> None:
        with_destroy_steps: set[str] = set()
        if self._reads_files and self.pending:
            files = self.configuration()
            found = find_dependencies(files, {one.resource for one in changes.values() if one.depends_on is None})
            changes = {
                label: replace(one, depends_on=found.get(one.resource)) if one.depends_on is None else one
                for label, one in changes.items()
            }
            self.pending = {label: changes.get(label, one) for label, one in self.pending.items()}
            ending = {
                one.resource for one in self.pending.values() if one.ends_object and one.address not in self.machines
            }
            candidates = {name for name, has_any in declared_resources(self.approved_plan.document) if has_any} & ending
            with_destroy_steps = {resource for resource in candidates if has_destroy_provisioner(files, resource)}
        machines = {
            one.address
            for one in changes.values()
            if one.address in self.machines and (one.type != _DECLARED or one.address in self._declared)
        }
        self.ownership = Ownership(changes, machines)
        self.holding = Holding(self.ownership, self._hold, with_destroy_steps)
        self._pending_changed()

    def _pending_changed(self) -> None:
        for name in ("launching", "needs"):
            vars(self).pop(name, None)

    def _is_untouched(self, change: Change) -> bool:
        now = self.resources.get(self.moves.get(change.address, change.address))
        return bool(now and (change.address not in self.machines or (change.identity and change.identity.matches(now))))
