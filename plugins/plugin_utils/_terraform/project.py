# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What can be done with a Terraform project: plan, apply, and read its outputs and its state."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, listing
from .commands import CommandError, CommandOptions, Commands
from .coverage import leaves_resources_out
from .documents import documents, find_document, find_outputs
from .drift import real_drift
from .events import Events
from .known_changes import KnownChanges
from .plan import Plan
from .plan_file import read_plan_state, read_text_variables
from .private import PrivateFolder
from .program import Program
from .remote import unreadable_plan
from .secrets import marked_secrets
from .terragrunt import MissingInputsError
from .variables import declared_with, planned_variables

__all__ = ["ApplyError", "MissingInputsError", "Project"]

_CANNOT_SAVE_PLANS = r"Saving a generated plan is currently not supported|Saved plans not allowed"
_NO_REMOTE_OUTPUTS = "could not read state version outputs"


class ApplyError(HandoffError):
    """An apply failed. `done` holds the addresses that it had changed by then, by kind of change."""

    def __init__(self, reason: str, done: dict[str, list[str]], *, started: bool) -> None:
        summary = "; ".join(f"{kind} {listing(addresses)}" for kind, addresses in done.items() if addresses)
        super().__init__(f"{reason}\nDone before that: {summary or 'nothing'}.")
        self.done = done
        self.started = started
        """Whether any change had begun, finished or not."""

    def result(self) -> dict[str, Any]:
        """Return the result of the failed task."""
        return {"failed": True, "changed": self.started, "msg": str(self), **self.done}


class Project:
    """One Terraform folder or Terragrunt unit in one workspace. Each method runs `init` if it must."""

    def __init__(self, program: Program, settings: CommandOptions, private: PrivateFolder) -> None:
        self.folder = program.folder
        self._private = private
        self._program = program
        self._settings = settings
        self._plan = partial(Plan, option_prefix=settings.option_prefix)
        self._commands = Commands(program, settings, private)

    @property
    def working_folder(self) -> Path:
        """Where the `.tf` files are, which for a Terragrunt unit is its cache."""
        return self._program.working_folder

    def private_file(self, name: str) -> Path:
        """Return a path for secrets, such as a plan. It is off the disk if it can be, and goes with the project."""
        return self._private.file(name)

    def adopt_variables(self, values: Mapping[str, Any]) -> None:
        """Use a plan's variables where `init`, `move` or a reading needs them, as for a module's source.

        `plan`, `show` and `apply` do this themselves.
        """
        self._commands.adopt_variables(values)

    def dependencies(self) -> list[Path]:
        """Return the folders that a Terragrunt unit names in `dependency` and `dependencies`, resolved."""
        return self._program.dependencies()

    @contextmanager
    def without_new_workspace(self) -> Iterator[None]:
        """Planning in a workspace that does not exist creates it. Take it away again, still empty."""
        new = self._missing_workspace()
        try:
            yield
        finally:
            if new:
                variables = self._commands.early_variables("workspace")
                self._program.in_workspace("default").run("workspace", "delete", *variables, new)

    def plan(
        self,
        path: Path,
        events: Events,
        *,
        destroy: bool = False,
        targets: Sequence[str] | None = None,
        replace: Sequence[str] | None = None,
        refresh: bool = True,
        refresh_only: bool = False,
        variables: Mapping[str, Any] | None = None,
        known: KnownChanges | None = None,
    ) -> Plan:
        """Make a plan and save it at `path`. `targets` and `replace` take the place of the project's own options.

        `variables` win over the project's own, name by name. A plan that has only `known` changes is not shown.
        Raises `MissingInputsError` for a Terragrunt unit whose dependencies have neither outputs nor mocks.
        """
        targets = self._settings.targets if targets is None else targets
        replace = self._settings.replace if replace is None else replace
        overrides = variables or {}
        if refresh_only:
            arguments = ["-refresh-only"]
        elif destroy:
            arguments = ["-destroy"]
        else:
            arguments = [f"-replace={address}" for address in replace]
        arguments += [f"-target={address}" for address in targets]
        if not refresh:
            arguments.append("-refresh=false")
        try:
            has_changes = self._commands.plan([f"-out={path}", *arguments], events, overrides)
        except CommandError as error:
            if not re.search(_CANNOT_SAVE_PLANS, error.reason):
                raise
            return self._plan_without_saving(arguments, events, overrides)
        # A unit often allows its mocks for `plan` alone, so that `show` would fail.
        if mocked := self._program.mocked_dependencies():
            return self._plan(events.planned_changes() if has_changes else {}, mocked=mocked, targets=targets)
        # Showing a plan starts every provider again, which can take as long as making it.
        recognised = has_changes and known and known.recognise(path, events.planned_changes())
        document = recognised or (self._plan_document(path) if has_changes else {})
        return self._plan(document, path, real_drift(path, events.drifted), overrides=overrides, targets=targets)

    def show(self, path: Path, *, own_variables: bool = False) -> Plan:
        """Open a saved plan, which another clone may have made.

        Its apply is refused if the project's variables differ from the plan's, unless `own_variables` lets those win.
        """
        path = path.absolute()
        self.adopt_variables(read_text_variables(path))
        plan = self._plan(self._plan_document(path), path)
        if plan.document.get("errored"):
            raise HandoffError(
                f"The plan {path} cannot be applied, because planning ended with an error. Nothing was changed. "
                "Mend that error, and plan again."
            )
        if plan.is_encrypted:
            plan.is_targeted = leaves_resources_out(plan.document, self._program.working_folder)
        if own_variables:
            plan.overrides = self.variables_of(plan)
        return plan

    def check_can_apply(self, plan: Plan) -> None:
        """Refuse a plan whose ephemeral variables are not those that are given now. Terraform waits until the apply."""
        needed = set(plan.apply_time_variables)
        unset = declared_with("ephemeral", plan.declared_variables, self._program.read_files()) - needed
        if not plan.is_local or not (needed or unset):
            return
        given = self._commands.given_variables(plan.overrides)
        if missing := sorted(needed - given):
            raise HandoffError(
                f"The plan {plan.path} needs a value for {listing(f'var.{name}' for name in missing)} again, because "
                "a plan does not store ephemeral variables. Nothing was changed. Give it in "
                f"{self._settings.option_prefix}variables, or as TF_VAR_{missing[0]}."
            )
        if (surplus := sorted(unset & given)) and not self._program.version.tofu:
            raise HandoffError(
                f"The plan {plan.path} was made without the ephemeral {listing(f'var.{name}' for name in surplus)}, "
                "so Terraform refuses a value now. Nothing was changed. Leave it out, or plan again with it."
            )

    def variables_of(self, plan: Plan) -> dict[str, Any]:
        """Return the variables that a plan was made with, fit for another plan. They may be secrets."""
        return planned_variables(plan.document, self._program.read_files())

    def apply(self, plan: Plan, events: Events) -> None:
        """Apply exactly this plan. A failure of Terraform's raises an `ApplyError`."""
        if not (plan.changes or plan.is_local or plan.mocked):
            return  # HCP Terraform has finished such a run already, and would refuse it.
        path = plan.file_to_apply()
        self._commands.secrets |= marked_secrets(plan.document)
        try:
            self._commands.apply(path, events, plan.overrides)
        except CommandError as error:
            raise ApplyError(str(error), plan.addresses(events.completed), started=events.started) from None

    def move(self, old: str, new: str) -> None:
        """Give an object of the state another address, under the state's lock. No copy of the state is left."""
        self._commands.move(old, new)

    def outputs(self, plan: Plan | None = None) -> dict[str, dict[str, Any]]:
        """Return the outputs in state, secrets included. Giving a new plan that is not yet applied saves a process."""
        if plan and plan.path and (state := read_plan_state(plan.path, refreshed=False)):
            return dict(state["outputs"])
        try:
            return find_outputs(self._commands.output("output", "-json"))
        except MissingInputsError:
            if plan and plan.mocked:
                return {}
            raise
        except CommandError as error:
            # HCP Terraform says the same of a workspace that has no state yet as of one that we may not read.
            if _NO_REMOTE_OUTPUTS in error.reason and self.pull_state() is None:
                return {}
            raise

    def outputs_after_apply(self, events: Events, *, include_sensitive: bool) -> dict[str, dict[str, Any]]:
        """Return the outputs that an apply has just reported. Its events may lack them, or their secrets."""
        return self.outputs() if include_sensitive or events.outputs is None else events.outputs

    def pull_state(self) -> bytes | None:
        """Return the state as Terraform itself reads it, or None if there is none. No workspace is created."""
        if self._missing_workspace():
            return None
        # Where nothing is stored, some versions print nothing and others an empty state with no lineage.
        states = [found for found in documents(self._commands.output("state", "pull")) if found.get("lineage")]
        return json.dumps(states[0]).encode() if states else None

    def _plan_document(self, path: Path) -> dict[str, Any]:
        return find_document(self._commands.output("show", "-json", operands=[str(path)]), "format_version")

    def _plan_without_saving(self, arguments: list[str], events: Events, overrides: Mapping[str, Any]) -> Plan:
        if not self._commands.plan(arguments, events, overrides):
            return Plan({}, drifted=events.drifted)
        plan = self._plan(events.planned_changes(), drifted=events.drifted)
        if not plan.changes:
            raise unreadable_plan()
        return plan

    def _missing_workspace(self) -> str | None:
        """Return the name of the workspace that was asked for, if it does not exist yet."""
        name = self._program.env.get("TF_WORKSPACE") or "default"
        if name == "default" or name in self._commands.output("workspace", "list").decode().split():
            return None
        return name
