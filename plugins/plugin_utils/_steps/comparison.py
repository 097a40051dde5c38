# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How a machine differs from a tree on the controller."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from .._common.errors import HandoffError
from .dialects import Call, to_bytes, to_text
from .shell import Shell
from .sources import Content, Tree

_PATHS_PER_COMMAND = 200


class Permissions(NamedTuple):
    """What the task asks for. None and "" leave things as they are."""

    mode: int | Literal["preserve"] | None
    owner: str
    group: str


def parse_mode(mode: object) -> int | Literal["preserve"] | None:
    if mode is None:
        return None
    if mode == "preserve":
        return "preserve"
    if isinstance(mode, str) and re.fullmatch("0?[0-7]{3,4}", mode):
        return int(mode, 8)
    # YAML reads 0644 as the right number, and 644 as a wrong one.
    if isinstance(mode, int) and not isinstance(mode, bool) and 0 <= mode <= 0o777 and mode not in (400, 440, 444, 500):
        return mode
    raise HandoffError(f"mode is {mode!r}. Give octal digits in quotes, such as '0644', or 'preserve'.")


@dataclass
class Present:
    """What is at a path on the machine."""

    kind: str
    path: str
    """Where a link leads."""
    digest: str = ""
    size: int = 0
    mode: int | None = None
    ids: tuple[str, str] | None = None
    rightly_owned: bool = True


class Change(NamedTuple):
    present: Present
    content: Content
    mode: int | None
    send: bool
    """False if only the permissions differ."""


@dataclass
class Differences:
    folders: list[str] = field(default_factory=list)
    """To make, parents first."""
    parents: list[str] = field(default_factory=list)
    """Those of the folders that lie above the destination."""
    files: list[Change] = field(default_factory=list)

    @property
    def paths(self) -> list[str]:
        return [*self.folders, *(change.present.path for change in self.files)]


def in_batches(call: Call, paths: Sequence[str]) -> Iterator[Call]:
    """The call with the paths as its last arguments, as often as the limit of a command line demands."""
    for start in range(0, len(paths), _PATHS_PER_COMMAND):
        yield (*call, *paths[start : start + _PATHS_PER_COMMAND])


def compare(shell: Shell, tree: Tree, root: str, wanted: Permissions) -> Differences:
    # Neither "/" nor a drive or a share can be made.
    given = 3 if shell.windows and root.startswith("//") else 2 if shell.windows and root[1:2] == ":" else 1
    parents = [str(parent) for parent in reversed(PurePosixPath(root).parents)][given:]
    goals: Tree = dict.fromkeys(parents)
    goals |= {root.rstrip("/") + name or "/": content for name, content in tree.items()}
    found = _inspect(shell, goals, wanted)
    differences = Differences()
    for path, content in goals.items():
        present = found[path]
        if content is None:
            if present.kind == "missing":
                differences.folders.append(present.path)
            elif present.kind != "folder":
                raise HandoffError(f"{path} must be a folder, but is a file on the machine. Remove it first.")
        elif change := _change(present, content, wanted):
            differences.files.append(change)
    differences.parents = [path for path in differences.folders if path in parents]
    return differences


def _change(present: Present, content: Content, wanted: Permissions) -> Change | None:
    if present.kind == "folder":
        raise HandoffError(f"{present.path} is a folder on the machine. To copy into it, end destination with a slash.")
    if present.kind not in ("file", "missing"):
        raise HandoffError(f"{present.path} is {present.kind} on the machine, so it is not replaced.")
    mode = content.mode if wanted.mode == "preserve" else wanted.mode
    send = present.kind == "missing" or not content.matches(present.digest)
    if send or mode not in (None, present.mode) or not present.rightly_owned:
        return Change(present, content, present.mode if mode is None else mode, send)
    return None


def _inspect(shell: Shell, paths: Iterable[str], wanted: Permissions) -> dict[str, Present]:
    # In the order in which ls lists them.
    calls = list(in_batches(("inspect", wanted.owner, wanted.group), sorted(paths, key=to_bytes)))
    replies = iter([to_text(reply).split("\n")[:-1] for reply in shell.call(calls)])
    found = {}
    for call in calls:
        kinds, listing, digests, owned = (next(replies) for _ in range(4))
        files = []
        for path, line in zip(map(str, call[3:]), kinds, strict=True):
            kind, _, target = line.partition(" ")
            found[path] = Present(kind, target or path)
            if kind == "file":
                files.append(found[path])
                found[path].rightly_owned = not (wanted.owner or wanted.group) or path in owned
        if not len(files) == len(listing) == len(digests):
            raise HandoffError(f"Files near {call[3]} changed, or could not be read, while they were compared.")
        for present, entry, digest in zip(files, listing, digests, strict=True):
            flags, _links, user, group, size, *_ = entry.split()
            present.digest, present.size = digest.split()[0].lstrip("\\"), int(size)
            if not shell.windows:
                present.mode, present.ids = _mode_of(flags), (user, group)
    return found


def _mode_of(flags: str) -> int:
    """From the first column of `ls -l`."""
    plain = sum(0o400 >> index for index, flag in enumerate(flags[1:10]) if flag not in "-ST")
    return plain | sum(0o4000 >> index for index, flag in enumerate(flags[3:10:3]) if flag in "sStT")
