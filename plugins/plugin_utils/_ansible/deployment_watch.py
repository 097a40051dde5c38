# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a deployment does between plays and between batches, in Ansible's main process.

A play has no hook before its first task or after its last. But a roll must stop before the next batch is drained, a
rerun must take the sick machines first, and the apply needs proof that each play has had its hosts.
"""

from __future__ import annotations

import atexit
import functools
import gc
import multiprocessing
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from ansible.errors import AnsibleError
from ansible.utils.display import Display

from .._common.errors import HandoffError, listing
from .._deploy import steps
from .._deploy.changes import ChangeKind
from .._deploy.deployment import continued, is_stored, locked, prepare_folder, read_roster
from .._deploy.roster import CREATING, Roster
from .._deploy.run import Play
from .._deploy.scheduling import schedule
from .._deploy.turns import batches_of
from .._deploy.world import RealWorld
from .._inventory.records import inventory_records
from . import compat
from .batch_queue import dispatch
from .deployment_end import end_deployment
from .deployment_inventory import is_readable, read_inventory
from .deployment_plays import PlaybookInventory, groups_named, with_hosts
from .deployment_run import SEEN, current_run, failed_steps
from .folders import SHIPPED_PLAYBOOKS, deployment_folder
from .machine_notes import keep_host_keys
from .plans_ahead import PlansAhead
from .progress import announce
from .secret_folder import make_secret_folder
from .skipping import skip_without_workers

_RETIRE = SHIPPED_PLAYBOOKS / "tasks/retire.yml"
_CONTROLLER = "localhost"


def follow_deployment() -> None:
    """Watch the plays from now on, and take up the plan if there is a new one. The role `plan` has this called."""
    if not multiprocessing.parent_process():
        _watch().take_up_plan()


@functools.cache
def _watch() -> _Watch:
    watch, playbook = _Watch(), compat.RunningPlaybook()
    prepare_folder(make_secret_folder(deployment_folder()))
    compat.watch_plays(playbook, watch.on_play, watch.on_batch)
    skip_without_workers()
    compat.watch_queue(functools.partial(dispatch, ahead=watch.ahead))
    atexit.register(end_deployment, playbook)
    SEEN.is_watching = True
    # All that is loaded by now lasts for the run. A garbage collector that visits it after a fork copies its memory.
    gc.freeze()
    return watch


class _Watch:
    def __init__(self) -> None:
        self._id = ""
        self._sources: list[str] = []
        self._copies: dict[int, int] = {}
        """For each copy of a rolling play that takes only the sick, the key of the original."""
        self._total = 0
        """How many batches the roll will have had in the end, as far as is known."""
        self._has_reported = False
        self.ahead = PlansAhead()

    def take_up_plan(self) -> None:
        roster = read_roster(deployment_folder()) if is_stored(deployment_folder()) else None
        if not roster or roster.id == self._id:
            return
        self._id, playbook = roster.id, compat.RunningPlaybook()
        self._sources = playbook.inventory_sources()
        SEEN.passed.clear()
        SEEN.revisited.clear()
        with _stopping():
            read_inventory(playbook, roster)
            if roster.plan_only:
                del playbook.plays[playbook.position + 1 :]
            elif roster.acts:
                self._complete_plays(playbook, roster)

    def on_play(self, theirs: Any) -> list[list[str]] | None:
        with _stopping():
            playbook, roster = self._look()
            if roster and (play := self._play(theirs, roster)):
                return self._start_play(playbook, roster, theirs, play)
        # Only a batch can stop the run, so there must be one.
        return [[_CONTROLLER]] if SEEN.stop else None

    def on_batch(self, theirs: Any, run_batch: Callable[[], None]) -> compat.Verdict:
        with _stopping():
            playbook, roster = self._look()
            if SEEN.stop:
                pass
            elif not roster:
                run_batch()
            elif (play := self._play(theirs, roster)) and play.rolls:
                self._run_rolling(playbook, theirs, play, run_batch)
            else:
                self._run_plain(playbook, roster, play, run_batch)
            self._look()
        if not SEEN.stop:
            return compat.Verdict.FAIL_LATER if failed_steps() else compat.Verdict.GO_ON
        if not self._has_reported:
            self._has_reported = True
            sys.stdout.flush()
            Display().error(SEEN.stop, wrap_text=False)
            compat.RunningPlaybook().count_failure(_CONTROLLER)
        return compat.Verdict.STOP

    def _look(self) -> tuple[compat.RunningPlaybook, Roster | None]:
        """Return the playbook, and the roster of a deployment that acts. Raise if nothing more may run."""
        self.take_up_plan()
        playbook = compat.RunningPlaybook()
        if failed := failed_steps(that_stop=True):
            raise HandoffError(f"The run stops, since the role handoff.terraform.{failed[0]} has failed. See above.")
        roster = read_roster(deployment_folder())
        # A playbook that a converted step includes has an inventory of its own.
        if SEEN.stop or not roster or playbook.inventory_sources() != self._sources:
            return playbook, None
        if not is_readable(playbook) and not roster.may_be_unread:
            raise HandoffError(
                "The inventory could not be read (see above), so plays would be skipped. The run stops here, and the "
                "same command goes on from here."
            )
        return playbook, roster if roster.acts else None

    def _play(self, theirs: Any, roster: Roster) -> Play | None:
        key = self._copies.get(id(theirs), id(theirs))
        play = next((play for play in roster.plays if play.key == key), None)
        return play and play._replace(groups=play.groups | groups_named(theirs))

    def _complete_plays(self, playbook: compat.RunningPlaybook, roster: Roster) -> None:
        """Have each launch end with `retire`, and put the sick machines of all rolling plays before any drain."""
        theirs = {id(play): play for play in playbook.plays}
        for play in roster.plays:
            if play.launches and not play.is_stage and "retire" not in play.roles:
                playbook.append_tasks(theirs[play.key], _RETIRE)
            if play.launches:  # A machine that does not exist yet gets its facts from the role launch.
                compat.gather_facts_only(theirs[play.key], f"'{CREATING}' not in group_names")
        if roster.early:
            first = next(theirs[play.key] for play in roster.plays if play.rolls or play.groups)
            copies = [theirs[key].copy() for key in roster.early]
            self._copies |= dict(zip(map(id, copies), roster.early, strict=True))
            position = next(number for number, play in enumerate(playbook.plays) if play is first)
            playbook.plays[position:position] = copies

    def _start_play(
        self, playbook: compat.RunningPlaybook, roster: Roster, theirs: Any, play: Play
    ) -> list[list[str]] | None:
        if (play.rolls or play.groups) and not roster.has_begun:
            with _step(playbook) as world:
                deployment = world.deployment
                before = [(stack.state.serial, len(stack.pending)) for stack in deployment.stacks]
                steps.begin(world)
                if before != [(stack.state.serial, len(stack.pending)) for stack in deployment.stacks]:
                    schedule(deployment, PlaybookInventory(playbook), world.run)
                roster = deployment.roster()
        play = with_hosts(playbook, theirs, play)
        if id(theirs) not in self._copies:
            SEEN.passed[play.key] |= set(roster.counted.get(play.key, ())).difference(play.hosts)
        if not (play.rolls and play.hosts):
            return None
        with _step(playbook) as world:
            _refuse_unforeseen_launches(play, world)
            first, rest = batches_of(play, world, world.observe())
            batches = first if id(theirs) in self._copies else first + rest
            keys = [other.key for other in world.deployment.schedule.plays]
            later = sum(keys.index(other.key) > keys.index(play.key) for other, _ in world.deployment.schedule.batches)
            total = world.deployment.batches_opened + len(first + rest) + later
            self._total = max(total, len(world.deployment.schedule.batches)) if id(theirs) in self._copies else total
        return batches

    def _run_plain(
        self, playbook: compat.RunningPlaybook, roster: Roster, play: Play | None, run_batch: Callable[[], None]
    ) -> None:
        names = playbook.current_batch() - playbook.failed_hosts()
        if play and play.groups:
            with _step(playbook) as world:
                steps.drain(world, names)
        run_batch()
        passed = names - playbook.failed_hosts()
        if play:
            SEEN.passed[play.key] |= passed
        if roster.is_applied:
            SEEN.revisited |= passed
        else:
            _excuse_the_dead(playbook)

    def _run_rolling(
        self, playbook: compat.RunningPlaybook, theirs: Any, play: Play, run_batch: Callable[[], None]
    ) -> None:
        batch = playbook.current_batch()
        names = [name for name in playbook.matching_hosts(theirs.hosts, theirs.order) if name in batch]
        with _step(playbook) as world:
            world.deployment.batches_opened += 1
            number = world.deployment.batches_opened
            announce(f"Batch {number} of {max(number, self._total)}: {listing(names, 20)}")
            steps.open_batch(world, names, tolerant=theirs.max_fail_percentage is not None)
        excused: set[str] = set()
        while names:
            SEEN.round += 1
            for name in names:
                playbook.forget_roles(name)
            try:
                run_batch()
            finally:
                self.ahead.stop()
            SEEN.passed[play.key] |= set(names) - playbook.failed_hosts()
            dead = _excuse_the_dead(playbook, but=excused).intersection(names)
            excused |= dead
            with _step(playbook) as world:
                failed = [name for name in names if name not in dead and _has_failed(playbook, name)]
                if play.is_stage and not failed:  # The plays after it run its steps, so its batch stays open.
                    return
                configured = [name for name in names if playbook.registered(name, "handoff_configured")]
                for name in set(names) - dead - set(failed):
                    keep_host_keys(name)
                names = [name for name in names if name in dead and world.hosts[name].can_roll]
                steps.close_batch(
                    world, failed, percentage=theirs.max_fail_percentage, configured=configured, dead=names
                )
                if names:
                    steps.open_batch(world, names, tolerant=True)
            playbook.inventory.restrict_to_hosts([playbook.inventory.get_host(name) for name in names])


@contextmanager
def _step(playbook: compat.RunningPlaybook) -> Iterator[RealWorld]:
    """Open the deployment for a step of the main process, and show its outcome in the inventory."""
    folder = deployment_folder()
    with locked(folder), continued(folder) as deployment:
        yield steps.look(deployment, current_run(playbook, deployment.roster(), no_log=deployment.outline.no_log))
    read_inventory(playbook, deployment.roster())
    if not is_readable(playbook) and not deployment.may_be_unread:
        raise HandoffError("The inventory could not be read (see above). The same command goes on from here.")


@contextmanager
def _stopping() -> Iterator[None]:
    """Keep the first error, to stop the run with. Ansible would drop one in a task's name."""
    try:
        yield
    except HandoffError as error:
        SEEN.stop = SEEN.stop or str(error)
    except AnsibleError as error:
        SEEN.stop = SEEN.stop or str(error)
        raise


def _refuse_unforeseen_launches(play: Play, world: RealWorld) -> None:
    """Only the plan can make sure that two machines may live side by side. Without that, the old one would go first."""
    hosts = (world.hosts[name] for name in play.hosts if play.launches and name in world.hosts)
    rolled = world.deployment.schedule.rolled
    if late := [one.name for one in hosts if one.fate is ChangeKind.REPLACE and rolled.keys().isdisjoint(one.keys)]:
        raise HandoffError(
            f"The plan did not foresee {listing(late)} in the play {play.name!r}, so nothing was launched there. "
            "Make the groups that its `hosts` names before the role plan."
        )


def _has_failed(playbook: compat.RunningPlaybook, name: str) -> bool:
    """Tell whether a host of the batch has failed, or has not been seen to answer since its machine was changed."""
    if name in playbook.failed_hosts():
        return True
    changed, waited = (playbook.registered(name, f"_handoff_{step}") or {} for step in ("arrival", "return"))
    if changed.get("round") != SEEN.round:
        return False
    if waited.get("round") != SEEN.round:
        Display().warning(f"Since its batch was applied, {name} has not gone on in the play, and so has not passed.")
        return True
    answer = playbook.registered(name, "_handoff_answer") or {}
    return bool(answer.get("failed") or answer.get("unreachable"))


def _excuse_the_dead(playbook: compat.RunningPlaybook, but: Collection[str] = ()) -> set[str]:
    """Return the unreachable hosts that are to go and need no drain, and let the run go on as if they had had it."""
    unreachable, roster = playbook.unreachable_hosts().difference(but), read_roster(deployment_folder())
    hosts = roster.hosts(inventory_records()) if roster and unreachable else []
    dead = {host.name for host in hosts if host.name in unreachable and host.can_go_undrained}
    for name in sorted(dead):
        Display().warning(f"{name} cannot be reached. It is tainted or has never served, so it goes without its drain.")
        playbook.excuse(name)
    return dead
