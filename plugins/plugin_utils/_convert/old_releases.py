# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform 0.11 gives some expressions another value than later releases. Where it may be meant, we do not guess."""

from __future__ import annotations

from .._hcl.expressions import Expression, Literal, Operation
from .code import Code
from .kinds import BOOL
from .project import Unconvertible
from .scope import Scope

DOLLARS = "reads this as one $. If that is meant, write $"
DIVISION = "drops the remainder. If that is meant, put this in floor()"
_BOOLEAN = "spells this boolean 1 or 0. If that is meant, write its value so, in quotes"


def may_be_old(scope: Scope) -> bool:
    return all(module.files.suits_0_11 for module in scope.module.lineage())


def refuse_if_old(scope: Scope, expression: Expression, difference: str, quote: str | None = None) -> None:
    if expression.span.source.name.endswith((".tf", ".tf.json")) and may_be_old(scope):
        reason = f'Terraform 0.11 {difference}; for a later release, set required_version = ">= 0.12"'
        raise Unconvertible(expression.span, reason, quote=quote)


def check_spelling(scope: Scope, expressions: list[Expression], codes: list[Code]) -> None:
    """Of values that are about to become text."""
    for expression, code in zip(expressions, codes, strict=True):
        if code.kind == BOOL and not isinstance(expression, Literal | Operation):
            refuse_if_old(scope, expression, _BOOLEAN)
