# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's expressions as Jinja. Names are in references.py, and functions in calls.py."""

from __future__ import annotations

import operator
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

from .._hcl import expressions as hcl
from .._hcl.expressions import Expression
from .._language.plain import to_number
from .calls import call
from .code import (
    UNKNOWN,
    Binding,
    Code,
    Statement,
    access,
    as_bool,
    as_number,
    as_text,
    choose,
    compose,
    constant,
    function,
    mapping,
    sequence,
    statement,
    with_value,
)
from .kinds import ANY, BOOL, NATURAL, NUMBER, WORD, Kind
from .loops import comprehension
from .old_releases import DIVISION, DOLLARS, check_spelling, may_be_old, refuse_if_old
from .references import module_splat, resolve
from .scope import Scope
from .text import choose_text, concatenate, from_pieces, pieces_of

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": operator.mod}
_ORDER = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_EQUALITY = {"==": operator.eq, "!=": operator.ne}
_LOGIC = {"&&": ("and", operator.and_), "||": ("or", operator.or_)}


def translate(scope: Scope, expression: Expression) -> Code:
    if name := scope.context.secrets.name_for(expression):
        return scope.context.variables.supply(name, f"the text at {expression.span.where}", secret=True)
    match expression:
        case hcl.Literal(value=str(text)):
            parts = scope.context.secrets.split(text)
            if any(isinstance(part, str) and "$$" in part for part in parts):
                refuse_if_old(scope, expression, DOLLARS, quote="$$")
            return concatenate(*(part if isinstance(part, str) else scope.code(part) for part in parts))
        case hcl.Literal(value=value):
            return constant(value)
        case hcl.Template():
            codes = list(map(scope.code, expression.parts))
            check_spelling(scope, expression.parts, codes)
            return concatenate(*codes)
        case hcl.Tuple(items=items):
            return sequence([scope.code(item) for item in items])
        case hcl.Object():
            return _object(scope, expression)
        case hcl.Call(function="join", arguments=[hcl.Literal(value=""), hcl.For(key=None, condition=None) as loop]):
            return _repeated_text(scope, loop)
        case hcl.Call(function="floor", arguments=[hcl.Operation(operator="/") as quotient]):
            return function("floor", _operation(scope, quotient))
        case hcl.Call():
            return call(scope, expression)
        case hcl.Operation(operator="!!", operands=[operand]):
            return scope.code(operand)
        case hcl.Operation():
            if expression.operator == "/":
                refuse_if_old(scope, expression, DIVISION)
            return _operation(scope, expression)
        case hcl.Conditional():
            return _conditional(scope, expression)
        case hcl.For():
            return _for(scope, expression)
        case hcl.Splat():
            return module_splat(scope, expression) or _splat(scope, expression)
    code, keys = resolve(scope, expression)
    for key in keys:
        code = access(code, scope.code(key), strict=scope.trying)
    return code


def _object(scope: Scope, expression: hcl.Object) -> Code:
    pairs = list(zip(expression.keys, expression.values, strict=True))
    for key, value in pairs:
        scope.context.secrets.note(scope.module, str(getattr(key, "value", "")), value)
    return mapping([(as_text(scope.code(key)), scope.code(value)) for key, value in pairs])


def _alike(left: Code, right: Code) -> tuple[Code, Code]:
    """Beside text, a number or a boolean becomes text."""
    kinds = left.kind, right.kind
    if any(kind.is_text for kind in kinds) and any(kind.is_number or kind == BOOL for kind in kinds):
        return as_text(left), as_text(right)
    return left, right


def _conditional(scope: Scope, expression: hcl.Conditional) -> Code:
    condition = as_bool(scope.code(expression.condition))
    then, otherwise = _alike(scope.code(expression.then), scope.code(expression.otherwise))
    return (choose_text if then.kind.is_text and otherwise.kind.is_text else choose)(condition, then, otherwise)


def _operation(scope: Scope, expression: hcl.Operation) -> Code:
    sign, operands = expression.operator, [scope.code(operand) for operand in expression.operands]
    if sign == "!":
        return _apply("not {:f}", operator.not_, [as_bool(operands[0])], BOOL)
    if sign in _LOGIC:
        word, run = _LOGIC[sign]
        return _apply(f"{{:f}} {word} {{:f}}", run, list(map(as_bool, operands)), BOOL)
    if sign in _EQUALITY:
        if (alike := list(_alike(*operands))) != operands and may_be_old(scope):
            check_spelling(scope, expression.operands, operands)
            operands = alike  # There, 3 == "3".
        return _apply(f"{{:f}} {sign} {{:f}}", _EQUALITY[sign], operands, BOOL)
    numbers = list(map(as_number, operands))
    natural = all(number.kind == NATURAL for number in numbers)
    if len(numbers) == 1:
        return _apply("-{:a}", operator.neg, numbers, NUMBER)
    if sign in _ORDER:
        return _apply(f"{{:f}} {sign} {{:f}}", _ORDER[sign], numbers, BOOL)
    if sign == "%" and not natural:
        return function("modulo", *numbers)
    kind = NATURAL if natural and sign in "+*%" else NUMBER
    return _apply(f"{{:f}} {sign} {{:f}}", lambda a, b: to_number(_ARITHMETIC[sign](a, b)), numbers, kind)


def _apply(pattern: str, run: Callable[..., Any], operands: list[Code], kind: Kind) -> Code:
    code = compose(pattern, *operands, kind=kind, binding=Binding.OPERATOR)
    if all(operand.value is not UNKNOWN for operand in operands):
        with suppress(ArithmeticError, TypeError, ValueError):
            return with_value(code, run(*(operand.value for operand in operands)), operands)
    return code


def _iterate(scope: Scope, loop: hcl.For, stack: ExitStack) -> tuple[Scope, list[Code], Code]:
    """The scope of a loop's body, its Jinja variables, and what they run over."""
    collection = scope.code(loop.collection)
    kind, bind = collection.kind, scope.context.loop_variable
    value = stack.enter_context(bind(loop.value_name, kind.item or ANY))
    if kind.name == "set" or (kind.name == "list" and not loop.key_name):
        return scope.binding({loop.key_name or "": value, loop.value_name: value}), [value], collection
    key = stack.enter_context(bind(loop.key_name or "key", {"list": NATURAL, "map": WORD}.get(kind.name, ANY)))
    entries = compose("{:f} | dictsort(true)", collection) if kind.name == "map" else function("entries", collection)
    return scope.binding({loop.key_name or "": key, loop.value_name: value}), [key, value], entries


def _for(scope: Scope, loop: hcl.For) -> Code:
    with ExitStack() as stack:
        inner, names, collection = _iterate(scope, loop, stack)
        value = inner.code(loop.value)
        item = sequence([as_text(inner.code(loop.key)), value]) if loop.key else value
        condition = as_bool(inner.code(loop.condition)) if loop.condition else None
        items = comprehension(names, collection, item, condition)
    if not loop.key:
        return items
    if loop.grouped:
        return function("group", items, kind=Kind("map", Kind("list", value.kind)))
    return compose("dict({})", items, kind=Kind("map", value.kind), binding=Binding.ATOM)


def _repeated_text(scope: Scope, loop: hcl.For) -> Code:
    with ExitStack() as stack:
        inner, names, collection = _iterate(scope, loop, stack)
        body = pieces_of(as_text(inner.code(loop.value)))
    start = statement(f"for {', '.join(name.text for name in names)} in {{:t}}", collection)
    return from_pieces([start, *body, Statement("{% endfor %}")])


def _splat(scope: Scope, expression: hcl.Splat) -> Code:
    target = scope.code(expression.target)
    items = target if target.kind.is_sequence else replace(function("splat", target), members=None)
    kind = (target.kind.item or ANY) if target.kind.is_sequence else ANY
    with scope.context.loop_variable("item", kind) as item:
        return comprehension([item], items, scope.binding({"*": item}).code(expression.each))
