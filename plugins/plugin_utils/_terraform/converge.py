# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The work of the apply module: make a plan, apply exactly that plan, and describe the result."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, listing
from .events import Events
from .plan import Plan
from .project import ApplyError, Project


def converge(
    project: Project,
    options: Mapping[str, Any],
    events: Events,
    *,
    plan_only: bool,
    diff: bool,
    check: Callable[[Plan], None] = lambda plan: None,
) -> dict[str, Any]:
    """Return the apply module's result for its checked `options`. `check` may refuse the plan."""
    plan_file = options["plan_file"] and project.folder / Path(options["plan_file"]).expanduser()
    applies_file = plan_file and not plan_only
    if applies_file and not plan_file.is_file():
        raise HandoffError(f"plan_file {plan_file} does not exist. Write it first, with `state: planned`.")
    destroy = options["state"] == "absent"
    leaves_nothing = not plan_file and (plan_only or destroy)
    with project.without_new_workspace() if leaves_nothing else nullcontext():
        if applies_file:
            plan = project.show(plan_file)
            project.check_can_apply(plan)
        else:
            plan = project.plan(project.private_file("plan"), events, destroy=destroy)
        check(plan)
        if options["check_destroy"]:
            plan.refuse_to_destroy()
        for part in plan.unknown_parts:
            events.warn(part)
        if plan.mocked:
            events.warn(f"The plan was made on the mock_outputs of {listing(map(str, plan.mocked))}.")
        if plan_file and plan_only:
            plan.save(plan_file)
        if not plan_only and (plan.needs_apply or applies_file):
            try:
                project.apply(plan, events)
            except ApplyError as error:
                return error.result()
            outputs = project.outputs_after_apply(events, include_sensitive=options["include_sensitive"])
        else:
            outputs = project.outputs(plan)
    return plan.result(diff=diff) | {"outputs": shown_outputs(outputs, include_sensitive=options["include_sensitive"])}


def shown_outputs(outputs: Mapping[str, Mapping[str, Any]], *, include_sensitive: bool) -> dict[str, dict[str, Any]]:
    """Return the outputs as a task may show them: a sensitive one has no `value` unless that is asked for."""
    shown = {name: {"sensitive": False, **output} for name, output in outputs.items()}
    for output in shown.values():
        if output["sensitive"] and not include_sensitive:
            output.pop("value", None)
    return shown
