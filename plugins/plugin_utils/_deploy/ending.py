# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The roles `apply` and `finish`."""

from __future__ import annotations

from collections.abc import Collection

from .._common.errors import HandoffError, listing
from .._inventory.groups import CREATED
from .deployment import Deployment
from .planning import UnapprovedError
from .run import Run
from .whole_apply import apply_stack


def apply_rest(deployment: Deployment, run: Run) -> None:
    """Apply what the batches have left, stack by stack."""
    if not deployment.applies:
        raise HandoffError(
            "The plan did not foresee this role, so nothing was applied. Put handoff.terraform.apply in the same "
            "playbook as the role plan: under `roles`, or with import_role or include_role in the play itself."
        )
    hosts = deployment.hosts(run.records)
    absent = {*run.failed, *run.excluded}
    unready = [
        host.name
        for host in hosts
        if host.name in absent and (host.is_doomed or (host.changes and host.name in deployment.roll.covered))
        if not host.tainted
    ]
    if unready:
        raise undrained(unready, run)
    passed_over = deployment.roll.covered - deployment.roll.handled - absent
    if skipped := [host.name for host in hosts if host.name in passed_over and host.changes]:
        raise HandoffError(
            f"The role handoff.terraform.replace was skipped for {listing(skipped)}, and the apply would change them "
            "all at once, so it did not run. Let their play reach that role, or leave them out of its `hosts`."
        )
    # Ansible looks up the hosts that have failed at the start of every play, and so needs their names.
    deployment.names = {host.slot: host.name for host in hosts if host.name in run.failed}
    for number, stack in enumerate(deployment.stacks):
        if stack.is_done:
            continue
        try:
            apply_stack(deployment, stack, run)
        except UnapprovedError as error:
            later = [other.label for other in deployment.stacks[number + 1 :]]
            deployment.left_out = f"{error} Also left: {listing(later)}." if later else str(error)
            # The machines that earlier stacks have made should be configured before the run fails.
            if not (number and deployment.finishes):
                raise HandoffError(deployment.left_out) from None
            run.log.warning(deployment.left_out)
            break
    deployment.is_applied = True


def created_hosts(deployment: Deployment, run: Run) -> list[str]:
    """Return the hosts that the deployment has made, once the inventory has been read again."""
    if any(record.hosts is None for record in run.records) and not all(stack.destroy for stack in deployment.stacks):
        raise HandoffError("The apply is done, but the inventory could not be read after it. See the warning above.")
    return list(dict.fromkeys([*deployment.groups(run.records)[CREATED], *deployment.roll.configured]))


def finish(deployment: Deployment, run: Run) -> None:
    """Record which machines are done. Fail if any new one is not, so that no pipeline goes green without it."""
    if not deployment.is_applied:
        raise HandoffError("Nothing is finished, since the role handoff.terraform.apply failed or has not run.")
    hosts = deployment.hosts(run.records)
    unfinished = [host for host in hosts if host.name in run.failed or host.name in run.excluded]
    new = [host.name for host in unfinished if host.is_in(host.stack.progress.addresses) or host.is_on_trial]
    for stack in deployment.stacks:
        if stack.is_done:
            stack.progress.finish({address for host in unfinished if host.stack is stack for address in host.addresses})
            stack.save_progress()
    deployment.roll.reported = True
    problems = [deployment.left_out] if deployment.left_out else []
    if new:
        problems.append(
            f"These new machines are not configured, since they failed or --limit left them out: {listing(new)}. "
            "The next run has them in tf_created again."
        )
    if problems:
        raise HandoffError(" ".join(problems))


def undrained(names: Collection[str], run: Run) -> HandoffError:
    """Return the error for hosts that would go without their destroy-time tasks."""
    if all(name in run.excluded for name in names):
        fix = "Add them to --limit."
    else:
        fix = "Mend that and run again. In the shipped playbooks, `-e handoff_destroy_tasks=` skips those tasks."
    return HandoffError(
        f"Nothing was applied, since the destroy-time tasks failed or did not run on {listing(names)}. {fix}"
    )
