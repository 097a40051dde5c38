# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The pieces of a template, put together by Terraform's rules for white space."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .expressions import Call, Conditional, Expression, For, Literal, Template
from .spans import Span


class Directive(NamedTuple):
    """A `%{ keyword ... }`, or without a keyword a `${ ... }`."""

    span: Span
    keyword: str
    names: list[str]
    expression: Expression | None
    strip_before: bool
    strip_after: bool


Piece = str | Directive
"""Text comes a line at a time, which is as far as `~` strips."""


def assemble(span: Span, pieces: list[Piece], *, flush: bool = False) -> Expression:
    match pieces:
        case [Directive(keyword="", expression=Expression() as alone)]:
            return alone  # "${list}" is the list itself.
    pieces = _strip(pieces)
    template, _ = _sequence(span, iter(_dedent(pieces) if flush else pieces), ())
    return template


def _strip(pieces: list[Piece]) -> list[Piece]:
    stripped: list[Piece] = []
    for before, piece, after in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
        if isinstance(piece, str) and isinstance(before, Directive) and before.strip_after:
            piece = piece.lstrip()
        if isinstance(piece, str) and isinstance(after, Directive) and after.strip_before:
            piece = piece.rstrip()
        stripped.append(piece)
    return stripped


def _dedent(pieces: list[Piece]) -> list[Piece]:
    """`<<-` takes away the indentation that all lines share. Blank lines stay as they are."""
    indents: dict[int, int] = {}
    for index, (before, piece) in enumerate(zip(["\n", *pieces], pieces, strict=False)):
        if isinstance(before, str) and before.endswith("\n"):
            if isinstance(piece, Directive):
                return pieces
            if piece.strip() or not piece.endswith("\n"):
                indents[index] = len(piece) - len(piece.lstrip())
    shared = min(indents.values(), default=0)
    return [p[shared:] if isinstance(p, str) and index in indents else p for index, p in enumerate(pieces)]


def _sequence(span: Span, pieces: Iterator[Piece], closers: tuple[str, ...]) -> tuple[Expression, str]:
    """The template up to one of `closers`, and which one it was."""
    parts: list[Expression] = []
    text, closer = "", ""
    for piece in pieces:
        if isinstance(piece, str):
            text += piece
        elif piece.keyword in closers:
            closer = piece.keyword
            break
        else:
            parts += [Literal(span, text), _directed(piece, pieces)]
            text = ""
    if closers and not closer:
        raise span.source.error(span.start, f"the template has no %{{ {closers[-1]} }}.")
    return Template(span, [*parts, Literal(span, text)]) if parts else Literal(span, text), closer


def _directed(directive: Directive, pieces: Iterator[Piece]) -> Expression:
    span = directive.span
    match directive:
        case Directive(keyword="", expression=Expression() as expression):
            return expression
        case Directive(keyword="if", expression=Expression() as condition):
            then, closer = _sequence(span, pieces, ("else", "endif"))
            otherwise = _sequence(span, pieces, ("endif",))[0] if closer == "else" else Literal(span, "")
            return Conditional(span, condition, then, otherwise)
        case Directive(keyword="for", names=[*key, value], expression=Expression() as collection):
            body, _ = _sequence(span, pieces, ("endfor",))
            return Call(span, "join", [Literal(span, ""), For(span, key[0] if key else None, value, collection, body)])
    raise span.source.error(span.start, f"this %{{ {directive.keyword} }} is incomplete or out of place.")
