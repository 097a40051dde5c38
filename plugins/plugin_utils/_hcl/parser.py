# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Text to blocks. Errors name the file, the line and the likely cause, and quote nothing."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from .._common.errors import HandoffError
from .blocks import Block
from .expressions import Expression, Literal, Object, Tuple
from .outline import outline
from .scanner import mask, scan_template
from .spans import SourceText, Span
from .tree import read_body, read_expression

MAX_BLOCK_BYTES = 1 << 20

_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_JSON_KEY = re.compile(rf"({_JSON_STRING.pattern})\s*:\s*")
_JSON_READER = json.JSONDecoder(object_pairs_hook=tuple, parse_float=Decimal)
_SKIPPED_OBJECT = object()
_JSON_SKIPPER = json.JSONDecoder(object_pairs_hook=lambda _: _SKIPPED_OBJECT)
"""Checks JSON and finds where a value ends, without keeping it in memory."""


def parse(text: str, name: str, *, only: tuple[str, ...] = ()) -> Block:
    """Parse a file's content, which is JSON if `name` ends in `.json`.

    `only` is the kind of the top-level blocks that are wanted, and perhaps their first labels. It saves the time that
    other blocks would take, but the result may still hold some of them.
    """
    source = source_of(text, name)
    with _depth_limit(name):
        if name.endswith(".json"):
            return _read_json(source, only)
        return _read_blocks(source, only) if only else read_body(mask(source))


def parse_expression(text: str, name: str) -> Expression:
    """Parse a lone expression, which may run over several lines."""
    source = source_of(text, name)._replace(columns=True)
    with _depth_limit(name):
        return read_expression(mask(source, body=False))


def parse_template(text: str, name: str) -> Expression:
    """Parse a template. Its line endings are left alone, since they are part of its result."""
    with _depth_limit(name):
        return scan_template(SourceText(name, text))


def source_of(text: str, name: str) -> SourceText:
    text = text.removeprefix("\ufeff")
    crlf = frozenset(found.start() - removed for removed, found in enumerate(re.finditer("\r\n", text)))
    return SourceText(name, text.replace("\r\n", "\n"), crlf=crlf)


@contextmanager
def _depth_limit(name: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise HandoffError(f"Cannot parse {name}: it is nested too deeply.") from None


def _read_blocks(source: SourceText, only: tuple[str, ...]) -> Block:
    try:
        spans = [entry.span for entry in outline(source, only[0]) if entry.header[: len(only)] == only]
    except HandoffError:
        if len(source.text) > MAX_BLOCK_BYTES:
            raise
        # The parser names a mistake more exactly, and it takes the liberties of Terraform 0.11.
        return read_body(mask(source))
    _check_size(source, only, sum(span.end - span.start for span in spans))
    bodies = [read_body(mask(source, span.start, span.end)) for span in spans]
    return Block(Span(source, 0, 0), members=[member for body in bodies for member in body.members])


def _check_size(source: SourceText, only: tuple[str, ...], size: int) -> None:
    if size > MAX_BLOCK_BYTES:
        raise HandoffError(
            f"The {' '.join(only)} blocks of {source.name} are larger than {MAX_BLOCK_BYTES >> 20} MiB, which is the "
            "limit. Spread them over several files."
        )


def _read_json(source: SourceText, only: tuple[str, ...]) -> Block:
    try:
        is_object = _JSON_SKIPPER.decode(source.text) is _SKIPPED_OBJECT
    except json.JSONDecodeError as error:
        raise source.error(error.pos, f"it is not valid JSON ({error.msg}).") from None
    if not is_object:
        raise source.error(0, "it must hold a JSON object.")
    is_configuration = source.name.endswith((".tf.json", ".tofu.json"))
    members: list[tuple[str, Expression | Block]] = []
    position = 0
    while key := _JSON_KEY.search(source.text, position):
        name = json.loads(key[1])
        _, position = _JSON_SKIPPER.raw_decode(source.text, key.end())
        if only and name != only[0]:
            continue
        if len(only) == 1:
            _check_size(source, only, position - key.end())
        value, _ = _JSON_READER.raw_decode(source.text, key.end())
        strings = _json_strings(source, key.start())
        templates = is_configuration and name not in ("variable", "//")
        members.append((name, _json_value(value, next(strings), strings, templates=templates)))
    return Block(Span(source, 0, 0), members=members)


def _json_strings(source: SourceText, start: int) -> Iterator[Span]:
    """Yield each key and string as a text of its own, since the JSON module does not say where a value stood."""
    line, position = 1, 0
    for string in _JSON_STRING.finditer(source.text, start):
        line += source.text.count("\n", position, string.start())
        position, text = string.start(), json.loads(string[0])
        yield Span(SourceText(source.name, text, line), 0, len(text))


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
    if isinstance(value, Decimal):
        return Literal(span, float(value), str(value))
    return Literal(span, value)


def unquoted(expression: Expression) -> Expression:
    """Return a type or an address as an expression. JSON and Terraform 0.11 put those in quotes."""
    if isinstance(expression, Literal):
        return parse_expression(str(expression.value), expression.span.where)
    return expression
