# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a plan's file tells with no program: its states, its changes as bytes, and the options that `show` omits."""

from __future__ import annotations

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .._state.current import read_current
from .._state.paths import select

# Field numbers of the `Plan` message in planfile.proto. Both programs have the first three.
_VARIABLES = 2
_TARGETS = 5
_CHANGES = 3
_OPENTOFU_EXCLUDES = 6
_TERRAFORM_APPLY_TIME_VARIABLES = 28
_UNDERSTOOD = {
    1: "version",
    2: "variables",
    3: "resource_changes",
    4: "output_changes",
    5: "target_addrs",
    6: "exclude_addrs",
    13: "backend",
    14: "terraform_version",
    15: "relevant_attributes",
    16: "force_replace_addrs",
    17: "ui_mode",
    18: "resource_drift",
    19: "check_results",
    21: "timestamp",
    22: "function_results",
    25: "applyable",
    26: "complete",
    28: "apply_time_variables",
    29: "state_store",
}
"""The fields that cause nothing but changes of resources and outputs. That of actions, for one, is not among them."""

# Those of `ResourceInstanceChange` and its `Change`. A plain change has no move, import or deposed object.
_ADDRESS, _DEPOSED, _CHANGE = 13, 7, 9
_PLAIN_RESOURCE = {8: "provider", 9: "change", 10: "private", 11: "required_replace", 12: "action_reason", 13: "addr"}
_ACTION, _VALUE, _SENSITIVE = 1, 2, {"delete": 3, "create": 4}
_PLAIN_CHANGE = {
    1: "action",
    2: "values",
    3: "before_sensitive_paths",
    4: "after_sensitive_paths",
    7: "before_identity",
    8: "after_identity",
}
_REPLACEMENT = ["delete", "create"]
_ACTIONS_OF_VALUES = {b"\x01": ["create"], b"\x05": ["delete"], b"\x06": _REPLACEMENT, b"\x07": _REPLACEMENT}
"""For a creation, a deletion and a replacement in either order, what happens to each of its values."""

_VARINT, _FIXED_64, _BYTES, _FIXED_32 = 0, 1, 2, 5
# A variable is its type and its value in MessagePack. This is the type `string`, then a length in one of four forms.
_STRING = re.compile(rb'\x92\xc4\x08"string"(?:[\xa0-\xbf]|\xd9.|\xda..|\xdb....)(.*)', re.DOTALL)


class PlanOptions(NamedTuple):
    """The addresses of `-target` and `-exclude`, and the ephemeral variables that Terraform was given."""

    targets: list[str]
    excludes: list[str]
    ephemeral_variables: list[str]


class Side(NamedTuple):
    """An object that a change deletes or creates."""

    action: str
    digest: bytes
    """That of its values, and of which of them are sensitive."""


class StoredChange(NamedTuple):
    """One entry of `resource_changes`."""

    address: str
    deposed: str
    digest: bytes
    """That of all that the file says about the change."""
    sides: list[Side]
    """Empty unless it is a creation, a deletion or a replacement, with no move or import and of no deposed object."""


class StoredPlan(NamedTuple):
    changes: list[StoredChange]
    inputs: frozenset[bytes]
    """A digest of each variable, each data source and each sensitive value of the state."""
    has_more: bool
    """Whether it may do anything but change resources and outputs."""


def read_plan_state(path: Path, *, refreshed: bool) -> dict[str, Any] | None:
    """Return the state that a plan was made on, as it was stored or as the providers found it.

    It is None if the plan is encrypted or only a bookmark to a remote run.
    """
    if not zipfile.is_zipfile(path):
        return None
    with zipfile.ZipFile(path) as archive:
        return dict(json.loads(archive.read("tfstate" if refreshed else "tfstate-prev")))


def read_stored_plan(path: Path) -> StoredPlan | None:
    """Return the changes in a plan's file, or None if it is encrypted or only a bookmark to a remote run."""
    fields = _plan_fields(path)
    if fields is None or not (document := read_plan_state(path, refreshed=True)):
        return None
    state = read_current(document)
    inputs = [
        *_values(fields, _VARIABLES),
        *((resource.address, resource.attributes) for resource in state.resources if not resource.managed),
        *(value for one in state.resources for place in one.sensitive for value in select(one.attributes, place)),
        *(output.value for output in state.outputs.values() if output.sensitive),
    ]
    changes = list(map(_stored_change, _values(fields, _CHANGES)))
    return StoredPlan(changes, frozenset(map(_digest, inputs)), bool(dict(fields).keys() - _UNDERSTOOD))


def read_plan_options(path: Path) -> PlanOptions | None:
    """Return what a plan's file records, or None if it is encrypted or only a bookmark to a remote run."""
    if (fields := _plan_fields(path)) is None:
        return None

    def texts(wanted: int) -> list[str]:
        return [value.decode(errors="replace") for value in _values(fields, wanted)]

    return PlanOptions(texts(_TARGETS), texts(_OPENTOFU_EXCLUDES), texts(_TERRAFORM_APPLY_TIME_VARIABLES))


def read_text_variables(path: Path) -> dict[str, str]:
    """Return those of a plan's variables that are strings. `show` cannot tell them if it needs them itself."""
    variables = {}
    for number, entry in _plan_fields(path) or ():
        if number == _VARIABLES:
            (_, name), (_, value) = _fields(entry)
            if string := _STRING.fullmatch(dict(_fields(value)).get(1, b"")):
                variables[name.decode()] = string[1].decode()
    return variables


def _stored_change(message: bytes) -> StoredChange:
    outer = list(_fields(message))
    by_number = dict(outer)
    inner = list(_fields(by_number.get(_CHANGE, b"")))
    values = _values(inner, _VALUE)
    is_plain = by_number.keys() <= _PLAIN_RESOURCE.keys() and dict(inner).keys() <= _PLAIN_CHANGE.keys()
    actions = _ACTIONS_OF_VALUES.get(dict(inner).get(_ACTION, b""), []) if is_plain else []
    sides = [
        Side(action, _digest([value, sorted(_values(inner, _SENSITIVE[action]))]))
        for action, value in zip(actions, values, strict=False)
    ]
    # Lists of paths are sets, in an order that differs from one plan to the next.
    digest = _digest([values, sorted(inner), sorted(field for field in outer if field[0] != _CHANGE)])
    address, deposed = (by_number.get(number, b"").decode() for number in (_ADDRESS, _DEPOSED))
    return StoredChange(address, deposed, digest, sides if len(actions) == len(values) else [])


def _digest(value: object) -> bytes:
    return hashlib.sha256(repr(value).encode()).digest()


def _values(fields: list[tuple[int, bytes]], wanted: int) -> list[bytes]:
    return [value for number, value in fields if number == wanted]


def _plan_fields(path: Path) -> list[tuple[int, bytes]] | None:
    try:
        with zipfile.ZipFile(path) as archive:
            return list(_fields(archive.read("tfplan")))
    except (OSError, zipfile.BadZipFile, zlib.error, KeyError):
        return None


def _fields(message: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the number and the bytes of each integer, string or nested message in a message of Protocol Buffers."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        number, encoding = divmod(tag, 8)
        if encoding == _VARINT:
            start, position = position, _varint(message, position)[1]
            yield number, message[start:position]
        elif encoding == _BYTES:
            length, start = _varint(message, position)
            position = start + length
            yield number, message[start:position]
        else:
            position += {_FIXED_64: 8, _FIXED_32: 4}[encoding]


def _varint(message: bytes, position: int) -> tuple[int, int]:
    """Return the number at a position, and the position after it. Each byte holds 7 bits, the lowest first."""
    value = shift = 0
    while True:
        has_more, bits = divmod(message[position], 128)
        value, shift, position = value | bits << shift, shift + 7, position + 1
        if not has_more:
            return value, position
