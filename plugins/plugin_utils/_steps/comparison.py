# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Works out how a machine differs from a tree on the controller."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from .._common.errors import HandoffError
from .permissions import Permissions
from .survey import Present, Survey
from .tree import Content, Tree


class Change(NamedTuple):
    """One file that is not as it should be."""

    present: Present
    content: Content
    mode: int | None
    send: bool
    """False if only the permissions differ."""


@dataclass
class Differences:
    """All that an upload has to do."""

    folders: list[str] = field(default_factory=list)
    """The folders to make, parents first."""
    parents: list[str] = field(default_factory=list)
    """Those of the folders that lie above the destination."""
    link_targets: list[str] = field(default_factory=list)
    """Those of the folders to which a link already leads."""
    files: list[Change] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        return [*self.folders, *(change.present.path for change in self.files)]


def compare(survey: Survey, tree: Tree, wanted: Permissions, below: str = "") -> Differences:
    """Compare the tree with the survey's destination, or with the name `below` it."""
    parents = [*survey.parents, survey.root] if below else survey.parents
    goals: Tree = dict.fromkeys(parents)
    goals |= {survey.path(below + name): content for name, content in tree.items()}
    differences = Differences()
    for path, content in goals.items():
        present = survey.found[path]
        if content is not None:
            if change := compare_file(present, content, wanted):
                differences.files.append(change)
        elif present.kind == "missing":
            differences.folders.append(present.path)
            if path in parents:
                differences.parents.append(present.path)
            if path != present.path:
                differences.link_targets.append(present.path)
        elif present.kind != "folder":
            raise HandoffError(f"{path} must be a folder, but is a file on the machine. Remove it first.")
    return differences


def compare_file(present: Present, content: Content, wanted: Permissions) -> Change | None:
    """Return what has to be done to one file, if anything."""
    if present.kind == "folder":
        raise HandoffError(f"{present.path} is a folder on the machine. To copy into it, end destination with a slash.")
    if present.kind not in ("file", "missing"):
        raise HandoffError(f"{present.path} is {present.kind} on the machine, so it is not replaced.")
    mode = content.mode if wanted.mode == "preserve" else wanted.mode
    send = present.kind == "missing" or present.size != content.size or not content.matches(present.digest)
    if send or mode not in (None, present.mode) or not present.rightly_owned:
        return Change(present, content, present.mode if mode is None else mode, send)
    return None
