# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a deployment does next, decided from the record and from what is observed. No I/O.

`decide` is asked at each step of a playbook. It never assumes that an earlier step has run: after a kill, a plain apply
or a playbook in an odd order it finds a machine in some phase, and goes on from there or refuses. Each phase is written
to the record before the action that it announces.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from .._common.errors import HandoffError
from . import refusals
from .changes import ChangeKind
from .life import Life, Parts, Phase, Way
from .observation import Found, Key, Observed


class Step(enum.Enum):
    """The moments of a playbook. Each is for some machines, which are called `chosen` below."""

    PLAN = enum.auto()
    """The plan has been made. Nothing is changed."""
    BEGIN = enum.auto()
    """Once in a run, before the first play that prepares or changes a machine."""
    DRAIN = enum.auto()
    """A play that does not roll is about to prepare the chosen for the apply."""
    OPEN = enum.auto()
    """A rolling play is about to take the chosen as a batch."""
    CHANGE = enum.auto()
    """The chosen have come to the role `replace` or `launch`."""
    SWITCH = enum.auto()
    LEAVE = enum.auto()
    """The chosen have come to the role `retire`, whose destroy-time tasks are next."""
    RETIRE = enum.auto()
    CLOSE = enum.auto()
    """The batch of the chosen has ended. Those that have not `failed` have passed it."""
    REVIEW = enum.auto()
    """The role `apply` has begun, and the chosen are the machines of all stacks. Nothing is changed."""
    APPLY = enum.auto()
    """All that is left of a stack's plan is to be applied. The chosen are the machines of that stack."""
    FINISH = enum.auto()
    """The chosen are the machines of the stacks that have been applied."""


class Verb(enum.Enum):
    """What the model can have done."""

    PLAN_AGAIN = enum.auto()
    """Plan the machines' stacks anew, and refuse what goes beyond the approved plan."""
    PLAN_BATCH = enum.auto()
    """Make sure, before their drain, that these machines can be changed alone."""
    DETACH = enum.auto()
    """Take the machines out of their balancers, and wait until they are unused."""
    SET_ASIDE = enum.auto()
    CHANGE = enum.auto()
    """Apply the machines' changes, with what they need and what belongs to them, except what is held."""
    SWITCH = enum.auto()
    """Apply what is held, and wait until the balancers call the machines healthy."""
    RETIRE = enum.auto()
    """Take the old machines out of their balancers, wait until they are unused, and destroy them."""
    GO_BACK = enum.auto()
    """Set the new machines aside as failed, and give the old ones their addresses and their traffic."""
    DISCARD = enum.auto()
    """Destroy the failed machines."""
    APPLY = enum.auto()


class Do(NamedTuple):
    verb: Verb
    keys: tuple[Key, ...]


class Note(NamedTuple):
    """Write these lives to the record, all or none."""

    lives: Mapping[Key, Life]


class Decision(NamedTuple):
    actions: Sequence[Do | Note] = ()
    refusal: str = ""
    """Why the deployment must stop, after the actions."""
    is_last: bool = True
    """Whether the step is done. If not, `decide` must be asked again about what the actions have left."""


class Request(NamedTuple):
    """One step, and what the playbook says about it."""

    step: Step
    chosen: frozenset[Key] = frozenset()
    tolerant: bool = False
    """Whether the play's `max_fail_percentage` allows the failures that there have been."""
    configured: frozenset[Key] = frozenset()
    """Those of a batch that need no further play to be done."""


class World(Protocol):
    """What the model acts on: Terraform and the record, or a simulation of them."""

    def observe(self) -> Sequence[Observed]: ...

    def note(self, lives: Mapping[Key, Life]) -> None: ...

    def do(self, verb: Verb, keys: Sequence[Key]) -> None: ...


class Refusal(HandoffError):
    """Going on would break a promise."""


_MOST_ROUNDS = 20


def take_step(request: Request, world: World) -> None:
    """Carry out what the model decides, until the step is done."""
    for _ in range(_MOST_ROUNDS):
        decision = decide(request, world.observe())
        for action in decision.actions:
            if isinstance(action, Note) and action.lives:
                world.note(action.lives)
            elif isinstance(action, Do) and (action.keys or action.verb is Verb.APPLY):
                world.do(*action)
        if decision.refusal:
            raise Refusal(decision.refusal)
        if decision.is_last:
            return
    raise Refusal("The state keeps changing in ways that the plan does not explain. Run again when it is at rest.")


def decide(request: Request, machines: Sequence[Observed]) -> Decision:
    """Return the next actions of a step, or its refusal."""
    if behind := {one.key: life for one in machines if (life := _caught_up(one)) != one.life}:
        surprises = [one for one in machines if request.step is not Step.PLAN and _is_surprise(one)]
        return Decision([Note(behind), _do(Verb.PLAN_AGAIN, surprises)], is_last=False)
    chosen = [one for one in machines if one.key in request.chosen]
    return _STEPS[request.step](request, chosen, machines)


def _caught_up(machine: Observed) -> Life:
    """Return the life that the state and the plan show the machine to have, whoever has brought that about."""
    life, found = machine.life, machine.found
    phase = life.phase
    if life.is_beside_old:
        if not machine.has_old and found is not Found.OLD:  # A plain apply has destroyed the old machine.
            phase = phase if phase is Phase.SWITCHING else Phase.CHANGING  # One that has had traffic needs its drain.
            return life._replace(phase=phase, way=Way.REPLACE, is_new=True, parts=Parts())
        if phase is Phase.CHANGING and found is Found.ANOTHER:
            return life._replace(phase=Phase.UNCONFIGURED)
        return life._replace(phase=Phase.RETURNING) if found is Found.OLD and phase is not Phase.CHANGING else life
    if phase is Phase.SETTLED or machine.has_old:
        return life
    if phase is Phase.FAILED:
        # Which object is the old one must stay known, so this is no plain rest.
        return life if machine.has_failed else life._replace(phase=Phase.WAITING, in_batch=False, parts=Parts())
    if found is Found.NOTHING:
        if not machine.changes:
            return Life()
        return life._replace(old=None)
    is_updating = phase is Phase.CHANGING and life.way is Way.UPDATE
    if phase in (Phase.WAITING, Phase.DRAINING, Phase.CHANGING) and found is Found.ANOTHER and not is_updating:
        way = Way.REPLACE if life.old else Way.CREATE
        return life._replace(phase=Phase.UNCONFIGURED, way=way, drained=False, is_new=True, is_updated=False)
    if machine.changes:
        return life
    if is_updating:
        return life._replace(phase=Phase.UNCONFIGURED, drained=False, is_updated=not life.is_new)
    if phase is Phase.CHANGING and life.in_batch:
        return life._replace(phase=Phase.DRAINING, drained=True)
    if phase in (Phase.WAITING, Phase.CHANGING):
        was_updated = life.way is Way.UPDATE and machine.was_applied and not life.is_new
        return life._replace(is_updated=life.is_updated or was_updated).at_rest()
    return life


def _is_surprise(machine: Observed) -> bool:
    """Tell whether something else has made, replaced or destroyed a machine that the plan has yet to change."""
    life = machine.life
    if machine.found is Found.NOTHING:
        return machine.changes and life.old is not None and life.phase in (Phase.WAITING, Phase.DRAINING)
    return machine.changes and machine.found is Found.ANOTHER and life.phase in (Phase.WAITING, Phase.DRAINING)


def _plan(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    return Decision(refusal=refusals.of_plan(chosen))


def _begin(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    """Clear away what earlier runs have left half done, and make the machines that are missing."""
    if refusal := refusals.of_plan(chosen):
        return Decision(refusal=refusal)
    if returning := [one for one in chosen if cannot_go_on(one)]:
        return Decision([*_go_back(returning), _do(Verb.PLAN_AGAIN, returning)], is_last=False)
    if failed := [one for one in chosen if one.has_failed]:
        return Decision([_do(Verb.DISCARD, failed)], is_last=False)
    if untouched := [one for one in machines if one.changes and one.life.phase in (Phase.SETTLED, Phase.PASSED)]:
        return Decision([_note(untouched, lambda one: _entering(one, Phase.WAITING))], is_last=False)
    if missing := [one for one in chosen if one.is_missing and not one.waits and not one.launches]:
        return Decision([_note(missing, _made_early), _do(Verb.CHANGE, missing)], is_last=False)
    return Decision()


def _made_early(machine: Observed) -> Life:
    """Once it exists, only being in a batch keeps its host in the group of the play that has it."""
    return _entering(machine, Phase.CHANGING)._replace(in_batch=machine.life.in_batch or machine.is_rolled)


def cannot_go_on(machine: Observed) -> bool:
    """Tell whether a launch that an earlier run began must be undone, since its new machine will not do."""
    life = machine.life
    if life.phase is Phase.RETIRING:
        return machine.has_old and not machine.can_retire_old
    is_made = life.phase in (Phase.UNCONFIGURED, Phase.SWITCHING)
    return life.is_beside_old and not (is_made and machine.launches and not machine.changes)


def _drain(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    # A machine that a rolling play has is drained there. An earlier play on it may do anything else.
    draining = [one for one in chosen if one.changes and not one.is_rolled and one.change is not ChangeKind.CREATE]
    if refusal := refusals.of_drain(draining, machines):
        return Decision(refusal=refusal)
    return Decision([_note([one for one in draining if not one.life.never_served], _drained)])


def _open(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    chosen = [one for one in chosen if one.change is not ChangeKind.DESTROY]
    if refusal := refusals.of_batch(chosen, machines, tolerant=request.tolerant):
        return Decision(refusal=refusal)
    # What is launched or created has no drain, and stays as it is until it comes to its role.
    draining = [one for one in chosen if not _is_made_first(one) and not one.has_old]

    def opened(machine: Observed) -> Life:
        is_unfinished = machine.life.is_sick or machine.life.phase is Phase.UNCONFIGURED
        keeps_phase = is_unfinished and (machine.life.never_served or not machine.changes)
        return (machine.life if keeps_phase else _drained(machine))._replace(in_batch=True)

    return Decision([_do(Verb.PLAN_BATCH, [one for one in draining if one.changes]), _note(draining, opened)])


def _change(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    # While an old machine is being retired, its successor must stay.
    changing = [one for one in chosen if one.changes and one.change is not ChangeKind.DESTROY and not one.has_old]
    if refusal := refusals.of_change(changing):
        return Decision(refusal=refusal)
    half_made = [one for one in chosen if one.has_parts_left and not one.changes]
    actions: list[Do | Note] = [
        _note(changing, lambda one: _entering(one, Phase.CHANGING)._replace(in_batch=True)),
        _do(Verb.DETACH, [one for one in changing if one.way is Way.REPLACE and one.has_traffic]),
        _do(Verb.SET_ASIDE, [one for one in changing if one.way is Way.LAUNCH]),
        _do(Verb.CHANGE, [*changing, *half_made]),
    ]
    return Decision(actions, is_last=not changing)


def _switch(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    # What lists several machines must not list one that has failed.
    if returning := [one for one in machines if one.life.is_beside_old and one.failed]:
        return Decision(_go_back(returning), is_last=False)
    if refusal := refusals.of_switch(chosen):
        return Decision(refusal=refusal)
    switching = [one for one in chosen if one.life.is_sick and not one.is_switched]
    switching = [one for one in switching if one.life.phase is not Phase.RETIRING]
    entering = _note(switching, lambda one: one.life._replace(phase=Phase.SWITCHING))
    return Decision([entering, _do(Verb.SWITCH, switching)], is_last=True)


def _leave(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    decision = _switch(request, chosen, machines)
    leaving = [one for one in chosen if one.life.is_beside_old]
    entering = _note(leaving, lambda one: one.life._replace(phase=Phase.RETIRING, is_new=True, is_updated=False))
    return _then(decision, entering)


def _retire(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    retiring = [one for one in chosen if one.life.is_beside_old or one.life.phase is Phase.RETIRING]
    return _then(_leave(request, chosen, machines), _do(Verb.RETIRE, retiring))


def _close(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    # A launch that has not come to `retire` may have skipped its checks as well.
    if returning := [one for one in chosen if one.life.is_beside_old]:
        return Decision(_go_back(returning), is_last=False)
    chosen = [one for one in chosen if one.change is not ChangeKind.DESTROY]
    passing = [one for one in chosen if one.life.is_sick and not one.failed and not one.has_old]
    passing = [one for one in passing if not one.changes or one.life.phase is Phase.RETIRING]

    def passed(machine: Observed) -> Life:
        life = Life() if machine.key in request.configured else machine.life._replace(drained=False).at_rest()
        return _entering(machine._replace(life=life), Phase.WAITING) if machine.changes else life

    decision = _switch(request, [one for one in passing if one.has_traffic], machines)
    if not decision.is_last:
        return decision
    left = [one for one in chosen if (one.changes or one.life.in_batch) and one not in passing]
    decision = _then(decision, _note(passing, passed))
    return decision if decision.refusal or request.tolerant else decision._replace(refusal=refusals.of_close(left))


def _review(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    return Decision(refusal=refusals.of_apply(chosen))


def _apply(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    if refusal := refusals.of_apply(chosen):
        return Decision(refusal=refusal)
    changing = [one for one in chosen if one.changes]
    leaving = [one for one in changing if one.change is ChangeKind.DESTROY and one.has_traffic]
    # The apply gives a machine its traffic as it makes it, so the machine is in no batch any more.
    entering = _note(changing, lambda one: _entering(one, Phase.CHANGING)._replace(in_batch=False))
    return Decision([entering, _do(Verb.DETACH, leaving), _do(Verb.APPLY, changing)])


def _finish(request: Request, chosen: list[Observed], machines: Sequence[Observed]) -> Decision:
    listed = [one for one in chosen if one.life.phase is not Phase.SETTLED]
    absent = [one for one in listed if one.failed or one.excluded]
    kept = [one for one in listed if one.life.drained and not one.is_revisited]
    unfinished = {one.key for one in (*absent, *kept)}
    done = [one for one in listed if one.key not in unfinished]
    return Decision([_note(done, lambda one: Life())], refusals.of_finish(absent, kept))


_STEPS: dict[Step, Callable[[Request, list[Observed], Sequence[Observed]], Decision]] = {
    Step.PLAN: _plan,
    Step.BEGIN: _begin,
    Step.DRAIN: _drain,
    Step.OPEN: _open,
    Step.CHANGE: _change,
    Step.SWITCH: _switch,
    Step.LEAVE: _leave,
    Step.RETIRE: _retire,
    Step.CLOSE: _close,
    Step.REVIEW: _review,
    Step.APPLY: _apply,
    Step.FINISH: _finish,
}


def _is_made_first(machine: Observed) -> bool:
    return machine.changes and machine.way in (Way.LAUNCH, Way.CREATE)


def _entering(machine: Observed, phase: Phase) -> Life:
    way = machine.way
    parts = machine.parts if way is Way.LAUNCH and phase is Phase.CHANGING else Parts()
    return machine.life._replace(phase=phase, way=way, host=machine.name, old=machine.identity, parts=parts)


def _drained(machine: Observed) -> Life:
    return _entering(machine, Phase.DRAINING)._replace(drained=True)


def _go_back(machines: list[Observed]) -> list[Do | Note]:
    def back(machine: Observed, phase: Phase) -> Life:
        life = machine.life
        return life._replace(phase=phase, drained=life.drained or life.phase is Phase.RETIRING)

    returning = _note(machines, lambda one: back(one, Phase.RETURNING))
    return [returning, _do(Verb.GO_BACK, machines), _note(machines, lambda one: back(one, Phase.FAILED))]


def _then(decision: Decision, action: Do | Note) -> Decision:
    """Return the decision with one more action, unless it refuses or is not the step's last."""
    return (
        decision._replace(actions=[*decision.actions, action])
        if decision.is_last and not decision.refusal
        else decision
    )


def _note(machines: Iterable[Observed], life: Callable[[Observed], Life]) -> Note:
    return Note({machine.key: life(machine) for machine in machines})


def _do(verb: Verb, machines: Iterable[Observed]) -> Do:
    return Do(verb, tuple(machine.key for machine in machines))
