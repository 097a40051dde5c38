# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plan, then apply exactly that plan."""

from __future__ import annotations

import tempfile
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, ClassVar

from ansible.utils.display import Display

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.folders import base_folder
from ..plugin_utils._common.errors import HandoffError, listing
from ..plugin_utils._terraform.events import Events
from ..plugin_utils._terraform.options import ARGUMENTS, open_project
from ..plugin_utils._terraform.plan import Plan
from ..plugin_utils._terraform.project import Project


class ActionModule(Action):
    ARGUMENTS: ClassVar[Mapping[str, Mapping[str, Any]]] = ARGUMENTS
    _requires_connection = False

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        return self.converge(arguments, variables, plan_only=self._task.check_mode or arguments["state"] == "planned")

    def converge(self, arguments: dict[str, Any], variables: dict[str, Any], *, plan_only: bool) -> dict[str, Any]:
        with tempfile.TemporaryDirectory(prefix="handoff-apply-") as private:
            project = open_project(arguments, base_folder(variables), self.task_environment(), Path(private))
            saved = arguments["plan_file"] and project.folder / Path(arguments["plan_file"]).expanduser()
            if saved and not plan_only and not saved.is_file():
                raise HandoffError(f"plan_file {saved} does not exist. Write it first, with `state: planned`.")
            project.prepare()
            leaves_nothing = not saved and (plan_only or arguments["state"] == "absent")
            with project.without_new_workspace() if leaves_nothing else nullcontext():
                return self._plan_and_apply(project, arguments, Path(private, "plan"), saved, plan_only=plan_only)

    def _plan_and_apply(
        self, project: Project, arguments: dict[str, Any], path: Path, saved: Path | None, *, plan_only: bool
    ) -> dict[str, Any]:
        events = Events(self._progress, self._warn)
        if saved and not plan_only:
            path, plan = saved, project.show(saved)
        else:
            plan = project.plan(path, events, destroy=arguments["state"] == "absent")
        result: dict[str, Any] = {"changed": plan.changes, "moved": plan.moved, "drifted": events.drifted}
        result |= plan.addresses()
        if arguments["check_destroy"] and (doomed := result["destroyed"] + result["replaced"]):
            raise HandoffError(
                f"check_destroy is on, and the plan destroys or replaces {listing(doomed)}. Nothing was applied. "
                "If that is meant, turn check_destroy off for this run."
            )
        if self._task.diff:
            result["diff"] = plan.diff()
        if saved and plan_only:
            _save(path, saved)
        # A plan with no change is still applied after drift, or the state would keep, say, an outdated address.
        if not plan_only and (plan.changes or events.drifted or saved):
            try:
                project.apply(path, events)
            except HandoffError as error:
                return _partly_applied(plan, events, error)
        outputs = project.outputs(None if plan.changes else path)
        return result | {"outputs": _shown(outputs, include_sensitive=arguments["include_sensitive"])}

    def _progress(self, line: str) -> None:
        # Standard output belongs to the callback, which may be printing JSON.
        if not self._task.no_log:
            Display().display(line, stderr=True)

    def _warn(self, message: str) -> None:
        if not self._task.no_log:
            Display().warning(message)


def _save(plan: Path, destination: Path) -> None:
    """A plan holds secrets in clear, and the program would let everyone read it."""
    try:
        destination.touch(0o600)
        destination.chmod(0o600)
        destination.write_bytes(plan.read_bytes())
    except OSError as error:
        raise HandoffError(f"Cannot write plan_file {destination}: {error.strerror}.") from error


def _partly_applied(plan: Plan, events: Events, error: HandoffError) -> dict[str, Any]:
    done = plan.addresses(events.completed)
    summary = "; ".join(f"{kind} {listing(addresses)}" for kind, addresses in done.items() if addresses)
    message = f"{error}\nDone before that: {summary or 'nothing'}."
    return {"failed": True, "changed": events.started, "msg": message, **done}


def _shown(outputs: dict[str, dict[str, Any]], *, include_sensitive: bool) -> dict[str, dict[str, Any]]:
    shown = {name: {"sensitive": False, **output} for name, output in outputs.items()}
    for output in shown.values():
        if output["sensitive"] and not include_sensitive:
            del output["value"]
    return shown
