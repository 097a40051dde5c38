# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Decides where a source lands, by Terraform's rules for trailing slashes."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from .._common.errors import HandoffError
from .._common.markers import Marker
from .comparison import Differences, compare
from .dialects import Verb, decode, encode
from .permissions import Permissions
from .survey import Survey
from .tree import Tree


class Placement(NamedTuple):
    """Where the source goes, and what differs there."""

    root: str
    differences: Differences
    remember: tuple[Verb, ...] = ()
    """The calls that make the next run choose the same root."""


class Placer:
    """Asks all that the choice depends on in one request, `calls`, and chooses from the replies."""

    def __init__(self, tree: Tree, source: str | None, destination: str, wanted: Permissions, *, windows: bool) -> None:
        self._tree, self._wanted = tree, wanted
        if windows:
            destination = destination.replace("\\", "/")
        is_folder = tree[""] is None
        if not is_folder and destination.endswith("/"):
            if source is None:
                raise HandoffError(f"destination {destination} names a folder, but content needs the name of a file.")
            destination += PurePosixPath(source).name
        # A leading ./ stays, since it keeps a ~ after it from being expanded.
        start = "./" if destination.startswith(("./~", "./$")) else ""
        self.destination = start + str(PurePosixPath(destination))
        name = posixpath.basename(source or "")
        self.folder_name = name if is_folder and name not in (".", "..") else ""
        """The name of a source folder that has no trailing slash, and so may go inside the destination."""
        inside = [f"/{self.folder_name}{entry}" for entry in tree] if self.folder_name else []
        self._survey = Survey(self.destination, {*tree, *inside}, wanted, windows=windows)
        self.calls = list(self._survey.calls)
        if self.folder_name:
            self.calls.append(("list_markers", "folders"))

    def place(self, replies: Iterator[bytes]) -> Placement:
        """Take the replies to `calls`, and leave any others."""
        self._survey.read(replies)
        if not self.folder_name:
            return self._at_destination()
        lines = (line.partition(" ") for line in decode(next(replies)).split("\n"))
        return self._place_folder({name: encode(text) for name, _, text in lines})

    def _at_destination(self, remember: tuple[Verb, ...] = ()) -> Placement:
        return Placement(self._survey.root, compare(self._survey, self._tree, self._wanted), remember)

    def _place_folder(self, markers: dict[str, bytes]) -> Placement:
        """A folder goes inside a destination that exists. It becomes one that does not, then and on every later run."""
        survey, below = self._survey, f"/{self.folder_name}"
        marker = Marker.of("folders", survey.root, self.folder_name)

        def remember(*, became: bool) -> tuple[Verb, ...]:
            return (("offer_marker", marker.name, marker.text(destination=survey.root, became=became)),)

        became = marker.parse(markers.get(marker.name, b"")).get("became")
        if became and (survey.occupied or len(self._tree) == 1):
            return self._at_destination()
        if survey.found[survey.root].kind == "missing":
            return self._at_destination(remember(became=True))
        if became is None and survey.found[survey.path(below)].kind == "missing" and self._is_destination():
            return self._at_destination(remember(became=True))
        differences = compare(survey, self._tree, self._wanted, below)
        return Placement(survey.path(below), differences, remember(became=False) if became else ())

    def _is_destination(self) -> bool:
        """Tell whether the destination already is the folder, as when Terraform or another user copied it."""
        try:
            differences = compare(self._survey, self._tree, Permissions())
        except HandoffError:
            return False
        missing = differences.folders or any(change.send for change in differences.files)
        return any(self._tree.values()) and not missing
