# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `plan` role: plan every stack, and refuse what cannot be carried out before any host is touched."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import nullcontext

from .._common.errors import HandoffError, listing
from .._inventory.groups import CREATED, UPDATED
from .._state.model import State
from .._terraform.project import Project
from .deployment import Deployment
from .ending import undrained
from .foresight import foresee
from .hosts import DESTROYING, REPLACING, UPDATING
from .planning import lacks_inputs, open_state, plan_first
from .resuming import open_approved
from .run import Playbook, RollingPlay, Run, Workplace
from .saved_plan import Notes, check_destination, open_plans, save_plans
from .settings import Settings
from .stack import Stack
from .stacks import choose_stacks
from .summary import save_markdown


def begin(
    settings: Settings, workplace: Workplace, playbook: Playbook, run: Run, *, host: str, check: bool
) -> Deployment:
    """Return the deployment. Nothing is changed, and only the plan is saved, if that is asked for."""
    stacks = choose_stacks(settings, workplace, run)
    acts = (playbook.applies or playbook.rolls) and not check
    _check_settings(settings, stacks, playbook)
    saved = open_plans(settings.plan_file, stacks) if settings.plan_file else {}
    states: dict[Stack, State] = {}
    begun: dict[Stack, set[str]] = {}
    for number, stack in enumerate(stacks):
        if acts:
            stack.progress_file.check_writable()
        states[stack] = open_state(stack, run)
        if settings.plan_file and not saved[stack]:
            stack.is_saved, stack.waits_for = True, "its inputs did not exist when the plan was approved"
            continue
        with stack.opened() as project:
            keeps_workspace = (acts and not settings.destroy) or settings.save_plan
            with nullcontext() if keeps_workspace else project.without_new_workspace():
                if approved := saved.get(stack):
                    begun[stack] = open_approved(stack, project, approved, states[stack], run, rolls=playbook.rolls)
                else:
                    states[stack] = _plan_or_wait(stack, project, states[stack], stacks[:number], run)
        needs_file = settings.save_plan or (acts and stack.shown.changes)
        if needs_file and not (stack.waits_for or stack.is_done):
            stack.shown.file_to_apply()
    if any(record.hosts is None for record in run.records) and any(map(_ends_something, stacks)):
        raise HandoffError("The inventory could not be read (see above), so no destroy-time task could run.")

    deployment = Deployment(stacks, host, playbook.rolls and acts, playbook.applies and acts, playbook.finishes)
    if playbook.rolls:
        foresee(deployment, playbook.rolling_plays, begun, run)
        for play in deployment.roll.plays:
            if settings.serial and list(map(str, play.serial)) != settings.serial:
                run.log.warning(f"The play {play.name!r} has its own `serial`, which counts and not handoff_serial.")
    elif settings.serial and not settings.destroy:
        foresee(deployment, lambda groups: _shipped_roll(settings, groups), begun, run)
    if playbook.applies or playbook.rolls:
        _check_limit(deployment, run)
        _check_tags(deployment, playbook, run)
    if settings.save_plan:
        notes = {
            stack: _notes(stack, states[stack], stacks[:number])
            for number, stack in enumerate(stacks)
            if stack.shown.saved and not stack.waits_for
        }
        save_plans(settings.save_plan, stacks, notes)
    if settings.save_summary:
        save_markdown(deployment, run, settings.save_summary)
    return deployment


def _check_settings(settings: Settings, stacks: list[Stack], playbook: Playbook) -> None:
    if settings.destroy and playbook.applies and not settings.destroy_confirmed:
        raise HandoffError(
            f"This would destroy everything that {listing(str(stack.folder) for stack in stacks)} manages. "
            "If that is meant, add `-e handoff_confirm_destroy=true`."
        )
    if settings.serial and playbook.applies and not playbook.rolls and not settings.destroy:
        raise HandoffError(
            "handoff_serial is set, but no play before the apply has the role handoff.terraform.replace, so all "
            "machines would be replaced at once. Add a play on tf_replacing with that role and `serial`."
        )
    if settings.save_plan:
        check_destination(settings.save_plan, len(stacks))


def _plan_or_wait(stack: Stack, project: Project, state: State, earlier: list[Stack], run: Run) -> State:
    """Plan the stack, unless it needs what the earlier ones have yet to make."""
    unapplied = _unapplied(earlier)
    try:
        state = plan_first(stack, project, state, run)
        if not stack.shown.mocked:
            return state
    except HandoffError as error:
        if not lacks_inputs(error) or not (not state.resources if stack.destroy else unapplied):
            raise
        run.log.vvv(f"{stack.label} cannot be planned yet: {error}")
    if stack.destroy:
        stack.is_done = not state.resources
    elif unapplied:
        stack.waits_for = f"it needs the outputs of {listing(unapplied)}"
        stack.pending = {}
    return state


def _unapplied(stacks: list[Stack]) -> list[str]:
    return [stack.label for stack in stacks if stack.shown.changes or stack.waits_for]


def _ends_something(stack: Stack) -> bool:
    return any(change.ends_object for change in stack.pending.values())


def _shipped_roll(settings: Settings, groups: Mapping[str, list[str]]) -> list[RollingPlay]:
    """Return the rolling play that `deploy` will have, for a playbook that only plans."""
    hosts = groups[REPLACING] + (groups[UPDATING] if settings.roll_updates else [])
    return [RollingPlay("deploy", settings.serial, hosts)]


def _check_limit(deployment: Deployment, run: Run) -> None:
    """Refuse a --limit that would let a host go without its drain. Leaving out hosts that are rolled tries a few."""
    left_out = [host.name for host in deployment.hosts(run.records) if host.is_doomed and host.name in run.excluded]
    if blocking := [name for name in left_out if name not in deployment.roll.covered]:
        raise undrained(blocking, run)


def _check_tags(deployment: Deployment, playbook: Playbook, run: Run) -> None:
    """Refuse --tags that change machines without their drain, or would have `finish` record them as configured."""
    groups = deployment.groups(run.records)
    filled = {group for group in (DESTROYING, REPLACING, UPDATING) if groups[group]}
    makes_machines = any(
        change.makes_object and change.address in stack.machines
        for stack in deployment.stacks
        for change in stack.pending.values()
    )
    if playbook.finishes and (groups[CREATED] or makes_machines):
        filled.add(CREATED)
    if playbook.finishes and (groups[UPDATED] or groups[UPDATING]):
        filled.add(UPDATED)
    for group, task in playbook.untagged_tasks().items():
        if group in filled:
            raise HandoffError(
                f"--tags would change machines, but leaves out the task {task!r} of a play on {group}. Nothing was "
                "changed. Give that play the tags too. To do without a task on purpose, use --skip-tags."
            )


def _notes(stack: Stack, state: State, earlier: list[Stack]) -> Notes:
    return Notes(
        place=stack.place,
        workspace=stack.source.workspace,
        lineage=state.lineage,
        serial=state.serial,
        destroy=stack.destroy,
        targets=stack.targets,
        services=stack.services,
        counts=stack.counts,
        follows_changes=not stack.destroy and bool(_unapplied(earlier)),
    )
