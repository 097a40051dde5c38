# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The expression tree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from .._common.errors import HandoffError
from .spans import Span


@dataclass(frozen=True)
class Expression:
    span: Span = field(compare=False, repr=False)

    def walk(self) -> Iterator[Expression]:
        """This expression and all within it, outermost first."""
        yield self
        for member in vars(self).values():
            for child in member if isinstance(member, list) else [member]:
                if isinstance(child, Expression):
                    yield from child.walk()


@dataclass(frozen=True)
class Literal(Expression):
    value: str | int | float | bool | None
    digits: str = field(default="", compare=False, repr=False)
    """A number with a fraction or an exponent as it was written, since a float is not exact."""


@dataclass(frozen=True)
class Name(Expression):
    name: str


@dataclass(frozen=True)
class Template(Expression):
    """Parts joined as text. `%{if}` is a `Conditional` here, and `%{for}` a `join` over a `For`."""

    parts: list[Expression]


@dataclass(frozen=True)
class Tuple(Expression):
    items: list[Expression]


@dataclass(frozen=True)
class Object(Expression):
    keys: list[Expression]
    values: list[Expression]


@dataclass(frozen=True)
class Access(Expression):
    """`target.key` or `target[key]`."""

    target: Expression
    key: Expression


@dataclass(frozen=True)
class Splat(Expression):
    """`each` is evaluated for every item of `target`, which it knows by the name `*`."""

    target: Expression
    each: Expression


@dataclass(frozen=True)
class Call(Expression):
    function: str
    arguments: list[Expression]
    expand: bool = False
    """The last argument is followed by `...`."""


@dataclass(frozen=True)
class Operation(Expression):
    """An operator with one operand or two. `!!` is an operator here, which converts to a boolean."""

    operator: str
    operands: list[Expression]


@dataclass(frozen=True)
class Conditional(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@dataclass(frozen=True)
class For(Expression):
    """A list, or with `key` an object."""

    key_name: str | None
    value_name: str
    collection: Expression
    value: Expression
    key: Expression | None = None
    condition: Expression | None = None
    grouped: bool = False


class NotLiteral(HandoffError):
    """The value depends on a variable, a function or an operator."""


def literal(expression: Expression) -> Any:
    """The plain Python value of an expression that is made of literals alone."""
    match expression:
        case Literal(value=value):
            return value
        case Operation(operator="-", operands=[Literal(value=int() | float() as number)]):
            return -number
        case Tuple(items=items):
            return [literal(item) for item in items]
        case Object(keys=keys, values=values):
            return {str(literal(key)): literal(value) for key, value in zip(keys, values, strict=True)}
    raise NotLiteral(f"{expression.span.where} has an expression where a plain value is needed.")
