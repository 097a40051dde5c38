# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The steps of a deployment after its plan. Each turns hosts into machines, and leaves the deciding to the model."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from .._common.errors import HandoffError, listing
from .._state.identity import Identity
from . import ledger
from .actions import Actions
from .changes import ChangeKind
from .deployment import BatchPlans, Deployment
from .life import Way
from .model import Refusal, Step
from .planning import UnapprovedError, follow_counts, open_stack
from .refusals import STOPPED, standing
from .run import Run
from .stack import Stack
from .stages import StagedActions, staged_instances
from .world import RealWorld


def look(deployment: Deployment, run: Run) -> RealWorld:
    """Return the world as it is at the start of a step."""
    if not deployment.acts:
        raise UnforeseenError(
            "The plan did not foresee this role, so nothing was changed. Put the roles of handoff.terraform in the "
            "playbook of the role plan: under `roles`, or in an import or include whose name is no template."
        )
    for stack in deployment.stacks:
        stack.look(run)
    return RealWorld(deployment, run)


def begin(world: RealWorld) -> None:
    """Record that the deployment has begun, and clear away what earlier ones have left. This happens once."""
    deployment = world.deployment
    if deployment.has_begun:
        return
    deployment.has_begun = True
    for stack in deployment.stacks:
        stack.wait_for_lock()
        _record_beginning(stack)
    # Terraform's own destroy takes along whatever is set aside.
    chosen = [] if deployment.settings.destroy else world.keys(deployment.stacks)
    waking = [
        one for one in world.observe() if one.is_missing or one.has_old or one.has_failed or one.life.is_beside_old
    ]
    _get_ready(world, {one.key[0] for one in waking if not deployment.settings.destroy})
    world.take(Step.BEGIN, chosen)
    # What an earlier stack changes may spare a machine of a later one its drain.
    hosts = [host for host in world.hosts.values() if host.is_doomed or host.fate is ChangeKind.UPDATE]
    if deployment.schedule.rolled or any(deployment.schedule.counted.values()):
        _get_ready(world, {host.stack.label for host in hosts}, for_batch=False)


def drain(world: RealWorld, names: Collection[str]) -> None:
    """Record that a play on our groups is about to prepare these hosts."""
    with _explained(world):
        world.take(Step.DRAIN, world.keys_of(names))


def open_batch(world: RealWorld, names: Sequence[str], *, tolerant: bool) -> None:
    """Begin a batch, before its drain."""
    deployment = world.deployment
    if deployment.schedule.has_stages:
        _end_stage(world)
        # A stage also changes the machines that have no steps.
        world.take(Step.REVIEW, [one.key for one in world.observe() if not one.is_rolled])
    rolling = [name for name in names if name in world.hosts and world.hosts[name].can_roll]
    with _explained(world):
        _get_ready(world, {label for label, _ in world.keys_of(rolling)})
        if going := world.keys_of(set(names).difference(rolling)):
            world.take(Step.DRAIN, going)
        world.take(Step.OPEN, world.keys_of(rolling), tolerant=tolerant)
    deployment.batch = {name: world.keys_of([name]) if name in rolling else [] for name in names}


def take_role(world: RealWorld, step: Step, names: Collection[str]) -> dict[str, list[str]]:
    """Take a step for the hosts of the batch that have come to its role. Return their names by what it does to them."""
    deployment = world.deployment
    if not deployment.batch:
        raise UnforeseenError(
            "The plan did not foresee this role, so nothing was replaced. Put it in a play of its own between the "
            "roles plan and apply: under `roles`, or in an import or include whose name is no template."
        )
    keys = {key for name in names for key in deployment.batch.get(name, ())} - deployment.failed
    machines = [one for one in world.observe() if one.key in keys and one.changes and not one.has_old]
    world.take(step, keys)
    if step is Step.LEAVE:
        deployment.as_old = {one.key for one in world.observe() if one.key in keys and one.has_old}
    elif step is Step.RETIRE:
        deployment.as_old = set()
    ways = {"created": [Way.CREATE], "replaced": [Way.REPLACE, Way.LAUNCH], "updated": [Way.UPDATE]}
    by_way = {word: {one.key for one in machines if one.way in own} for word, own in ways.items()}
    return {
        word: [name for name in names if own.intersection(deployment.batch.get(name, ()))]
        for word, own in by_way.items()
    }


def plan_ahead(deployment: Deployment, run: Run) -> BatchPlans:
    """Plan the retirement of the batch's old machines, on a copy of the deployment. Nothing is written or locked.

    No other plan is made early, since each of the others is also the last look at a machine before it is changed.
    """
    batch = {key for keys in deployment.batch.values() for key in keys} - deployment.failed
    for stack in deployment.stacks:
        stack.options["lock"] = False
        stack.read_state(run)
    retiring = [one for one in RealWorld(deployment, run).observe() if one.key in batch and one.has_old]
    for stack in deployment.stacks:
        own = [one for one in retiring if one.key[0] == stack.label]
        if not any(one.is_held for one in own):  # Otherwise `switch` will write the state first.
            Actions(deployment, run).plan_retirement(stack, [one.key[1] for one in own])
    return deployment.batch_plans


def close_batch(
    world: RealWorld,
    failed: Collection[str],
    *,
    percentage: float | None,
    configured: Collection[str],
    dead: Collection[str] = (),
) -> None:
    """Judge the batch that has ended, and refuse to go on after more failures than the play allows.

    `configured` hosts need no further play to be done. `dead` ones need no drain and cannot be reached. They are
    changed now, so that the play can take them again.
    """
    deployment = world.deployment
    batch, deployment.as_old = deployment.batch, set()
    deployment.failed |= {key for name in failed for key in batch[name]}
    sick = [name for name, keys in batch.items() if name in failed or deployment.failed.intersection(keys)]
    tolerant = bool(sick) and 100 * len(sick) <= (percentage or 0) * len(batch)
    keys = [key for name, own in batch.items() if name not in dead for key in own]
    try:
        with _explained(world):
            world.take(
                Step.CLOSE, keys, tolerant=tolerant, configured=[key for name in configured for key in batch[name]]
            )
            if sick and not tolerant:
                raise Refusal(STOPPED)
            if dead:
                take_role(world, Step.CHANGE, dead)
    finally:
        deployment.batch, deployment.batch_plans = {}, {}


def apply_rest(world: RealWorld) -> None:
    """Apply what the batches have left, stack by stack."""
    deployment, run = world.deployment, world.run
    if not deployment.outline.applies:
        raise HandoffError(
            "The plan did not foresee this role, so nothing was applied. Put handoff.terraform.apply in the playbook "
            "of the role plan: under `roles`, or in an import or include whose name is no template."
        )
    begin(world)
    if deployment.schedule.has_stages:
        _end_last_stage(world)
    if not deployment.settings.destroy or any(one.changes for one in world.observe()):
        world.take(Step.REVIEW, world.keys(deployment.stacks))
    # Ansible looks up the hosts that have failed at the start of every play, and so needs their names.
    deployment.names = {host.slot: name for name, host in world.hosts.items() if name in run.failed}
    for number, stack in enumerate(deployment.stacks):
        try:
            _apply_stack(world, stack)
        except UnapprovedError as error:
            later = [other.label for other in deployment.stacks[number + 1 :]]
            deployment.left_out = f"{error} Also left: {listing(later)}." if later else str(error)
            # The machines that earlier stacks have made should be configured before the run fails.
            if not (number and deployment.outline.finishes):
                raise HandoffError(deployment.left_out) from None
            run.log.warning(deployment.left_out)
            break
    deployment.is_applied = True


def finish(world: RealWorld) -> None:
    """Record which machines are done. Fail if any is not, so that no pipeline goes green without it."""
    deployment = world.deployment
    if not deployment.is_applied:
        raise HandoffError("Nothing is finished, since the role handoff.terraform.apply failed or has not run.")
    deployment.is_reported = True
    problems = [deployment.left_out] if deployment.left_out else []
    try:
        world.take(Step.FINISH, world.keys([stack for stack in deployment.stacks if stack.is_done]))
    except Refusal as refusal:
        problems.append(str(refusal))
    if problems:
        raise HandoffError(" ".join(problems))
    deployment.is_finished = True


def where_the_roll_stands(deployment: Deployment, run: Run) -> str:
    """Return what to say of a roll that no message has spoken of, as after Ctrl-C."""
    if deployment.is_reported or deployment.is_applied or not deployment.batches_opened:
        return ""
    with suppress(HandoffError):
        for stack in deployment.stacks:
            open_stack(stack, run)
        return f"{STOPPED} {standing(RealWorld(deployment, run).observe())}"
    return STOPPED


def end(deployment: Deployment, *, succeeded: bool) -> None:
    """Write the result to each stack's history, and free the leases."""
    for stack in deployment.stacks:
        is_whole = stack.is_done and (deployment.is_finished or not deployment.outline.finishes)
        stack.journal.close("succeeded" if succeeded else "failed", [ledger.ended()] if is_whole else [])


class UnforeseenError(HandoffError):
    """A role has run where the plan could not see it, so its play has had no batches of ours."""


@contextmanager
def _explained(world: RealWorld) -> Iterator[None]:
    """Add to an error where the roll stands."""
    try:
        yield
    except HandoffError as error:
        world.deployment.is_reported = True
        message = str(error) if str(error).startswith(STOPPED) else f"{STOPPED} {error}"
        raise HandoffError(f"{message} {standing(world.observe())}") from None


def _end_stage(world: RealWorld) -> None:
    """Judge the stage whose steps have run. A machine whose predecessor still lives stays in its batch to the end."""
    deployment, batch = world.deployment, world.deployment.batch
    failed = [name for name in batch if name in world.run.failed]
    passed = {key for name, keys in batch.items() if name not in failed for key in keys}
    beside_old = {one.key for one in world.observe() if one.key in passed and one.has_old}
    with _explained(world):
        world.take(Step.SWITCH, beside_old)
    deployment.batch = {name: keys for name, keys in batch.items() if beside_old.isdisjoint(keys)}
    close_batch(world, failed, percentage=None, configured=())
    for stack in deployment.stacks:
        made = {address for addresses in stack.applied.values() for address in addresses}
        if resumed := [address for label, address in passed if label == stack.label and address not in made]:
            with _explained(world):
                StagedActions(deployment, world.run).follow_steps(stack, resumed)


def _end_last_stage(world: RealWorld) -> None:
    _end_stage(world)
    machines = world.observe()
    beside_old = {one.key for one in machines if one.has_old and not (one.failed or one.excluded)}
    world.take(Step.REVIEW, [one.key for one in machines if one.key not in beside_old])
    with _explained(world):
        world.take(Step.RETIRE, beside_old)
        world.take(Step.CLOSE, beside_old)


def _record_beginning(stack: Stack) -> None:
    requested = {
        address: Identity.of(now.attributes, (), now.tainted) if (now := stack.resources.get(address)) else None
        for address in ([] if stack.is_saved else stack.options["replace"] or [])
    }
    record = stack.journal.ledger
    is_repeated = stack.is_saved and record.has_ended and record.plan == stack.digest and not stack.pending
    events = [] if is_repeated else [ledger.began(stack.digest, requested)]
    # While anything is set aside, an old object may yet come back.
    gone = () if stack.state.aside else record.forced.keys() - set(record.to_replace([], stack.resources))
    stack.journal.write([*events, ledger.forced(dict.fromkeys(gone))] if gone else events)
    stack.journal.open_history(len(stack.pending))


def _get_ready(world: RealWorld, labels: Collection[str], *, for_batch: bool = True) -> None:
    """Apply what must come before these stacks' machines: earlier stacks that touch no host, and `moved` blocks."""
    stacks, actions = world.deployment.stacks, Actions(world.deployment, world.run)
    for number, stack in enumerate(stacks):
        if stack.label not in labels or stack.waits_for:
            continue
        for earlier in stacks[:number]:
            busy = (one for one in world.observe() if one.key[0] == earlier.label and (one.changes or one.life.is_sick))
            if not any(one.is_rolled or one.change is not ChangeKind.CREATE for one in busy):
                _apply_stack(world, earlier)
        follow_counts(stack, world.run)
        if stack.inputs_changed or stack.was_written_by_others:
            world.take(Step.PLAN, ())
            actions.plan_again(stack)
        if stack.moves and for_batch:
            actions.record_moves(stack)


def _apply_stack(world: RealWorld, stack: Stack) -> None:
    if stack.is_done:
        return
    if stack.waits_for:
        Actions(world.deployment, world.run).plan_again(stack)
    else:
        follow_counts(stack, world.run)
        if stack.inputs_changed or not (stack.ready or staged_instances(world.deployment, stack)):
            Actions(world.deployment, world.run).plan_again(stack)
    world.apply(stack)
