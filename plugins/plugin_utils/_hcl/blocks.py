# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Blocks and their arguments."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .expressions import Expression, Literal, Object, Tuple, literal
from .spans import Span


@dataclass
class Block:
    """A block, or a whole file.

    JSON and Terraform 0.11 do not tell a nested block from an argument that is a map, so `blocks` and `get` each accept
    both spellings.
    """

    span: Span = field(repr=False)
    labels: tuple[str, ...] = ()
    members: list[tuple[str, Expression | Block]] = field(default_factory=list)

    def blocks(self, kind: str, labels: int = 0) -> list[Block]:
        """The nested blocks of one kind, in order. `labels` says how many labels that kind has."""
        return [block for name, member in self.members if name == kind for block in _as_blocks(member, (), labels)]

    @cached_property
    def arguments(self) -> dict[str, Expression]:
        """Every member as an expression. A nested block is an object; of a repeated name the last one counts."""
        return {name: _as_expression(member) for name, member in self.members}

    def get(self, name: str) -> Expression | None:
        return self.arguments.get(name)

    def literals(self) -> dict[str, Any]:
        """Every member as a plain value. Raises `NotLiteral`."""
        return {name: literal(value) for name, value in self.arguments.items()}

    def overridden_by(self, other: Block) -> Block:
        """Merge the block of an override file. It replaces a nested block whole, except for `lifecycle`."""
        members = other.members
        if (own := self.blocks("lifecycle")) and (theirs := other.blocks("lifecycle")):
            merged = own[0].overridden_by(theirs[0])
            members = [(name, merged if name == "lifecycle" else member) for name, member in members]
        names = {name for name, _ in members}
        return replace(self, members=[member for member in self.members if member[0] not in names] + members)


def _as_expression(member: Expression | Block) -> Expression:
    if isinstance(member, Expression):
        return member
    keys: list[Expression] = [Literal(member.span, name) for name, _ in member.members]
    return Object(member.span, keys, [_as_expression(value) for _, value in member.members])


def _as_blocks(member: Expression | Block, labels: tuple[str, ...], wanted: int) -> Iterator[Block]:
    match member:
        case Block() if len(member.labels) == wanted:
            yield member
        case Tuple(items=items):
            for item in items:
                yield from _as_blocks(item, labels, wanted)
        case Object(keys=keys, values=values):
            members = [(str(literal(key)), value) for key, value in zip(keys, values, strict=True)]
            members = [(name, value) for name, value in members if name != "//"]
            if len(labels) == wanted:
                yield Block(member.span, labels, list(members))
            else:
                for label, value in members:
                    yield from _as_blocks(value, (*labels, label), wanted)
