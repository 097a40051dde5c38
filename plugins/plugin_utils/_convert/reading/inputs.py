# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that goes into the value of an expression when the playbook runs."""

from __future__ import annotations

from collections.abc import Iterator

from ..._configuration.graph import Node, declared, remembered, uses, value_of
from ..._configuration.modules import Module
from ..._hcl.blocks import Block
from ..._hcl.expressions import Expression


def inputs(module: Module, expression: Expression, owner: Block | None) -> Iterator[tuple[Module, Expression]]:
    """Yield the expression, and those of the variables, local values and outputs that it uses, however indirectly.

    `owner` is the block whose `for_each` gives `each.value`. A resource is read from state, so the search ends there.
    """
    pending, seen = [(module, expression, owner)], set[tuple[Module, int]]()
    while pending:
        module, expression, owner = pending.pop()
        if (module, id(expression)) in seen:
            continue
        seen.add((module, id(expression)))
        yield module, expression
        pending += _direct_inputs(module, expression)
        items = owner.get("for_each") if owner else None
        if items and any(reference.names[:2] == ["each", "value"] for reference, _ in uses(module, expression)):
            pending.append((module, items, None))


@remembered
def _direct_inputs(module: Module, expression: Expression) -> list[tuple[Module, Expression, Block | None]]:
    nodes = dict.fromkeys(named for _, node in uses(module, expression) for named in _named_values(node))
    return [
        (*value, node.module.call if node.kind == "variable" else None) for node in nodes if (value := value_of(node))
    ]


def _named_values(node: Node | None) -> list[Node]:
    if node and node.kind == "module" and (child := node.module.children.get(node.labels[0])):
        return declared(child, "output", 1)
    return [node] if node else []
