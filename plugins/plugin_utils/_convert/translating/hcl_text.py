# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""An expression as HCL text: the user's own where that can stand alone, else written anew."""

from __future__ import annotations

import json
import re
import textwrap
from contextlib import suppress

from ..._common.errors import HandoffError
from ..._hcl import expressions as hcl
from ..._hcl.expressions import Expression
from ..._hcl.parser import parse_expression

_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_WIDTH = 100


def hcl_text(expression: Expression) -> str:
    """Return text that parses to this expression."""
    span = expression.span
    line_start = span.source.text.rfind("\n", 0, span.start) + 1
    indent = re.split(r"\S", span.source.text[line_start : span.start])[0]
    for text in (textwrap.dedent(indent + span.text), span.text):
        # An expression from JSON, or one that we have changed, has no text of its own.
        with suppress(HandoffError):
            if parse_expression(text, "") == expression:
                return text.strip()
    return _written(expression)


def _written(expression: Expression) -> str:
    match expression:
        case hcl.Literal(value=str()) | hcl.Template():
            return _template(expression)
        case hcl.Literal(value=value, digits=digits):
            return digits or json.dumps(value)
        case hcl.Name(name=name):
            return name
        case hcl.Tuple(items=items):
            return _bracketed("[", list(map(_written, items)), "]")
        case hcl.Object(keys=keys, values=values):
            return _bracketed(
                "{", [f"{_operand(key)} = {_written(value)}" for key, value in zip(keys, values, strict=True)], "}"
            )
        case hcl.Access(target=target, key=hcl.Literal(value=str() as name)) if _NAME.fullmatch(name):
            return f"{_target(target)}.{name}"
        case hcl.Access(target=target, key=key):
            return f"{_target(target)}[{_written(key)}]"
        case hcl.Splat(target=target, each=each):
            return f"{_target(target)}[*]{_written(each).removeprefix('*')}"
        case hcl.Call(function=function, arguments=arguments, expand=expand):
            return _bracketed(f"{function}(", list(map(_written, arguments)), "...)" if expand else ")")
        case hcl.Operation(operator=sign, operands=[operand]):
            return f"{sign}{_operand(operand)}"
        case hcl.Operation(operator=sign, operands=operands):
            return f" {sign} ".join(map(_operand, operands))
        case hcl.Conditional(condition=condition, then=then, otherwise=otherwise):
            return f"{_operand(condition)} ? {_operand(then)} : {_operand(otherwise)}"
        case hcl.For():
            return _loop(expression)
    raise TypeError(expression)


def _operand(expression: Expression) -> str:
    loose = isinstance(expression, hcl.Operation | hcl.Conditional | hcl.Name)
    return f"({_written(expression)})" if loose else _written(expression)


def _target(expression: Expression) -> str:
    loose = isinstance(expression, hcl.Operation | hcl.Conditional | hcl.Splat)
    return f"({_written(expression)})" if loose else _written(expression)


def _bracketed(opening: str, members: list[str], closing: str) -> str:
    line = f"{opening}{', '.join(members)}{closing}"
    if len(line) <= _WIDTH and "\n" not in line:
        return line
    return opening + "\n" + textwrap.indent(",\n".join(members), "  ") + "\n" + closing


def _loop(loop: hcl.For) -> str:
    head = f"for {', '.join(filter(None, (loop.key_name, loop.value_name)))} in {_written(loop.collection)} :"
    tail = ("..." if loop.grouped else "") + (f" if {_written(loop.condition)}" if loop.condition else "")
    if loop.key:
        return f"{{{head} {_written(loop.key)} => {_written(loop.value)}{tail}}}"
    return f"[{head} {_written(loop.value)}{tail}]"


def _template(expression: Expression) -> str:
    parts = expression.parts if isinstance(expression, hcl.Template) else [expression]
    pieces = []
    for part in parts:
        if isinstance(part, hcl.Literal) and isinstance(part.value, str):
            text = json.dumps(part.value, ensure_ascii=False)[1:-1]
            text = re.sub(r"\\[bf\\]", lambda found: {"b": r"\u0008", "f": r"\u000c"}.get(found[0][1], found[0]), text)
            text = re.sub(r"([$%])\{", r"\1\1{", text)
            # A $ before an interpolation would escape it.
            pieces.append(text if part is parts[-1] else re.sub(r"\$+\Z", r'${"\g<0>"}', text))
        else:
            pieces.append(f"${{{_written(part)}}}")
    return '"' + "".join(pieces) + '"'
