# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Opens the documents that a state holds as text, such as user data, however large or deep they are."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import yaml

LARGEST = 1 << 20
"""The most bytes of user data that are read. Clouds allow 16 to 256 KiB."""

_DEEPEST = 64


class Unreadable(Exception):
    """A document that cannot be read. The message completes "the document ...", and quotes none of it."""


def without_base64(text: str) -> bytes:
    with suppress(ValueError):
        return base64.b64decode("".join(text.split()), validate=True)
    return text.encode(errors="replace")


def decoded(recorded: str) -> str:
    """Return the text, without any Base64 and gzip around it."""
    data = without_base64(recorded)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = zlib.decompressobj(wbits=31).decompress(data, LARGEST + 1)
        except zlib.error:
            raise Unreadable("is broken gzip") from None
    if len(data) > LARGEST:
        raise Unreadable("is larger than 1 MiB")
    return data.decode("utf-8-sig", errors="replace")


def load_yaml(text: str) -> dict[str, Any]:
    """Load YAML with every scalar as text."""
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    try:
        # The loader in C is ten times as fast, but nesting of some thousand levels would crash the process.
        if sum(map(text.count, ("[", "{", "- ", "? "))) > _DEEPEST:
            _refuse_deep_nesting(yaml.parse(text, loader))
        document = yaml.load(text, loader)
    except (yaml.YAMLError, RecursionError):
        raise Unreadable("is not valid YAML") from None
    return document if isinstance(document, dict) else {}


def _refuse_deep_nesting(events: Iterator[yaml.Event]) -> None:
    depth = 0
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > _DEEPEST:
            raise Unreadable("is nested too deeply")
