# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Making a machine match. Files are gathered beside their destination, and renamed only when all have arrived."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ansible.errors import AnsibleConnectionFailure

from .._common.errors import HandoffError
from .comparison import Change, Differences, Permissions, in_batches
from .dialects import Call
from .shell import Shell


def upload(
    shell: Shell, differences: Differences, wanted: Permissions, first: Sequence[Call], last: Sequence[Call]
) -> None:
    """One round trip for each few megabytes, however many files they are."""
    stage_name = f".handoff-upload-{shell.token}"
    # Two names may be links to one file.
    sent = {_staged(change, stage_name): change for change in differences.files if change.send}
    stages = sorted({posixpath.dirname(path) for path in sent})
    calls = [
        *first,
        *in_batches(("make_folders",), differences.folders),
        *in_batches(("make_stages",), stages),
    ]
    payload = bytearray()
    try:
        for path, change in sent.items():
            for block in change.content.blocks() if change.content.size else [b""]:
                if len(payload) + len(block) > shell.dialect.payload_limit:
                    shell.call([("limit_new_modes",), *calls], bytes(payload))
                    calls, payload = [], bytearray()
                calls.append(("receive", path, len(block)))
                payload += block
        calls += [*_settle(differences, wanted, stage_name), *in_batches(("remove",), stages), *last]
        shell.call([("limit_new_modes",), *calls], bytes(payload))
    except (AnsibleConnectionFailure, HandoffError, OSError):
        with suppress(AnsibleConnectionFailure, HandoffError):
            made = differences.folders[::-1]
            shell.call([*in_batches(("remove",), stages), *in_batches(("remove_empty_folders",), made)])
        raise


def _staged(change: Change, stage_name: str) -> str:
    folder, name = posixpath.split(change.present.path)
    return posixpath.join(folder, stage_name, name)


def _settle(differences: Differences, wanted: Permissions, stage_name: str) -> Iterator[Call]:
    """Set permissions and rename, with one command for all the files that need the same."""
    groups: dict[Call, dict[str, None]] = defaultdict(dict)
    ownership: list[Call] = [
        (verb, name) for verb, name in (("set_owner", wanted.owner), ("set_group", wanted.group)) if name
    ]
    for call in ownership:
        groups[call] = dict.fromkeys(path for path in differences.folders if path not in differences.parents)
    for change in differences.files:
        path = _staged(change, stage_name) if change.send else change.present.path
        calls: list[Call] = list(ownership)
        if change.send:
            calls.append(("move_into", posixpath.dirname(change.present.path)))
        if change.send and change.present.ids:
            calls.append(("keep_owner", *change.present.ids))
        if change.mode is not None:
            calls.append(("set_mode", f"{change.mode:04o}"))
        for call in calls:
            groups[call][path] = None
    # A change of owner clears the set-user-ID bit, so the mode comes after it.
    order = ["keep_owner", "set_owner", "set_group", "set_mode", "move_into"]
    for call in sorted(groups, key=lambda call: order.index(str(call[0]))):
        yield from in_batches(call, list(groups[call]))
