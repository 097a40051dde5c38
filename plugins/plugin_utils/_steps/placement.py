# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a source lands, by Terraform's rules for trailing slashes."""

from __future__ import annotations

import posixpath
from pathlib import PurePosixPath
from typing import NamedTuple

from .._common.errors import HandoffError
from .._common.markers import Marker
from .comparison import Differences, Permissions, compare
from .dialects import Call, to_text
from .shell import Shell
from .sources import Tree


class Placement(NamedTuple):
    root: str
    differences: Differences
    remember: tuple[Call, ...] = ()
    """What makes the next run choose the same root."""


def place(shell: Shell, tree: Tree, source: str | None, destination: str, wanted: Permissions) -> Placement:
    located, occupied = shell.call([("locate", destination)])
    root = str(PurePosixPath(to_text(located)))
    name = posixpath.basename(source or "")
    if tree[""] is None and name not in ("", ".", ".."):
        return _place_folder(shell, tree, root, name, wanted, occupied=bool(occupied))
    if tree[""] is not None and destination.endswith(("/", "\\") if shell.windows else "/"):
        if source is None:
            raise HandoffError(f"destination {destination} names a folder, but content needs the name of a file.")
        root = posixpath.join(root, PurePosixPath(source).name)
    return Placement(root, compare(shell, tree, root, wanted))


def _place_folder(shell: Shell, tree: Tree, root: str, name: str, wanted: Permissions, *, occupied: bool) -> Placement:
    """A folder goes inside a destination that exists, and becomes one that does not: then, and on every later run."""
    marker = Marker.of("folders", root, name)

    def remember(*, became: bool) -> tuple[Call, ...]:
        return (("offer_marker", marker.name, marker.text(destination=root, became=became)),)

    became = marker.parse(*shell.call([("read_marker", marker.name)])).get("became")
    if became and (occupied or len(tree) == 1):
        return Placement(root, compare(shell, tree, root, wanted))
    inside = posixpath.join(root, name)
    differences = compare(shell, tree, inside, wanted)
    if root in differences.parents:
        return Placement(root, compare(shell, tree, root, wanted), remember(became=True))
    if occupied and became is None and inside in differences.folders and _holds(shell, tree, root):
        return Placement(root, compare(shell, tree, root, wanted), remember(became=True))
    return Placement(inside, differences, remember(became=False) if became else ())


def _holds(shell: Shell, tree: Tree, root: str) -> bool:
    """Whether the destination already is the folder, as when Terraform copied it, or a user who keeps no markers."""
    try:
        return any(tree.values()) and not compare(shell, tree, root, Permissions(None, "", "")).paths
    except HandoffError:
        return False
