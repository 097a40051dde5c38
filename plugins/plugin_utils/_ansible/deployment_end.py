# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The end of a deployment, which is the end of the run however that comes about: no task is sure to run then."""

from __future__ import annotations

import os
import shlex

from ansible.utils.display import Display

from .._common.errors import HandoffError
from .._deploy import steps
from .._deploy.deployment import Deployment, continued, is_stored, locked
from .._deploy.run import Run
from .._terraform.private import is_in_use_by
from . import compat
from .deployment_run import SEEN, current_run, failed_steps
from .folders import deployment_folder
from .progress import announce


def end_deployment(playbook: compat.RunningPlaybook) -> None:
    """Free the leases, and say how things stand."""
    folder = deployment_folder()
    # While Terraform is still stopping, the lease must last. Its keeper frees it then.
    if not is_stored(folder) or is_in_use_by(os.getpid()):
        return
    with locked(folder), continued(folder) as deployment:
        run = current_run(playbook, None)
        outline = deployment.outline
        is_whole = deployment.is_finished or (deployment.is_applied and not outline.finishes) or not outline.applies
        succeeded = is_whole and not (run.failed or SEEN.stop or failed_steps() or deployment.batch)
        try:
            steps.end(deployment, succeeded=succeeded)
        except HandoffError as error:
            Display().warning(str(error))
        if lines := _last_words(deployment, run, succeeded=succeeded):
            announce("\n".join(lines), "green" if succeeded else "red")


def _last_words(deployment: Deployment, run: Run, *, succeeded: bool) -> list[str]:
    if path := deployment.settings.save_plan if not deployment.acts else None:
        return [f"To apply this plan, deploy with: -e {shlex.quote(f'handoff_plan_file={os.path.relpath(path)}')}"]
    if not deployment.has_begun:
        return []
    counts = {
        kind: sum(len(stack.applied[kind]) for stack in deployment.stacks) for kind in deployment.stacks[0].applied
    }
    if succeeded:
        # An object that this run has set aside itself is part of a replacement.
        left_over = (stack.cleared.difference(stack.applied["replaced"]) for stack in deployment.stacks)
        counts["left over from an earlier run and now destroyed"] = sum(map(len, left_over))
    applied = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
    if succeeded:
        result = "Destroyed" if deployment.settings.destroy else "Deployed"
        return [f"{result}. Resources: {applied or 'none changed'}."]
    files = " ".join(f"-i {shlex.quote(os.path.relpath(record.path))}" for record in run.records)
    # With no count, something may still have changed: a machine that failed its launch is in none.
    so_far = f" Resources so far: {applied}." if applied else ""
    lines = [steps.where_the_roll_stands(deployment, run), f"The deployment is unfinished.{so_far}"]
    return [*filter(None, lines), f"To see where each machine stands: handoff-terraform status {files}"]
