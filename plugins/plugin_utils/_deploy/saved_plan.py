# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plans in files, from the job that plans to the job that deploys.

One stack's plan is Terraform's own file, which `terraform show` and policy tools can read, with our notes added: as the
member `handoff.json` of the zip, or under the key `handoff` where the plan is JSON, as encrypted and remote ones are.
Several plans are a folder, whose `handoff.json` lists them.
"""

from __future__ import annotations

import hashlib
import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError, listing
from .stack import Stack

VERSION = 2
"""The notes of version 1 have no `turns`."""
_NOTES = "handoff.json"


class Notes(NamedTuple):
    """What a plan was made for, which Terraform's own file does not tell."""

    place: str
    workspace: str
    lineage: str
    serial: int
    destroy: bool
    targets: list[str]
    services: dict[str, Any]
    counts: dict[str, Any]
    follows_changes: bool = False
    """Whether an earlier stack had changes. Any run may have applied them since, and so outdated this plan's inputs."""
    turns: Mapping[str, tuple[int, str]] = {}
    """For each machine that the summary showed in a batch, the number of that batch and the machine's way."""


class SavedPlan(NamedTuple):
    """One stack's approved plan."""

    path: Path
    digest: str
    notes: Notes | None
    """None for a plan that Terraform saved without us."""


def check_destination(path: Path, count: int) -> None:
    """Refuse a path at which the plans of so many stacks cannot be saved, or would overwrite something else."""
    if count == 1 and path.is_dir():
        raise HandoffError(f"handoff_save_plan is the folder {path}, but the plan of one source is a file.")
    if count > 1 and path.exists() and not (path.is_dir() and ((path / _NOTES).exists() or not any(path.iterdir()))):
        raise HandoffError(f"The plan of several sources is a folder, but {path} is in use. Choose another path.")


def save_plans(path: Path, stacks: Sequence[Stack], notes: Mapping[Stack, Notes]) -> None:
    """Save each stack's plan for its owner alone. A stack without notes is listed as not planned."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if len(stacks) == 1:
            _save(stacks[0], notes[stacks[0]], path)
            return
        path.mkdir(0o700, exist_ok=True)
        entries = []
        for number, stack in enumerate(stacks, 1):
            entry = {"source": stack.label, "place": stack.source.place, "workspace": stack.source.workspace}
            if stack in notes:
                _save(stack, notes[stack], file := path / f"{number}.tfplan")
                entry |= {"file": file.name, "sha256": _digest(file)}
            entries.append(entry)
        (path / _NOTES).touch(0o600)
        (path / _NOTES).write_text(json.dumps({"version": VERSION, "plans": entries}, indent=1))
    except OSError as error:
        raise HandoffError(f"Cannot write the plan to {path}: {error.strerror}.") from None


def open_plans(path: Path, stacks: Sequence[Stack]) -> dict[Stack, SavedPlan | None]:
    """Return the approved plan of each stack, or None for one that could not be planned then."""
    try:
        if path.is_dir():
            return _open_folder(path, stacks)
        digest, notes = _digest(path), _read_notes(path)
    except OSError as error:
        raise HandoffError(
            f"Cannot read {error.filename}: {error.strerror}. handoff_plan_file takes what handoff_save_plan wrote."
        ) from None
    except (KeyError, TypeError, ValueError, zipfile.BadZipFile):
        raise HandoffError(f"{path} is damaged, or is no saved plan. Plan again, with handoff_save_plan.") from None
    if len(stacks) > 1:
        raise HandoffError(
            f"{path} is the plan of one source, but the inventory has {listing(stack.label for stack in stacks)}. "
            "Say which with handoff_sources."
        )
    return {stacks[0]: SavedPlan(path, digest, notes)}


def _save(stack: Stack, notes: Notes, path: Path) -> None:
    stack.shown.save(path)
    fields = {"version": VERSION, **notes._asdict()}
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr(_NOTES, json.dumps(fields))
    else:
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"handoff": fields}))


def _open_folder(folder: Path, stacks: Sequence[Stack]) -> dict[Stack, SavedPlan | None]:
    listed = _versioned(json.loads((folder / _NOTES).read_bytes()), folder)["plans"]
    entries = {(entry["place"], entry["workspace"]): entry for entry in listed}
    plans: dict[Stack, SavedPlan | None] = {}
    for stack in stacks:
        if not (entry := entries.get((stack.source.place, stack.source.workspace))):
            raise HandoffError(
                f"{folder} has no plan for {stack.label}, only for {listing(entry['source'] for entry in listed)}. "
                "Give the inventory and the handoff_sources that it was made with."
            )
        plans[stack] = None
        if "file" in entry:
            file = folder / Path(entry["file"]).name
            if _digest(file) != entry["sha256"]:
                raise HandoffError(f"{file} is not the plan that was saved with the others. Plan again.")
            plans[stack] = SavedPlan(file, entry["sha256"], _read_notes(file))
    return plans


def _read_notes(path: Path) -> Notes | None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            archive.getinfo("tfstate")
            fields = json.loads(archive.read(_NOTES)) if _NOTES in archive.namelist() else None
    else:
        document = dict(json.loads(path.read_bytes()))
        if "format_version" in document:
            raise HandoffError(f"{path} is a plan's JSON, which cannot be applied. Give the saved plan itself.")
        fields = document.get("handoff")
    return Notes(**_versioned(fields, path)) if fields else None


def _versioned(fields: dict[str, Any], path: Path) -> dict[str, Any]:
    if fields["version"] not in (1, VERSION):
        raise HandoffError(f"{path} was saved by a newer release of this collection. Upgrade it, or plan again.")
    return {name: value for name, value in fields.items() if name != "version"}


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
