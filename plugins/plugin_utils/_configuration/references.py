# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What an expression refers to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .._hcl.expressions import Access, Expression, For, Literal, Name, Splat

Keys = list[str | int | None]
"""The steps of a reference after its first name. None is a key that is worked out, or a splat."""


class Reference(NamedTuple):
    expression: Expression
    root: str
    keys: Keys

    @property
    def names(self) -> list[str]:
        """The root and the keys that are names."""
        return [self.root, *(key for key in self.keys if isinstance(key, str))]


def traversal(expression: Expression) -> tuple[Expression, list[Expression]]:
    """Return `a.b[c]` as `a` and its keys."""
    keys: list[Expression] = []
    while isinstance(expression, Access):
        keys.insert(0, expression.key)
        expression = expression.target
    return expression, keys


def leading_names(expression: Expression) -> list[str]:
    """Return the names at the start of `a.b.c[0].d`. A quoted address, as 0.11 and JSON write it, counts too."""
    if isinstance(expression, Literal):
        return str(expression.value).partition("[")[0].split(".")
    root, keys = traversal(expression)
    if not isinstance(root, Name):
        return []
    names = [root.name]
    for key in keys:
        if not (isinstance(key, Literal) and isinstance(key.value, str)):
            break
        names.append(key.value)
    return names


def children(expression: Expression) -> list[Expression]:
    members = (member if isinstance(member, list) else [member] for member in vars(expression).values())
    return [child for member in members for child in member if isinstance(child, Expression)]


def references(expression: Expression, bound: frozenset[str | None] = frozenset("*")) -> Iterator[Reference]:
    """Yield each whole reference, such as `var.a.b[0]`, except to the names that a `for` or a splat binds."""
    root, keys = traversal(expression.target if isinstance(expression, Splat) else expression)
    if isinstance(root, Name):
        after = traversal(expression.each)[1] if isinstance(expression, Splat) else None
        if root.name not in bound:
            steps = [*_known(keys), None, *_known(after)] if after is not None else _known(keys)
            yield Reference(expression, root.name, steps)
        inner = [*keys, expression.each] if isinstance(expression, Splat) else keys
    elif isinstance(expression, For):
        yield from references(expression.collection, bound)
        bound |= {expression.key_name, expression.value_name}
        inner = [child for child in children(expression) if child is not expression.collection]
    else:
        inner = children(expression)
    for child in inner:
        yield from references(child, bound)


def _known(keys: list[Expression]) -> Keys:
    return [key.value if isinstance(key, Literal) and isinstance(key.value, str | int) else None for key in keys]
