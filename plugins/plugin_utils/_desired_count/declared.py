# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The ECS services that a configuration asks for. It may be read only in part, so some answers are "unknown"."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from .._common.errors import suggest
from .._configuration.modules import Module
from .._configuration.moves import Address, format_address
from .._configuration.scope import ModuleScope
from .._hcl.blocks import Block
from .._hcl.expressions import Expression
from .._language.data import to_data
from .._language.errors import EvaluationError
from .._language.values import unmark_deeply
from .._state.addresses import AddressPart, Key, parse_address
from .._state.model import Resource
from .terms import TYPE


class Instance(NamedTuple):
    """One instance of a block, in which the block's arguments can be evaluated."""

    scope: ModuleScope
    block: Block
    label: str
    key: Key | None

    def value(self, expression: Expression) -> Any:
        """Return plain data, or raise `EvaluationError`."""
        return to_data(unmark_deeply(self.scope.value_in(self.block, self.label, self.key, expression))[0])

    def text(self, argument: str) -> str | None:
        """Return an argument, or None if it is not set or cannot be known."""
        with suppress(EvaluationError):
            if (expression := self.block.get(argument)) and (value := self.value(expression)) is not None:
                return str(value)
        return None

    @property
    def resource(self) -> Resource:
        """The instance of a service as a state would list it."""
        return Resource(self.scope.address, True, TYPE, self.block.labels[-1], self.key, {})


def declared_services(scope: ModuleScope) -> Iterator[Instance]:
    """Yield the services in and below a module, as far as they can be known."""
    for name in scope.module.files.names("resource", TYPE):
        if block := scope.module.files.find("resource", TYPE, name):
            label = f"{TYPE}.{name}"
            yield from (Instance(scope, block, label, key) for key in _keys(scope, block, label) or ())
    for name, child in scope.module.children.items():
        if child.call and any(module.files.names("resource", TYPE) for module in child.tree()):
            for key in _keys(scope, child.call, f"module.{name}") or ():
                yield from declared_services(scope.child(name, key))


def _keys(scope: ModuleScope, block: Block, label: str) -> list[Key | None] | None:
    try:
        return list(scope.repetitions(block, label))
    except EvaluationError:
        return None


class Step(NamedTuple):
    """A `module` or `resource` block on the way to an address."""

    scope: ModuleScope
    block: Block | None
    label: str
    part: AddressPart

    @property
    def keys(self) -> list[Key | None] | None:
        """The keys of the block's instances, or None if they cannot be known."""
        return _keys(self.scope, self.block, self.label) if self.block else None


def steps_to(root: ModuleScope, address: Address) -> Iterator[Step]:
    """Yield the blocks that an address names. They end early at a module that is not declared or not on disk."""
    scope = root
    for kind, part in zip(address[::2], address[1::2], strict=False):
        header = ("module",) if kind.name == "module" else ("resource", kind.name)
        names = [name for name in scope.module.files.names(*header) if fnmatchcase(name, part.name)]
        block = scope.module.files.find(*header, names[0]) if names else None
        yield Step(scope, block, f"{kind.name}.{names[0] if names else part.name}", part)
        if kind.name != "module" or "*" in part.name or not scope.module.child(part.name):
            return
        scope = scope.child(part.name, part.key)


def why_undeclared(root: ModuleScope, address: str) -> str | None:
    """Return a sentence of advice if the configuration certainly lacks an address."""
    if "*" in parse_address(address)[-1].name:
        return None
    for step in steps_to(root, parse_address(address)):
        key = step.part.key
        if not step.block:
            return suggest(address, _blocks_below(root.module))
        if key is None:
            continue
        if not step.block.get("for_each" if isinstance(key, str) else "count") and key != 0:
            return f"{step.label} has no {'for_each' if isinstance(key, str) else 'count'}."
        # A block with no instances is switched off, which is no slip in the address.
        if (keys := step.keys) and key not in keys and keys != [None]:
            return suggest(str(key), map(str, keys))
    return None


def _blocks_below(root: Module) -> list[str]:
    return [
        format_address(map(AddressPart, [*(f"module.{call}" for call in module.names), TYPE, name]))
        for module in root.tree()
        for name in module.files.names("resource", TYPE)
    ]
