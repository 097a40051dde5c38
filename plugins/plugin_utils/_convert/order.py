# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The order in which Terraform creates the resources that have provisioners."""

from __future__ import annotations

from collections.abc import Iterator

from .._hcl.blocks import Block
from .._hcl.expressions import Access, Expression, Literal, Tuple
from .project import Module, ProvisionedResource, RootFolder, reference, traversal

Node = tuple[Module, tuple[str, ...]]
"""Anything that can be referred to, such as `("var", "x")` or `("aws_instance", "web")`, in its module."""


def creation_order(project: RootFolder) -> list[ProvisionedResource]:
    resources = {(r.module, (r.type, r.name)): r for module in project.root.tree() for r in module.resources}
    if len(resources) < 2:
        return list(resources.values())
    ordered: list[ProvisionedResource] = []
    seen: set[Node] = set()
    # Not recursive, since a chain of references may be longer than Python's stack.
    stack: list[tuple[Node | None, Iterator[Node]]] = [(None, iter(resources))]
    while stack:
        node, needs = stack[-1]
        if needed := next((need for need in needs if need not in seen), None):
            seen.add(needed)
            stack.append((needed, _needs(*needed)))
        elif stack.pop() and node in resources:
            ordered.append(resources[node])
    return ordered


def _needs(module: Module, names: tuple[str, ...]) -> Iterator[Node]:
    match names:
        case ("var", name):
            if given := module.given(name):
                yield from _references(*given)
        case ("local", name):
            yield from _references(module, module.local(name))
        case ("output", name):
            yield from _references(module, module.files.find("output", name))
        case ("module", name):
            if child := module.children.get(name):
                yield from ((inner, (r.type, r.name)) for inner in child.tree() for r in inner.resources)
            yield from _references(module, module.calls.get(name))
        case _:
            kind, labels = ("data", names[1:]) if names[0] == "data" else ("resource", names)
            yield from _references(module, module.files.find(kind, *labels))
            for inner in module.lineage():
                for argument in ("depends_on", "count", "for_each"):
                    if inner.parent:
                        yield from _references(inner.parent, inner.call.get(argument), quoted=True)


def _references(module: Module, content: Block | Expression | None, *, quoted: bool = False) -> Iterator[Node]:
    if isinstance(content, Block):
        for name, member in content.members:
            yield from _references(module, member, quoted=name == "depends_on")
    elif quoted and isinstance(content, Tuple):
        for item in content.items:
            yield from _references(module, item, quoted=True)
    elif quoted and isinstance(content, Literal):  # As 0.11 and JSON write depends_on.
        yield from _node(module, str(content.value).partition("[")[0].split("."), None)
    elif content:
        accesses = [part for part in content.walk() if isinstance(part, Access)]
        inner = {id(part.target) for part in accesses}
        for part in (part for part in accesses if id(part) not in inner):
            keys = [str(key.value) if isinstance(key, Literal) else "" for key in traversal(part)[1]]
            yield from _node(module, reference(part), keys)


def _node(module: Module, names: list[str], keys: list[str] | None) -> Iterator[Node]:
    match names:
        case ["module", name, *_]:
            child = module.children.get(name)
            position = 2 if child and (child.call.get("count") or child.call.get("for_each")) else 1
            if child and keys and keys[position:]:
                yield child, ("output", keys[position])
            else:
                yield module, ("module", name)
        case ["data", kind, name, *_]:
            yield module, ("data", kind, name)
        case [kind, name, *_] if kind not in ("self", "count", "each", "path", "terraform"):
            yield module, (kind, name)
