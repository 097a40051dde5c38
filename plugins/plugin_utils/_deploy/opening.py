# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The role `plan`: take the leases, plan every stack, and refuse what cannot be carried out. No host is touched."""

from __future__ import annotations

from contextlib import nullcontext
from itertools import chain

from .._common.errors import HandoffError, listing, suggest
from .._common.log import AtOnce
from .._record.lease import new_lease
from .._state.aside import OLD, home_address
from .._terraform.project import Project
from .actions import Actions
from .approved_plan import open_approved
from .batches import is_needed_while_running
from .blocks import declared_resources, resources_in_files
from .changes import ChangeKind
from .deployment import Deployment
from .holding import matches
from .model import Step
from .ownership import used_words
from .planning import lacks_inputs, open_stack, plan_again, plan_first
from .roster import ADDED
from .run import Outline, Run, Workplace
from .saved_plan import Notes, check_destination, open_plans, save_plans
from .scheduling import Inventory, schedule
from .settings import Settings
from .stack import Stack
from .stacks import choose_stacks
from .summary import save_summary
from .turns import turns_to_approve
from .world import RealWorld

_LABELS = ("name", "tags", "tags_all", "labels", "effective_labels", "terraform_labels", "description")


def new_deployment(settings: Settings, workplace: Workplace, outline: Outline, run: Run, *, check: bool) -> Deployment:
    """Return a deployment that has no plan yet, and has touched nothing."""
    stacks = choose_stacks(settings, workplace, run)
    deployment = Deployment(stacks, settings, outline, acts=outline.changes and not check and not settings.plan_only)
    _check_settings(deployment)
    return deployment


def make_plan(deployment: Deployment, inventory: Inventory, run: Run) -> Run:
    """Plan, and save the plan if that is asked for. Return the run with the inventory as it then is."""
    settings, stacks = deployment.settings, deployment.stacks
    saved = open_plans(settings.plan_file, stacks) if settings.plan_file else {}
    if deployment.acts:
        lease = new_lease(stacks[0].workplace.environment, stacks[0].folder)
        # In one order for all runs, so that no two wait for each other.
        for stack in sorted(stacks, key=lambda stack: (stack.source.place, stack.source.workspace)):
            stack.journal.take_lease(lease, stack.workplace, settings.lease_timeout, AtOnce(run.progress))
    for number, stack in enumerate(stacks):
        open_stack(stack, run)
        if settings.destroy:
            _undo_launches(deployment, stack, run)
        if settings.plan_file and not saved[stack]:
            stack.is_saved, stack.waits_for = True, "its inputs did not exist when the plan was approved"
            continue
        with stack.opened() as project:
            keeps_workspace = (deployment.acts and not settings.destroy) or settings.save_plan
            with nullcontext() if keeps_workspace else project.without_new_workspace():
                if approved := saved.get(stack):
                    open_approved(stack, project, approved, run)
                else:
                    _plan_or_wait(stack, project, stacks[:number], run)
        needs_file = settings.save_plan or (deployment.acts and stack.shown.changes)
        if needs_file and not (stack.waits_for or stack.is_done):
            stack.shown.file_to_apply()

    run = run._replace(records=inventory.read(deployment.roster()))
    if any(record.hosts is None for record in run.records):
        if any(one.ends_object or one.address in stack.machines for stack in stacks for one in stack.pending.values()):
            raise HandoffError("The inventory could not be read (see above), so no play could prepare its machines.")
        deployment.may_be_unread = True
    _check_hold(deployment)
    _check_inputs_outlive_their_users(stacks, run)
    RealWorld(deployment, run).take(Step.PLAN, ())
    run = schedule(deployment, inventory, run)
    world = RealWorld(deployment, run)
    if (deployment.outline.applies or deployment.outline.plays) and not settings.destroy:
        world.take(Step.PLAN, world.keys(stacks))
    for stack in stacks:
        _check_stack(stack, world)
    _save(world)
    return run


def _check_settings(deployment: Deployment) -> None:
    settings, outline = deployment.settings, deployment.outline
    rolling = [play for play in outline.plays if play.rolls]
    if settings.destroy and outline.applies and not (settings.destroy_confirmed or settings.plan_only):
        raise HandoffError(
            f"This would destroy everything that {listing(str(stack.folder) for stack in deployment.stacks)} manages. "
            "If that is meant, add `-e handoff_confirm_destroy=true`."
        )
    if outline.applies and not rolling and not settings.destroy:
        if settings.serial:
            raise HandoffError(
                "handoff_serial is set, but no play before the apply has the role handoff.terraform.replace or launch, "
                "so all machines would be replaced at once. Add a play on tf_replacing with such a role and `serial`."
            )
        if settings.hold:
            raise HandoffError(
                "handoff_hold is set, but no play before the apply has the role handoff.terraform.launch or replace, "
                "so nothing could be held. Add a play on tf_creating:tf_replacing with such a role."
            )
    if settings.save_plan:
        check_destination(settings.save_plan, len(deployment.stacks))


def _undo_launches(deployment: Deployment, stack: Stack, run: Run) -> None:
    """An old machine that is set aside is no host, so a destroy would take it with no drain."""
    settings = deployment.settings
    if not (aside := [home_address(one.address) for one in stack.state.aside if one.name.endswith(OLD)]):
        return
    if deployment.acts and deployment.outline.applies and not (settings.plan_file or stack.targets):
        Actions(deployment, run).undo_launches(stack)
    elif deployment.acts or settings.save_plan:
        raise HandoffError(
            f"An earlier run has left the launch of {listing(aside)} unfinished. Nothing was changed. Deploy first, "
            "or destroy with no saved plan and no handoff_targets."
        )


def _plan_or_wait(stack: Stack, project: Project, earlier: list[Stack], run: Run) -> None:
    """Plan the stack, unless it needs what the earlier ones have yet to make."""
    unapplied, is_empty = _unapplied(earlier), not stack.state.resources
    may_wait = is_empty if stack.destroy else bool(unapplied)
    try:
        plan_first(stack, project, run)
        if not stack.shown.mocked:
            return
    except HandoffError as error:
        if not (lacks_inputs(error, earlier) and may_wait):
            raise
        run.log.vvv(f"{stack.label} cannot be planned yet: {error}")
    if stack.destroy:
        stack.is_done = is_empty
    elif unapplied:
        stack.waits_for = f"it needs the outputs of {listing(unapplied)}"
        stack.settle(list(stack.pending))


def _unapplied(stacks: list[Stack]) -> list[str]:
    return [stack.label for stack in stacks if stack.shown.changes or stack.waits_for]


def _check_hold(deployment: Deployment) -> None:
    """Refuse a pattern that means nothing, since what it was to hold would get traffic at once."""
    documents = [stack.approved_plan.document for stack in deployment.stacks]
    is_unread = any(stack.waits_for for stack in deployment.stacks)
    if not deployment.settings.hold or deployment.settings.destroy or is_unread or not any(documents):
        return
    known = {entry["address"] for document in documents for entry in document.get("resource_changes", ())}
    known |= {resource.address for stack in deployment.stacks for resource in stack.state.resources}
    known |= {address for document in documents for address, _ in declared_resources(document)}
    unchanged = [stack for stack in deployment.stacks if not stack.approved_plan.document]
    machines = {address for stack in deployment.stacks for address in stack.ownership.machines}
    for pattern in deployment.settings.hold:
        if (own := [one for one in machines if matches(pattern, one)]) and not pattern.startswith("!"):
            raise HandoffError(
                f"handoff_hold has {pattern!r}, which matches the machine {min(own)}. Name only what sends it requests."
            )
        in_files = (address for stack in unchanged for address in resources_in_files(stack.configuration()))
        if not any(matches(pattern, address) for address in chain(known, in_files)):
            raise HandoffError(f"handoff_hold has {pattern!r}, which matches nothing. {suggest(pattern, known)}")


def _check_inputs_outlive_their_users(stacks: list[Stack], run: Run) -> None:
    """Refuse to end something of one stack that the machines of a later one are in. Their plan cannot show that."""
    for number, stack in enumerate(stacks):
        ending = {
            change.before["id"]: change
            for change in stack.pending.values()
            if change.ends_object and change.before.get("id") and is_needed_while_running(change)
            if change.address not in stack.machines and not stack.destroy
        }
        for later in stacks[number + 1 :] if ending else ():
            for machine in (one.resource for one in later.machines_now(run)):
                # The id of a bucket or a role is its name, which a tag may share by chance.
                links = {name: value for name, value in machine.attributes.items() if name not in _LABELS}
                for used in ending.keys() & used_words(links):
                    verb = "destroyed" if ending[used].kind is ChangeKind.DESTROY else "replaced"
                    raise HandoffError(
                        f"{ending[used].address} of {stack.label} would be {verb} while {machine.address} of "
                        f"{later.label} still depends on it. Nothing was changed. Add the new one under another name, "
                        "roll the machines onto it, and then remove the old one. If they can do without it, deploy "
                        f"with handoff_sources={stack.label} first."
                    )


def _check_stack(stack: Stack, world: RealWorld) -> None:
    deployment, run = world.deployment, world.run
    is_rolled = any(label == stack.label for label, _ in deployment.schedule.rolled)
    if is_rolled and stack.is_saved and stack.shown is stack.approved_plan and not stack.inputs_changed:
        # A batch is planned from this clone's files, so those are checked before the first one.
        with stack.opened() as project:
            plan_again(stack, project, run)
    if any((one.changes or stack.journal.is_hidden) and one.key[0] == stack.label for one in world.observe()):
        stack.journal.check_place()
        if stack.journal.no_place:
            run.log.warning(f"This plan cannot be deployed yet. {stack.journal.no_place}")


def _save(world: RealWorld) -> None:
    deployment = world.deployment
    settings, stacks = deployment.settings, deployment.stacks
    for play in deployment.schedule.plays:
        if (
            play.rolls
            and settings.serial
            and ADDED not in play.groups
            and list(map(str, play.serial)) != settings.serial
        ):
            world.run.log.warning(f"The play {play.name!r} has its own `serial`, which counts and not handoff_serial.")
    if settings.save_plan:
        notes = {
            stack: Notes(
                place=stack.source.place,
                workspace=stack.source.workspace,
                lineage=stack.state.lineage,
                serial=stack.state.serial,
                destroy=stack.destroy,
                targets=stack.targets,
                services=stack.services,
                counts=stack.counts,
                follows_changes=not stack.destroy and bool(_unapplied(stacks[:number])),
                turns=turns_to_approve(world, stack) if deployment.batches_bind else {},
            )
            for number, stack in enumerate(stacks)
            if stack.shown.saved and not stack.waits_for
        }
        save_plans(settings.save_plan, stacks, notes)
    if settings.save_summary:
        save_summary(world, settings.save_summary)
