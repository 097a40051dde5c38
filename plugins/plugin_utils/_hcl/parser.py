# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Text to blocks. Errors name the file, the line and the likely cause, and quote nothing."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .blocks import Block
from .expressions import Expression, Literal, Object, Tuple
from .scanner import mask, scan_template
from .source import Source, Span
from .tree import read_body

MAX_BYTES = 16 << 20

_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HandoffError(f"{path} is larger than {MAX_BYTES >> 20} MiB, the limit for a configuration file.")
        data = path.read_bytes()
    except OSError as error:
        raise HandoffError(f"Cannot read {path}: {error.strerror}.") from error
    return data.decode(json.detect_encoding(data), errors="replace")


def parse_file(path: Path, base: Path | None = None) -> Block:
    """Messages name the file from `base`, if it is given."""
    return parse(read_text(path), os.path.relpath(path, base) if base else str(path))


def parse(text: str, name: str) -> Block:
    """A file's content. It is JSON if `name` ends in `.json`."""
    source = source_of(text, name)
    try:
        return _read_json(source) if name.endswith(".json") else read_body(mask(source))
    except RecursionError:
        raise HandoffError(f"Cannot parse {name}: it is nested too deeply.") from None


def parse_template(text: str, name: str) -> Expression:
    """A template file's line endings are part of its result."""
    return scan_template(Source(name, text))


def source_of(text: str, name: str) -> Source:
    return Source(name, text.removeprefix("\ufeff").replace("\r\n", "\n"))


def _read_json(source: Source) -> Block:
    try:
        document = json.loads(source.text, object_pairs_hook=tuple)
    except json.JSONDecodeError as error:
        raise source.error(error.pos, f"it is not valid JSON ({error.msg}).") from None
    if not isinstance(document, tuple):
        raise source.error(0, "it must hold a JSON object.")
    strings, span = _json_strings(source), Span(source, 0, 0)
    configuration = source.name.endswith((".tf.json", ".tofu.json"))
    return Block(
        span,
        members=[
            (key, _json_value(value, next(strings), strings, templates=configuration and key not in ("variable", "//")))
            for key, value in document
        ],
    )


def _json_strings(source: Source) -> Iterator[Span]:
    """Each key and string, as a source of its own: the JSON module does not say where a value stood."""
    line, position = 1, 0
    for string in _JSON_STRING.finditer(source.text):
        line += source.text.count("\n", position, string.start())
        position, text = string.start(), json.loads(string[0])
        yield Span(Source(source.name, text, line), 0, len(text))


def _json_value(value: Any, span: Span, strings: Iterator[Span], *, templates: bool) -> Expression:
    if isinstance(value, str):
        span = next(strings)
        return scan_template(span.source) if templates else Literal(span, value)
    if isinstance(value, list):
        return Tuple(span, [_json_value(item, span, strings, templates=templates) for item in value])
    if isinstance(value, tuple):
        keys, values = list[Expression](), list[Expression]()
        for name, member in value:
            keys.append(key := _json_value(name, span, strings, templates=templates))
            values.append(_json_value(member, key.span, strings, templates=templates and name != "//"))
        return Object(span, keys, values)
    return Literal(span, value)
