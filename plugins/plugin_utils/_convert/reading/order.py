# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The order in which Terraform runs the provisioners of different resources."""

from __future__ import annotations

from ..._configuration.graph import Node, needs
from .provisioners import ProvisionedResource


def resource_node(resource: ProvisionedResource) -> Node:
    return Node(resource.module, "resource", (resource.type, resource.name))


def in_stages(resources: list[ProvisionedResource]) -> list[list[ProvisionedResource]]:
    """Return the resources in the order of creation. None depends on one of its own stage, or of a later one."""
    if len(resources) < 2:
        return [resources] if resources else []
    counted = set(map(resource_node, resources))
    depths: dict[Node, int] = {}  # The most of these resources on any path that ends at the node.
    waiting: dict[Node, list[Node]] = {}
    stack = list(map(resource_node, resources))
    while stack:  # Not recursive, since a chain of references may be longer than Python's stack.
        node = stack[-1]
        if node not in waiting:
            waiting[node] = [edge.node for edge in needs(node)]
            stack += [needed for needed in waiting[node] if needed not in waiting]
        elif stack.pop() not in depths:
            depths[node] = max((depths.get(needed, 0) for needed in waiting[node]), default=0) + (node in counted)
    numbers = sorted({depths[node] for node in counted})
    return [[resource for resource in resources if depths[resource_node(resource)] == number] for number in numbers]
