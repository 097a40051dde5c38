# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Opens the documents that a state holds as text, such as user data, however large or deep they are."""

from __future__ import annotations

import base64
import zlib
from contextlib import suppress
from typing import Any

import yaml

LARGEST = 1 << 20
"""The most bytes of user data that are read. Clouds allow 16 to 256 KiB."""

_DEEPEST = 64
_MOST_VALUES = 2_000_000
_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader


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
    if sum(map(text.count, ("[", "{", "- ", "? "))) > _DEEPEST:
        check_yaml(text)
    try:
        document = yaml.load(text, _LOADER)
    except (yaml.YAMLError, RecursionError):
        raise Unreadable("is not valid YAML") from None
    return document if isinstance(document, dict) else {}


def check_yaml(text: str) -> None:
    """Refuse YAML that is not safe to load.

    Some thousand levels would crash the loader in C, and a few lines of aliases can stand for billions of values.
    """
    count, sizes = 0, dict[str | None, int]()
    unfinished: list[tuple[str | None, int]] = []
    try:
        for event in yaml.parse(text, _LOADER):
            count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
            if isinstance(event, yaml.CollectionStartEvent):
                unfinished.append((event.anchor, count))
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, start = unfinished.pop()
                sizes[anchor] = count - start
            if len(unfinished) > _DEEPEST:
                raise Unreadable("is nested too deeply")
            if count > _MOST_VALUES:
                raise Unreadable(f"has more than {_MOST_VALUES:,} values")
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise Unreadable("is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
