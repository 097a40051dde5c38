# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `file` step: look at the destination, and upload what differs."""

from __future__ import annotations

import posixpath
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .comparison import Differences, compare_file
from .dialects import Call
from .diffs import describe
from .gate import Gate
from .permissions import Permissions
from .placement import Placer
from .survey import Present
from .tree import Tree
from .upload import Upload

# What is this small is sent along with the question, even if it then turns out not to be needed.
_SMALL_SIZE = 64 << 10
_SMALL_COUNT = 100


class Copy(NamedTuple):
    """What a task asks to have copied."""

    tree: Tree
    source: str | None
    """The source as the user wrote it, or None for `content`."""
    destination: str
    wanted: Permissions = Permissions()


def copy_tree(gate: Gate, copy: Copy, *, check_mode: bool = False, diff_limit: int | None = None) -> dict[str, Any]:
    """Return the task's result. With `diff_limit` it has a diff, which shows files up to that size."""
    shell = gate.shell
    if shell.windows and copy.wanted != Permissions():
        raise HandoffError("mode, owner and group do not apply to Windows. Leave them out, and use icacls.")
    placer = Placer(copy.tree, copy.source, copy.destination, copy.wanted, windows=shell.windows)
    if check_mode:
        replies = iter(gate.check(placer.calls))
    else:
        # A diff shows the old text, so that must be read before it is replaced.
        early = _early_upload(gate, copy, placer) if diff_limit is None else []
        replies = iter(gate.change([*placer.calls, *early]))
    root, differences, remember = placer.place(replies)
    uploaded = next(replies, None) is not None
    result = {"changed": bool(differences.paths), "destination": root, "changed_paths": differences.paths}
    if diff_limit is not None:
        result["diff"] = describe(shell, differences, diff_limit)
    if not check_mode and not uploaded and (differences.paths or remember or gate.record()):
        Upload(shell, differences, copy.wanted).send(remember, gate.record())
    return result


def _early_upload(gate: Gate, copy: Copy, placer: Placer) -> list[Call]:
    """Return calls that upload a small tree at once, in the simple cases that the machine can recognise by itself.

    They reply only if they have done so. Their paths start at the folder that the first of them enters.
    """
    folder, name = posixpath.split(placer.destination)
    is_home = not folder and name.startswith(("~", "$"))
    if gate.shell.windows or placer.folder_name or is_home or name in ("", ".", ".."):
        return []
    if len(copy.tree) > _SMALL_COUNT or sum(content.size for content in copy.tree.values() if content) > _SMALL_SIZE:
        return []
    root, differences = f"./{name}", Differences()
    for entry, content in copy.tree.items():
        if content is None:
            differences.folders.append(root + entry)
        elif change := compare_file(Present("missing", root + entry), content, copy.wanted):
            differences.files.append(change)
    upload = Upload(gate.shell, differences, copy.wanted)
    staged = upload.staged(root)
    if file := copy.tree[""]:
        start = [("begin_early_file", file.sha256()), *upload.opening(), ("inherit_permissions", staged)]
        end = list(upload.moves())
    elif entries := [staged + entry for entry in copy.tree if entry.count("/") == 1]:
        start = [("begin_early_folder",), *upload.opening()]
        end = [("end_early_folder", staged, *entries), ("remove_stages",)]
    else:
        return []
    return [*start, *upload.appends(), *upload.permissions(), *end, *gate.record(), ("reply",)]
