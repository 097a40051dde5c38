# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`moved` blocks, and the addresses that they and `import` blocks hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .._common.errors import HandoffError
from .._hcl.expressions import Access, Expression, Literal, Name, literal
from .._hcl.parser import unquoted
from .._state.addresses import AddressPart, Key, format_key, parse_address
from .._state.model import Resource
from .modules import Module

Address = list[AddressPart]


def written_address(expression: Expression, key_of: Callable[[Expression], Key | None] = literal) -> Address:
    """Read an address that is written as a reference. `key_of` gives the value of what stands in brackets."""
    match unquoted(expression):
        case Name(name=name):
            return [AddressPart(name)]
        case Access(target=target, key=Literal(value=str() as name), span=span) if not span.text.endswith("]"):
            return [*written_address(target, key_of), AddressPart(name)]
        case Access(target=target, key=key):
            *before, last = written_address(target, key_of)
            return [*before, last._replace(key=key_of(key))]
    raise HandoffError(f"{expression.span.where} is not the address of a resource or a module.")


def format_address(address: Iterable[AddressPart]) -> str:
    return ".".join(part.name + format_key(part.key) for part in address)


def at_address(resource: Resource, address: Address) -> Resource:
    """Return a managed resource with another address."""
    *module, kind, last = address
    return resource._replace(module=format_address(module), type=kind.name, name=last.name, key=last.key)


class Move(NamedTuple):
    """One `moved` block. It holds in every instance of its module."""

    module: list[str]
    """The names in the address of that module: module, a, module, b."""
    old: Address
    new: Address
    where: str

    def applied_to(self, address: Address) -> Address | None:
        """Return the new address of a resource instance, or None if the block is not about it."""
        start, end = len(self.module), len(self.module) + len(self.old)
        if len(address) < end or [part.name for part in address[:start]] != self.module:
            return None
        old, new = self.old, self.new
        if old[-1].key is None and new[-1].key is None:
            # With no key on either side all instances move, and each keeps its key.
            old, new = ([*side[:-1], side[-1]._replace(key=address[end - 1].key)] for side in (old, new))
        return [*address[:start], *new, *address[end:]] if address[start:end] == old else None


def read_moves(root: Module) -> list[Move]:
    """Return the moves of all modules that are on disk."""
    return [
        Move(
            [word for name in module.names for word in ("module", name)],
            written_address(old),
            written_address(new),
            block.span.where,
        )
        for module in root.tree()
        for block in module.files.blocks("moved")
        if (old := block.get("from")) and (new := block.get("to"))
    ]


def final_address(address: Address, moves: Sequence[Move]) -> Address:
    """Follow a chain of moves. What is taken out of a module moves before that module does."""
    unused = sorted(moves, key=lambda move: -len(move.module) - len(move.old))
    while move := next((move for move in unused if move.applied_to(address)), None):
        address = move.applied_to(address) or address
        unused.remove(move)
    return address


def after_moves(resources: Sequence[Resource], moves: Sequence[Move]) -> list[Resource]:
    """Return managed resources with the addresses that the next apply gives them. None moves to one that is taken."""
    taken = {resource.address for resource in resources}
    moved = (at_address(resource, final_address(parse_address(resource.address), moves)) for resource in resources)
    return [old if new.address in taken else new for old, new in zip(resources, moved, strict=True)]
