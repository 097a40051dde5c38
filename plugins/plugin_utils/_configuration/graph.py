# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's graph of dependencies, worked out only as far as it is asked for, since parsing is slow."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from .._hcl.blocks import Block
from .._hcl.expressions import Expression, Object, Tuple
from .modules import Module
from .references import Reference, leading_names, references

_LOCAL_NAMES = ("self", "count", "each", "path", "terraform", "tofu")
_CALL_ARGUMENTS = ("depends_on", "count", "for_each")

_Answer = TypeVar("_Answer")


class Node(NamedTuple):
    """Anything that has dependencies, in one call of its module."""

    module: Module
    kind: str
    """The word that starts its block, such as `resource`, `variable` or `provider`. `local` is one local value."""
    labels: tuple[str, ...]

    @property
    def written(self) -> str:
        """The text with which an expression refers to it."""
        prefix = {"variable": ("var",), "resource": ()}.get(self.kind, (self.kind,))
        return ".".join((*prefix, *self.labels))

    @property
    def block(self) -> Block | None:
        return self.module.files.find(self.kind, *self.labels)


class Edge(NamedTuple):
    node: Node
    is_explicit: bool
    """Whether `depends_on` made it, and not the use of a value."""


def remembered(function: Callable[[Module, Expression], _Answer]) -> Callable[[Module, Expression], _Answer]:
    """Ask about each expression once. In a large project, hundreds of steps lead to the same local values."""

    @functools.wraps(function)
    def ask(module: Module, expression: Expression) -> _Answer:
        answers, key = module.configuration.answers, (function, module, id(expression))
        if key not in answers:
            # Keeping the expression keeps its id from being used again.
            answers[key] = expression, function(module, expression)
        answer: _Answer = answers[key][1]
        return answer

    return ask


def given(module: Module, name: str) -> tuple[Module, Expression] | None:
    """Return the expression that gives a variable its value, and the module in which it is written."""
    if module.parent and (argument := call_argument(module, name)):
        return module.parent, argument
    values = module.configuration.values
    if not module.parent and name in values:
        return module, values[name]
    block = module.files.find("variable", name)
    return (module, default) if block and (default := block.get("default")) else None


def call_argument(module: Module, name: str) -> Expression | None:
    """Return an argument of the `module` block that calls this module."""
    return module.call.get(name) if module.call else None


def node_of(module: Module, reference: Reference) -> Node | None:
    """Return what a reference names, whether it is declared or not. None for `self`, `path` and their like."""
    match [reference.root, *reference.keys]:
        case ["var", str() as name, *_]:
            return Node(module, "variable", (name,))
        case ["local", str() as name, *_]:
            return Node(module, "local", (name,))
        case ["module", str() as name, *rest]:
            child = module.children.get(name)
            keyed = child and (call_argument(child, "count") or call_argument(child, "for_each"))
            match rest[1:] if keyed else rest:
                case [str() as output, *_] if child:
                    return Node(child, "output", (output,))
            return Node(module, "module", (name,))
        case ["data" | "resource" | "ephemeral" | "action" as kind, str() as resource_type, str() as name, *_]:
            return Node(module, kind, (resource_type, name))
        case [str() as resource_type, str() as name, *_] if resource_type not in _LOCAL_NAMES:
            return Node(module, "resource", (resource_type, name))
    return None


@remembered
def uses(module: Module, expression: Expression) -> list[tuple[Reference, Node | None]]:
    """Return each reference of an expression, with what it names."""
    return [(reference, node_of(module, reference)) for reference in references(expression)]


def value_of(node: Node) -> tuple[Module, Expression] | None:
    """Return the expression of a variable, a local value or an output, with the module in which it is written."""
    if node.kind == "variable":
        return given(node.module, *node.labels)
    value = {"local": node.module.local, "output": node.module.output}.get(node.kind, lambda *_: None)(*node.labels)
    return (node.module, value) if value else None


def declared(module: Module, kind: str, labels: int) -> list[Node]:
    """Return all of a module's blocks of one kind."""
    blocks = (block for file in module.files.declaring(kind) for block in file.blocks(kind, labels))
    return list(dict.fromkeys(Node(module, kind, block.labels) for block in blocks))


def needs(node: Node) -> Iterator[Edge]:
    """Yield what must be there before the node."""
    module = node.module
    if node.kind in ("variable", "local", "output"):
        if value := value_of(node):
            yield from _edges(*value)
        if node.kind == "output" and (block := node.block):
            yield from _edges(module, block.get("depends_on"), explicit=True)
    elif node.kind == "module":
        yield from _edges(module, node.block)
        for inner in child.tree() if (child := module.children.get(node.labels[0])) else ():
            yield from (Edge(part, False) for part in declared(inner, "resource", 2))
    else:
        # A provider may have several blocks, each with an alias.
        for block in module.files.blocks(node.kind, *node.labels):
            yield from _edges(module, block)
        if node.kind in ("resource", "data") and (own := node.block):
            chosen = own.get("provider")
            yield from _provider_edges(module, _provider_name(chosen) if chosen else node.labels[0].split("_")[0])
        for inner in module.lineage():
            for argument in _CALL_ARGUMENTS:
                yield from _edges(inner.parent, call_argument(inner, argument), explicit=argument == "depends_on")


def users(node: Node) -> Iterator[Edge]:
    """Yield what needs the node directly."""
    for candidate in dict.fromkeys(_possible_users(node)):
        if found := [edge.is_explicit for edge in needs(candidate) if edge.node == node]:
            yield Edge(candidate, any(found))
    if node.kind in ("resource", "output"):
        for inner in node.module.lineage():
            if inner.parent and (node.kind == "resource" or inner is node.module):
                yield Edge(Node(inner.parent, "module", inner.names[-1:]), False)


def _possible_users(node: Node) -> Iterator[Node]:
    module, text = node.module, node.written
    if node.kind == "output" and module.parent:
        module, text = module.parent, f"module.{module.names[-1]}"
    for file in module.files.files(text):
        for kind, labels in (("resource", 2), ("data", 2), ("action", 2), ("provider", 1), ("output", 1)):
            yield from (Node(module, kind, block.labels) for block in file.blocks(kind, labels))
        yield from (Node(module, "local", (name,)) for block in file.blocks("locals") for name in block.arguments)
        for call in file.blocks("module", 1):
            if not (child := module.children.get(call.labels[0])):
                yield Node(module, "module", call.labels)
                continue
            yield from (Node(child, "variable", (name,)) for name in call.arguments if name not in _CALL_ARGUMENTS)
            edges = (
                edge
                for name in _CALL_ARGUMENTS
                for edge in _edges(module, call.get(name), explicit=name == "depends_on")
            )
            if any(edge.node == node for edge in edges):
                for inner in child.tree():
                    yield from (*declared(inner, "resource", 2), *declared(inner, "data", 2))


def _provider_edges(module: Module, provider: str) -> Iterator[Edge]:
    """Yield what a provider's configuration needs. `provider` is its name in the module, with any alias after a dot."""
    name, _, alias = provider.partition(".")
    for block in module.files.blocks("provider", name):
        own_alias = _provider_name(word) if (word := block.get("alias")) else ""
        # A block with nothing else only says that the caller passes the provider in.
        if own_alias == alias and block.arguments.keys() - {"alias", "version"}:
            yield from _edges(module, block)
            return
    if isinstance(passed := call_argument(module, "providers"), Object):
        provider = dict(zip(map(_provider_name, passed.keys), map(_provider_name, passed.values), strict=True)).get(
            provider, provider
        )
    if module.parent:
        yield from _provider_edges(module.parent, provider)


def _provider_name(expression: Expression) -> str:
    return ".".join(leading_names(expression))


def _edges(module: Module | None, content: Block | Expression | None, *, explicit: bool = False) -> Iterator[Edge]:
    if not (module and content):
        return
    if isinstance(content, Block):
        for name, member in content.members:
            yield from _edges(module, member, explicit=name == "depends_on")
        return
    if explicit and isinstance(content, Tuple):
        addresses = [(item, leading_names(item)) for item in content.items]
        found = [Reference(item, names[0], list(names[1:])) for item, names in addresses if names]
        nodes = [node_of(module, reference) for reference in found]
    else:
        nodes = [node for _, node in uses(module, content)]
    yield from (Edge(node, explicit) for node in nodes if node)
