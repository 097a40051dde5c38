# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Describes an upload for `--diff`."""

from __future__ import annotations

from typing import Any

from .comparison import Change, Differences
from .shell import Shell


def describe(shell: Shell, differences: Differences, limit: int) -> list[dict[str, Any]]:
    """Return diffs as Ansible's callbacks print them. The text of files larger than `limit` is left out."""
    old = [change.present for change in differences.files if change.send and 0 < change.present.size <= limit]
    replies = shell.call([("read_file", present.path) for present in old]) if old else []
    before = {present.path: data for present, data in zip(old, replies, strict=True)}
    diffs = [_headed(path, before={"state": "absent"}, after={"state": "directory"}) for path in differences.folders]
    for change in differences.files:
        present = change.present
        if change.send:
            diffs.append(_headed(present.path, **_contents(change, before.get(present.path, b""), limit)))
        if present.mode is not None and change.mode != present.mode:
            diffs.append(_headed(present.path, before=f"mode {present.mode:04o}\n", after=f"mode {change.mode:04o}\n"))
        if not present.rightly_owned:
            diffs.append({"prepared": f"{present.path} changes its owner or group"})
    return diffs


def _headed(path: str, **sides: object) -> dict[str, Any]:
    return {"before_header": path, "after_header": path, **sides}


def _contents(change: Change, before: bytes, limit: int) -> dict[str, object]:
    if change.present.size > limit:
        return {"dst_larger": limit}
    if change.content.size > limit:
        return {"src_larger": limit}
    after = b"".join(change.content.blocks())
    if b"\0" in before or b"\0" in after:
        return {"src_binary" if b"\0" in after else "dst_binary": 1}
    return {"before": before.decode(errors="replace"), "after": after.decode(errors="replace")}
