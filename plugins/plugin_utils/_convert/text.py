# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Text with expressions in it, and the form in which a value stands in YAML.

Much here answers Ansible's ways with a template's result: it restores final newlines by counting them, from 2.19 it
keeps the type of a lone expression, and before 2.19 it prints numbers and reads text that looks like JSON.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from .code import UNKNOWN, Binding, Code, Statement, as_text, choose, compose, constant, label, statement
from .kinds import NATURAL, STRING, WORD

Piece = str | Code | Statement


class Jinja(str):
    """Text that Ansible is to evaluate. Any other string is data."""


def concatenate(*parts: Code | str) -> Code:
    codes = [constant(part) if isinstance(part, str) else as_text(part) for part in parts]
    known = all(isinstance(code.value, str) for code in codes)
    value = "".join(code.value for code in codes) if known else UNKNOWN
    if all(code.fixed for code in codes) and known:
        return constant(value)
    if len(codes := [code for code in codes if not code.fixed or code.value != ""]) == 1:
        return codes[0]
    return replace(from_pieces(piece for code in codes for piece in pieces_of(code)), value=value)


def choose_text(condition: Code, then: Code, otherwise: Code) -> Code:
    """Long text reads better between `{% if %}` and `{% endif %}`."""
    code = choose(condition, then, otherwise)
    if condition.fixed or not (then.setup or otherwise.setup or then.pieces or otherwise.pieces):
        return code
    rest = [Statement("{% else %}"), *pieces_of(otherwise)] if pieces_of(otherwise) else []
    return replace(code, pieces=(statement("if {:t}", condition), *pieces_of(then), *rest, Statement("{% endif %}")))


def pieces_of(code: Code) -> tuple[Piece, ...]:
    if code.fixed and isinstance(code.value, str):
        return (code.value,) if code.value else ()
    return code.pieces or (code,)


def from_pieces(loose: Iterable[Piece]) -> Code:
    pieces = tuple(_merged(loose))
    if any(isinstance(piece, Statement) or (isinstance(piece, str) and "\n" in piece[:-1]) for piece in pieces):
        return replace(_captured(pieces), pieces=pieces)
    codes = [piece if isinstance(piece, Code) else constant(piece) for piece in pieces]
    kind = WORD if all(code.kind in (WORD, NATURAL) for code in codes) else STRING
    code = compose(" ~ ".join(["{:f}"] * len(codes)), *codes, kind=kind, binding=Binding.OPERATOR)
    return replace(code, pieces=pieces)


def _merged(pieces: Iterable[Piece]) -> Iterator[Piece]:
    for is_text, run in itertools.groupby(pieces, lambda piece: isinstance(piece, str)):
        members = list(run)
        yield from ["".join(map(str, members))] if is_text else members


def _captured(pieces: Sequence[Piece]) -> Code:
    """The leading space keeps the text a string on every version."""
    body = _render(list(_merged([" ", *pieces])))
    name = label("text", body)
    return Code(f"{name}[1:]", STRING, setup=(f"{{% set {name} %}}{body}{{% endset %}}",))


def _render(pieces: Sequence[Piece]) -> str:
    output = []
    for before, piece in zip([None, *pieces], pieces, strict=False):
        if isinstance(piece, Code):
            output.append(f"{''.join(piece.setup)}{{{{ {piece} }}}}")
        elif isinstance(piece, Statement):
            output.append(piece.text)
        else:
            # A statement swallows the newline after it, and Jinja rewrites carriage returns.
            kept = "\n" * (isinstance(before, Statement) and piece.startswith("\n"))
            text = re.sub(r"\{+(?:[%#]|\Z)|\{\{+|\A#(?=jinja2)", lambda marks: f"{{{{ '{marks[0]}' }}}}", piece)
            output.append(kept + text.replace("\r", r"{% set cr = '\r' %}{{ cr }}"))
    return "".join(output)


def as_data(code: Code) -> Any:
    """What to write in YAML to get this value."""
    if code.fixed:
        return code.value
    if isinstance(code.members, list) and all(map(keeps_type, code.members)):
        return [as_data(item) for item in code.members]
    if isinstance(code.members, dict) and all(map(keeps_type, code.members.values())):
        return {key: as_data(item) for key, item in code.members.items()}
    if code.pieces and len(code.pieces) > 1:
        if not _may_be_json(code.pieces):
            return Jinja(_render(code.pieces) + "{{ '' }}" * _has_open_end(code.pieces))
        code = replace(from_pieces(code.pieces), kind=STRING)
    return Jinja(_render([compose("{:f} | string", code) if code.kind == STRING else code]))


def keeps_type(code: Code) -> bool:
    """Whether the value comes out of an Ansible variable as it went in."""
    return code.fixed or code.text.isidentifier() or not (code.kind.is_number or code.kind.name == "any")


def _may_be_json(pieces: Sequence[Piece]) -> bool:
    outline = "".join(
        piece if isinstance(piece, str) else "\0" if piece.kind == STRING else "0"
        for piece in pieces
        if not isinstance(piece, Statement)
    )
    if any(isinstance(piece, Statement) for piece in pieces):
        first = outline if isinstance(pieces[0], Statement) else outline[:1] + outline[:5].strip("\0")
        return bool(re.search(r"[{\[\0]|True|False", first))
    # Python reads it, so a comment may follow, or more of a tuple.
    return bool(re.fullmatch(r"(?:[{\[\0].*[}\]\0]|\0|\0*(?:True|False))[\0\s]*(?:[#,].*)?", outline, re.DOTALL))


def _has_open_end(pieces: Sequence[Piece]) -> bool:
    """Whether Ansible could miscount the final newlines, or be left with one value or none and not with text."""
    *_, before, last = pieces
    if isinstance(last, str) and not last.strip("\n"):
        return len(pieces) == 2 or not (isinstance(before, Code) and before.kind in (WORD, NATURAL))
    return isinstance(last, Statement) and isinstance(pieces[0], Statement)
