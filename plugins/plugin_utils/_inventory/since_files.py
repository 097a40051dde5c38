# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which of the files of `since` belongs to which state."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from .._common.errors import HandoffError, listing
from .._sources.earlier import Earlier
from .._sources.source import Source
from .._state.model import State

# How sure a match is. A share of equal ids, from 0 to 1, is added.
_BY_LINEAGE, _BY_IDS, _BY_ADDRESSES, _BLANK = 6, 4, 2, 1


def match_files(files: list[Earlier], states: Mapping[Source, State]) -> dict[Source, Earlier]:
    """Return the file of each state, whatever the order of either. A state with nothing in it needs none."""
    earlier_ids = [_ids(file.state, without=file.destroyed) for file in files]
    fits = []
    for source, state in states.items():
        ids = _ids(state)
        for number, (file, kept) in enumerate(zip(files, earlier_ids, strict=True)):
            fits.append((_fit(file, state, len(kept & ids) / len(kept) if kept else None), source, number))
    matches: dict[Source, Earlier] = {}
    unused = dict(enumerate(files))
    for fit, source, number in sorted(fits, key=lambda entry: -entry[0]):
        if fit and source not in matches and number in unused:
            matches[source] = unused.pop(number)
    for source, state in states.items():
        if source in matches:
            _check_order(matches[source], source, state)
        elif state.resources or state.outputs:
            raise HandoffError(_describe_lack(source, state, list(unused.values())))
    return matches


def _ids(state: State, without: Collection[str] = ()) -> set[tuple[str, str]]:
    return {
        (resource.type, str(identifier))
        for resource in state.resources
        if resource.managed and (identifier := resource.attributes.get("id"))
        if not without or resource.address not in without
    }


def _fit(file: Earlier, state: State, share: float | None) -> float:
    """Return how surely a file is of this state, or 0. `share` is the part of the file's ids that the state has too."""
    if file.state.lineage and state.lineage:
        return _BY_LINEAGE + (share or 0) if file.state.lineage == state.lineage else 0
    # JSON that Terraform prints has no lineage. Two environments may have a few ids in common, since some are names.
    if share is not None:
        return _BY_IDS + share if share > (0.5 if file.is_plan_json else 0) else 0
    if file.created:
        return _BY_ADDRESSES if any(resource.address in file.created for resource in state.resources) else 0
    is_only_outputs = file.state.outputs and not file.state.resources and not file.state.lineage
    return 0 if is_only_outputs and state.resources else _BLANK


def _check_order(file: Earlier, source: Source, state: State) -> None:
    if file.state.lineage and state.lineage and file.state.serial > state.serial:
        raise HandoffError(
            f"{file.path}, which since names, is newer than {source.origin}: its serial is {file.state.serial}, and "
            f"the state's is {state.serial}. Give a file from before the apply, and read the state from after it."
        )


def _describe_lack(source: Source, state: State, unused: list[Earlier]) -> str:
    if len(unused) != 1:
        others = f" It is none of {listing(str(file.path) for file in unused)}." if unused else ""
        return (
            f"since has no file for {source.origin}.{others} Each state takes one file; for a state that was not "
            "applied, give a copy of its current state."
        )
    (file,) = unused
    if file.state.lineage and state.lineage:
        cause = f"its lineage is {file.state.lineage}, and the state's is {state.lineage}"
    else:
        cause = "it has no lineage, and too few of its resources are in the state"
    return (
        f"{file.path}, which since names, is not from {source.origin}: {cause}. "
        "Give an earlier state or a saved plan of the same project and workspace."
    )
