# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a deployment has begun and not finished, written before each step so that another run can go on from there."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._state.identity import Identity
from .._state.model import Resource
from .changes import Change, ChangeKind

VERSION = 2
"""Version 1 has `addresses` alone."""

_ADDRESS_SETS = ("addresses", "updated", "on_trial", "in_place", "passed", "spent")
_IDENTITY_MAPS = ("begun", "forced")


@dataclass
class Progress:
    """The progress of one state. It holds addresses and digests, and no attribute's value."""

    lineage: str = ""
    addresses: set[str] = field(default_factory=set)
    """Created or replaced, and not yet configured."""
    updated: set[str] = field(default_factory=set)
    """Changed in place, and not yet configured."""
    begun: dict[str, Identity | None] = field(default_factory=dict)
    """Handed to Terraform to create or replace, with what was there before. The state tells how it ended."""
    forced: dict[str, Identity | None] = field(default_factory=dict)
    """Still to be replaced, for a reason that Terraform forgets after the first apply."""
    on_trial: set[str] = field(default_factory=set)
    """Machines whose batch has begun, and that have not passed their play."""
    in_place: set[str] = field(default_factory=set)
    """Those on trial that their batch does not replace."""
    passed: set[str] = field(default_factory=set)
    """Machines that have been through their batch."""
    requested: list[str] = field(default_factory=list)
    """The `handoff_replace` of a roll, so that the same command does not replace a machine twice."""
    plan: str = ""
    """The digest of the approved plan, if there is one."""
    spent: set[str] = field(default_factory=set)
    """The changes of that plan, or of the roll, that have been applied."""

    @property
    def unfinished(self) -> bool:
        return bool(self.addresses or self.updated or self.begun or self.forced or self.on_trial or self.passed)

    def catch_up(self, resources: Mapping[str, Resource]) -> None:
        """Find out from the state what an interrupted run did."""
        for address, old in list(self.begun.items()):
            if (now := resources.get(address)) and not (old and old.matches(now)):
                self.addresses.add(address)
                if not now.tainted:
                    self.spent.add(address)
                    del self.begun[address]
        self.forced = {
            address: old
            for address, old in self.forced.items()
            if address in resources and old and old.matches(resources[address])
        }

    def still_to_replace(self, requested: list[str]) -> list[str]:
        """Return the addresses for `-replace`, given those that the user asks for."""
        if requested == self.requested:
            requested = [address for address in requested if address not in self.spent]
        return list(dict.fromkeys([*requested, *self.forced]))

    def begin(self, changes: Iterable[Change]) -> None:
        """Note the changes that are about to be applied."""
        for change in changes:
            if change.makes_object:
                self.begun[change.address] = change.identity
            elif change.kind is ChangeKind.UPDATE:
                self.updated.add(change.address)

    def move(self, moved: Mapping[str, str], *, done: bool) -> None:
        """Follow `moved` blocks, given as new address to old. Until they are `done`, either address may be right."""
        for addresses in (self.addresses, self.updated, self.on_trial, self.in_place, self.passed):
            arrived = {new for new, old in moved.items() if old in addresses}
            if done:
                addresses -= set(moved.values()) - moved.keys()
            addresses |= arrived

    def complete(self, changes: Iterable[Change]) -> None:
        """Note the changes that have been applied."""
        for change in changes:
            self.spent.add(change.label)
            if change.deposed:
                continue
            if change.makes_object:
                self.addresses.add(change.address)
            elif change.kind is not ChangeKind.UPDATE:
                for addresses in (self.addresses, self.on_trial, self.passed):
                    addresses.discard(change.address)
            if change.kind is not ChangeKind.UPDATE:
                self.updated.discard(change.address)
                self.begun.pop(change.address, None)
                self.forced.pop(change.address, None)

    def finish(self, unconfigured: set[str]) -> None:
        """End the deployment, keeping only the machines that are not done."""
        self.addresses &= unconfigured
        self.updated &= unconfigured
        self.on_trial &= unconfigured
        self.in_place &= self.on_trial
        if not (self.addresses or self.on_trial or self.begun or self.forced):
            self.passed, self.requested = set(), []
            if not self.plan:
                self.spent = set()


class ProgressFile:
    """Where one state's progress is kept. `released` are the places where version 1 may have left its list."""

    def __init__(self, path: Path, released: Iterable[Path] = ()) -> None:
        self.path = path
        self._released = list(released)

    def read(self, lineage: str) -> Progress:
        """Return the progress of the state with this lineage, which is empty if there is no state."""
        progress = _parse(self.path) if self.path.exists() else Progress()
        if progress.lineage and progress.lineage != lineage:
            if lineage and progress.unfinished:
                raise HandoffError(
                    f"{self.path} holds an unfinished deployment of another state that was at the same place. "
                    "Give each project its own handoff_progress_path, or delete the file if that state is gone."
                )
            progress = Progress()
        for path in filter(Path.exists, self._released):
            progress.addresses |= _parse(path).addresses
        progress.lineage = lineage
        return progress

    def check_writable(self) -> None:
        folder = next(folder for folder in self.path.parents if folder.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise self._unwritable(f"{folder} is not a folder that you can write to")

    def write(self, progress: Progress) -> None:
        fields = {name: sorted(value) if isinstance(value, set) else value for name, value in vars(progress).items()}
        try:
            if progress.unfinished or progress.plan:
                self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
                (new := self.path.with_suffix(".new")).touch(0o600)
                with new.open("w") as file:
                    json.dump({"version": VERSION, **fields}, file, indent=1)
                    file.flush()
                    os.fsync(file.fileno())
                new.replace(self.path)
            else:
                self.path.unlink(missing_ok=True)
            for path in self._released:
                path.unlink(missing_ok=True)
        except OSError as error:
            raise self._unwritable(str(error.strerror)) from None

    def _unwritable(self, reason: str) -> HandoffError:
        return HandoffError(f"Cannot write {self.path}: {reason}. Set handoff_progress_path to a folder of yours.")


def _parse(path: Path) -> Progress:
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        if fields.pop("version") in (1, VERSION):
            fields |= {name: set(fields.get(name, ())) for name in _ADDRESS_SETS}
            for name in _IDENTITY_MAPS:
                fields[name] = {address: old and Identity(*old) for address, old in fields.get(name, {}).items()}
            return Progress(**fields)
    except OSError as error:
        raise HandoffError(f"Cannot read {path}: {error.strerror}.") from None
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise HandoffError(
        f"{path} is damaged, or from a newer release of this collection. Upgrade the collection, or delete the file "
        "to forget which machines are unfinished."
    )
