# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""When each step of the model must not be taken, and what the user is told. Empty text allows the step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from .._common.errors import listing
from .._state.addresses import natural_order
from .changes import ChangeKind
from .life import Phase, Way
from .observation import Observed

STOPPED = "The roll has stopped."


def of_plan(machines: Sequence[Observed]) -> str:
    if strays := [one for one in machines if one.has_old and not one.life.parts.aside]:
        return (
            f"An old machine is set aside for {_names(strays)}, and the record does not say why. Nothing was changed. "
            "To keep it, move it back with `terraform state mv`. A plain `terraform apply` destroys it."
        )
    if retiring := [one for one in machines if one.can_retire_old and not one.launches]:
        return (
            f"An earlier run was retiring the old machine of {_names(retiring)}, and no play here has that host and "
            "the role handoff.terraform.launch. Nothing was changed. Run the playbook that began it, with values that "
            "keep that machine."
        )
    if left_out := [one for one in machines if one.comes_first and one.is_rolled and one.excluded]:
        return f"The roll stopped at {_names(left_out)}, which must pass first. Add it to --limit."
    return _undrained([one for one in machines if one.is_doomed and one.excluded and not one.is_rolled])


def of_drain(draining: Sequence[Observed], machines: Sequence[Observed]) -> str:
    serving = [one for one in draining if not one.life.is_out_of_service and one.is_doomed]
    # A failure in this run has been allowed by `max_fail_percentage`, or the run would not have come here.
    first = [one for one in machines if one.comes_first and one.is_rolled and not one.failed]
    return f"{STOPPED} {_names(first)} must pass before {_names(serving)} is drained." if serving and first else ""


def of_batch(batch: Sequence[Observed], machines: Sequence[Observed], *, tolerant: bool) -> str:
    keys = {one.key for one in batch}
    others = [one for one in machines if one.key not in keys and not (tolerant and one.failed)]
    if lost := [one for one in others if one.failed and one.is_doomed and one.needs_drain]:
        return f"{STOPPED} {_names(lost)} failed before its turn."
    if unprepared := [one for one in batch if one.changes and not one.is_prepared and not one.comes_first]:
        return _undrained(unprepared)
    serving = [one for one in batch if one.change is not ChangeKind.CREATE and not one.life.is_out_of_service]
    first = [one for one in others if one.comes_first and serving]
    if unrolled := [one for one in first if not one.is_rolled and one.change is not ChangeKind.CREATE]:
        return (
            f"{STOPPED} {_names(unrolled)} has not passed its batch, and is in no rolling play. Add it to one, or "
            "see to it by hand and run `handoff-terraform forget` for it."
        )
    return f"{STOPPED} {_names(first)} must pass before {_names(serving)} is touched." if first else ""


def of_change(changing: Sequence[Observed]) -> str:
    drained = [one for one in changing if one.way in (Way.REPLACE, Way.UPDATE)]
    if unopened := [one for one in drained if not one.life.is_sick]:
        return f"{_names(unopened)} is in no batch that has begun, so it was not changed."
    return _undrained([one for one in changing if one.failed])


def of_switch(switching: Sequence[Observed]) -> str:
    unchanged = [one for one in switching if one.changes and one.life.phase is not Phase.RETIRING]
    if early := [one for one in unchanged if one.change is not ChangeKind.DESTROY]:
        return (
            f"{_names(early)} has not been changed yet. Put the roles switch and retire after "
            "handoff.terraform.launch or handoff.terraform.replace."
        )
    return ""


def of_close(left: Sequence[Observed]) -> str:
    if skipped := [one for one in left if not one.failed]:
        return (
            f"{STOPPED} A role of handoff.terraform was skipped for {_names(skipped)}. Let its play reach each such "
            "role, or leave it out of the play's `hosts`."
        )
    return STOPPED if left else ""


def of_apply(machines: Sequence[Observed]) -> str:
    changing = [one for one in machines if one.changes]
    rolled = [one for one in changing if one.is_rolled and one.change is not ChangeKind.DESTROY]
    absent = [one for one in changing if one.is_doomed and (one.failed or one.excluded)]
    if refusal := _undrained([*absent, *(one for one in changing if not one.is_prepared)]):
        return refusal
    if rolled:
        return (
            f"Nothing was applied, since {_names(rolled)} has not been through its batch, and the apply would change "
            "it with no batch. Let its rolling play reach it, or leave it out of that play's `hosts`."
        )
    if held := [one for one in machines if one.has_old or (one.life.never_served and one.is_held and not one.changes)]:
        return (
            f"Nothing was applied, since that would send requests to {_names(held)}, which has not passed its batch. "
            "Mend it and run the rolling play again, or run `handoff-terraform forget` for it."
        )
    return ""


def of_finish(absent: Sequence[Observed], kept: Sequence[Observed]) -> str:
    problems = []
    if new := [one for one in absent if one.life.is_new or one.life.is_out_of_service]:
        problems.append(
            f"These new machines are not configured, since they failed or --limit left them out: {_names(new)}. "
            "The next run has them in tf_created again."
        )
    if drained := [one for one in kept if one not in new]:
        problems.append(
            f"These machines were drained and then kept, and no play has put them back in service: {_names(drained)}. "
            "Give tf_updated a play that does, or do it by hand and run `handoff-terraform forget` for each."
        )
    return " ".join(problems)


def standing(machines: Sequence[Observed]) -> str:
    """Say which machines are new, which are sick, and which are old."""
    sick = [one for one in machines if one.life.is_sick]
    failed = [one for one in machines if one.life.phase is Phase.FAILED]
    old = [one for one in machines if one.is_rolled and one.changes and not one.life.is_sick]
    old = [one for one in old if one.change is not ChangeKind.CREATE and one not in failed]
    new = [one for one in machines if one.life.phase is Phase.PASSED and not one.changes]
    sentences = [f"New: {_names(new, 50)}. Sick: {_names(sick + failed, 50)}. Old, and untouched: {_names(old, 50)}."]
    if failed:
        sentences.append(
            f"The old machine serves again for {_names(failed, 50)}. The one that failed is kept aside, and the next "
            "deployment destroys it."
        )
    if held := [one for one in sick if one.is_held and one.life.phase is Phase.UNCONFIGURED and not one.launches]:
        sentences.append(
            f"{_names(held)} gets no traffic until its batch ends, so a check that goes through the balancer needs the "
            "role handoff.terraform.switch before it."
        )
    again = "Run the same command again" + (": it starts with the sick." if sick else " to go on.")
    return " ".join([*sentences, again, "To go back, give it the old value."])


def _undrained(machines: Sequence[Observed]) -> str:
    if not (machines := [one for one in machines if one.needs_drain]):
        return ""
    if all(one.excluded for one in machines):
        fix = "Add them to --limit."
    else:
        fix = "Mend that and run again. In the shipped playbooks, `-e handoff_destroy_tasks=` skips those tasks."
    return f"Nothing was applied, since the destroy-time tasks failed or did not run on {_names(machines)}. {fix}"


def _names(machines: Iterable[Observed], limit: int = 10) -> str:
    return listing(dict.fromkeys(one.name for one in sorted(machines, key=_place)), limit) or "none"


def _place(machine: Observed) -> tuple[str, object]:
    return machine.key[0], natural_order(machine.key[1])
