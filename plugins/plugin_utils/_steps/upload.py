# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes a machine match a tree.

Files and new folders are gathered in stages, which are hidden folders beside their destination. They are renamed only
when all have arrived, so that a cut upload leaves the old files whole.
"""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence

from .comparison import Differences
from .dialects import Append, Call, Verb, in_batches
from .interrupts import undone_on_failure
from .payload import Span, worth_compressing
from .permissions import Permissions
from .shell import Shell

# The shell holds several copies of its program, so small files count for more of a request than their size.
_ESCAPED_WEIGHT = 4
_CALL_SIZE = 200
# Data that is streamed takes no room. It is limited only because a failure shows when the request ends.
_STREAMED_WEIGHT = 1 / 16


class Upload:
    """The calls that remove some differences."""

    def __init__(self, shell: Shell, differences: Differences, wanted: Permissions) -> None:
        self._shell, self._differences, self._wanted = shell, differences, wanted
        self._stage_name = f".handoff-upload-{shell.token}"
        direct = {*differences.parents, *differences.link_targets}
        self._made_directly = [path for path in differences.folders if path in direct or path.endswith("/..")]
        self._new_folders: dict[str, str] = {}
        """For each other new folder, its path in a stage. It is moved from there with all that it holds."""
        self._moves: dict[str, list[str]] = defaultdict(list)
        """For each folder that has a stage, what is to be moved from the stage."""
        for path in differences.folders:
            if path not in self._made_directly:
                self._new_folders[path] = self._stage(path)
        # Two names may be links to one file.
        sent = {change.present.path: change.content for change in differences.files if change.send}
        self._staged = {path: self._stage(path) for path in sent}
        self._contents = {self._staged[path]: content for path, content in sent.items()}

    def send(self, first: Sequence[Call] = (), last: Sequence[Call] = ()) -> None:
        """Upload, in a number of round trips that depends on the size of the data and not on the number of files."""
        shell = self._shell
        undo = [*self._use_stages(), ("remove_stages",)]
        undo += in_batches(("remove_empty_folders",), self._made_directly[::-1])
        with undone_on_failure(shell, undo):
            calls, size, compress, streamed = [*self.opening(), *first], 0.0, True, False
            for append in self.appends():
                weight = self._weight(append, streamed=streamed)
                if size + weight > shell.dialect.request_limit:
                    compress = _worth_compressing(calls)
                    replies = shell.call([*calls, ("pass_stages_on", shell.patience)], compress=compress)
                    streamed = shell.streams and replies == [b"streamed"]
                    calls, size = [*self._use_stages()], 0
                calls.append(append)
                size += weight
            shell.call(
                [*calls, *self.permissions(), *self.moves(), *last], compress=compress or _worth_compressing(calls)
            )

    def opening(self) -> list[Call]:
        """Return the calls that make the stages and the new folders."""
        return [
            *self._use_stages(),
            *in_batches(("make_folders",), self._made_directly),
            *in_batches(("make_stages",), [posixpath.join(folder, self._stage_name) for folder in self._moves]),
            *in_batches(("make_folders",), list(self._new_folders.values())),
        ]

    def appends(self) -> Iterator[Append]:
        """Yield the calls that fill the staged files. Each file is read only when its turn comes."""
        for path, content in self._contents.items():
            pieces = content.pieces(self._shell.dialect.request_limit // 4)
            yield Append(path, next(pieces, b""))
            yield from (Append(path, piece) for piece in pieces)

    def permissions(self) -> Iterator[Verb]:
        """Yield the calls that set owners and modes, each for all the paths that need the same."""
        old_owners: dict[tuple[str, str], list[str]] = defaultdict(list)
        modes: dict[int, list[str]] = defaultdict(list)
        differences = self._differences
        owned = [self._new_folders.get(path, path) for path in differences.folders if path not in differences.parents]
        for change in differences.files:
            path = self._staged[change.present.path] if change.send else change.present.path
            owned.append(path)
            if change.send and change.present.ids:
                old_owners[change.present.ids].append(path)
            if change.mode is not None:
                modes[change.mode].append(path)
        for ids, paths in old_owners.items():
            yield from in_batches(("keep_owner", *ids), paths)
        if self._wanted.owner:
            yield from in_batches(("set_owner", self._wanted.owner), owned)
        if self._wanted.group:
            yield from in_batches(("set_group", self._wanted.group), owned)
        # A change of owner clears the set-user-ID bit, so the mode comes after it.
        for mode, paths in modes.items():
            yield from in_batches(("set_mode", f"{mode:04o}"), paths)

    def moves(self) -> Iterator[Verb]:
        """Yield the calls that put all that is staged in its place."""
        for folder, paths in self._moves.items():
            yield from in_batches(("move_into", folder), paths)
        yield ("remove_stages",)

    def staged(self, path: str) -> str:
        """Return where a new folder, or a file that is sent, lies until it is renamed."""
        return self._new_folders.get(path) or self._staged[path]

    def _weight(self, append: Append, *, streamed: bool) -> float:
        """Return how much of a request's limit the call takes up."""
        size = len(append.data)
        if size <= self._shell.dialect.escaped_limit:
            return (size + _CALL_SIZE) * _ESCAPED_WEIGHT
        return size * _STREAMED_WEIGHT if streamed and isinstance(append.data, Span) else size

    def _use_stages(self) -> Iterator[Verb]:
        return in_batches(("use_stages",), list(self._moves))

    def _stage(self, path: str) -> str:
        """Return a place for the path in a stage, and note the move from there."""
        folder, name = posixpath.split(path)
        if folder in self._new_folders:
            return f"{self._new_folders[folder]}/{name}"
        staged = posixpath.join(folder, self._stage_name, name)
        self._moves[folder].append(staged)
        return staged


def _worth_compressing(calls: Sequence[Call]) -> bool:
    return worth_compressing([call.data for call in calls if isinstance(call, Append)])
