# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`try` and `can`. Jinja catches no errors, so each failure in an attempt has to come out as an undefined value."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from .._hcl import expressions as hcl
from .._hcl.expressions import Expression
from .code import UNKNOWN, Binding, Code, choose, compose, function
from .kinds import BOOL, common
from .scope import Scope


def first_success(scope: Scope, arguments: list[Expression]) -> Code:
    code = scope.code(arguments[-1])
    for argument in reversed(arguments[:-1]):
        attempt = _attempt(scope, argument)
        chosen = compose("{:f} | default({})", attempt, code, kind=common([attempt.kind, code.kind]))
        code = replace(chosen, value=attempt.value)
    return code


def succeeds(scope: Scope, arguments: list[Expression]) -> Code:
    return _is_defined(_attempt(scope, arguments[0]))


def _is_defined(code: Code) -> Code:
    return compose("{:f} is defined", code, kind=BOOL, binding=Binding.OPERATOR)


def _attempt(scope: Scope, expression: Expression) -> Code:
    scope = replace(scope, trying=True)
    code = scope.code(expression)
    for operand in reversed(list(_operands(scope, expression))):
        if operand.value is UNKNOWN or not (operand.fixed or operand.text.isidentifier()):
            code = replace(choose(_is_defined(operand), code, Code("undef()")), kind=code.kind, value=code.value)
    return code


def _operands(scope: Scope, expression: Expression) -> Iterator[Code]:
    """What must be defined for Jinja's own syntax to work, innermost first. Our filter passes an undefined value on."""
    conversions: list[str] = []  # `text` is the one that refuses a null.
    match expression:
        case hcl.Operation(operator="==" | "!=", operands=parts) | hcl.Tuple(items=parts) | hcl.Object(values=parts):
            pass
        case hcl.Template(parts=parts):
            conversions = ["text"]
        case hcl.Operation(operator=sign, operands=parts):
            conversions = ["text", "tobool" if sign in ("!", "&&", "||") else "tonumber"]
        case hcl.Conditional(condition=part):
            parts, conversions = [part], ["text", "tobool"]
        case hcl.For(collection=part):
            parts, conversions = [part], ["entries"]
        case hcl.Splat(target=part):
            parts = [part]
        case hcl.Call(function=name, arguments=inner) if name not in ("try", "can"):
            yield from (code for argument in inner for code in _operands(scope, argument))
            return
        case hcl.Access(target=target):
            yield from _operands(scope, target)
            return
        case _:
            return
    for part in parts:
        yield from _operands(scope, part)
        code = scope.code(part)
        for name in conversions:
            code = function(name, code)
        yield code
