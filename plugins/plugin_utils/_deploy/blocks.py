# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a deployment must read from the `.tf` files, since a plan does not tell it."""

from __future__ import annotations

import json
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from .._configuration.graph import Node, declared, needs
from .._configuration.modules import Configuration, Module
from .._configuration.references import leading_names
from .._hcl.parser import parse
from .._terraform.plan import Plan

_SNAPSHOT = "tfconfig/"
_APPROVED_BLOCKS = ("resource", "data", "module", "locals", "output", "action", "removed")
"""The blocks that say what is applied. Jobs often write their own `provider` and `terraform` blocks."""


def find_dependencies(configuration: Configuration, resources: Iterable[str]) -> dict[str, frozenset[str]]:
    """Return the resources and data sources that each of these needs, directly or not. No address has keys."""
    direct: dict[Node, list[Node]] = {}
    starts = {resource: _node(configuration.root, resource) for resource in resources}
    return {resource: _needed(start, direct) for resource, start in starts.items() if start and start.block}


def output_dependencies(configuration: Configuration, name: str) -> frozenset[str]:
    """Return the resources and data sources that an output of the root module needs, directly or not."""
    return _needed(Node(configuration.root, "output", (name,)), {})


def resources_in_files(configuration: Configuration) -> Iterator[str]:
    """Yield each resource and data source that the files declare. A plan with no change does not tell them."""
    for module in configuration.root.tree():
        yield from map(_address, (*declared(module, "resource", 2), *declared(module, "data", 2)))


def declared_resources(document: Any) -> Iterator[tuple[str, bool]]:
    """Yield each resource and data source of a plan's configuration, and whether it has any provisioner."""

    def within(module: Any, prefix: str) -> Iterator[tuple[str, bool]]:
        yield from ((prefix + one["address"], "provisioners" in one) for one in module.get("resources", ()))
        for name, call in module.get("module_calls", {}).items():
            yield from within(call.get("module", {}), f"{prefix}module.{name}.")

    return within(document.get("configuration", {}).get("root_module", {}), "")


def has_destroy_provisioner(configuration: Configuration, resource: str) -> bool:
    block = (node := _node(configuration.root, resource)) and node.block
    moments = (one.get("when") for one in (block.blocks("provisioner", 1) if block else ()))
    return any(leading_names(moment) == ["destroy"] for moment in moments if moment)


def edited_files(approved: Plan, later: Plan) -> list[str]:
    """Return the files whose resources were not the same when two plans were made."""
    if not all(plan.path and zipfile.is_zipfile(plan.path) for plan in (approved, later)):
        # An encrypted plan shows only this, which lacks local values and the text of templates.
        before, now = (plan.document.get("configuration", {}).get("root_module", {}) for plan in (approved, later))
        return ["the configuration"] if now and before.get("resources") != now.get("resources") else []
    old, new = _snapshot(approved.path), _snapshot(later.path)
    differing = [name for name in sorted(old.keys() | new.keys()) if old.get(name) != new.get(name)]
    edited = [name for name in differing if _applied_text(name, old.get(name)) != _applied_text(name, new.get(name))]
    return [PurePosixPath(name).name for name in edited]


def _needed(start: Node, direct: dict[Node, list[Node]]) -> frozenset[str]:
    """`direct` keeps the edges that have been read, for the next call."""
    seen, waiting = {start}, [start]
    while waiting:
        node = waiting.pop()
        if node not in direct:
            direct[node] = [edge.node for edge in needs(node)]
        waiting += [needed for needed in direct[node] if needed not in seen]
        seen.update(direct[node])
    return frozenset(_address(node) for node in seen - {start} if node.kind in ("resource", "data"))


def _snapshot(path: Path | None) -> dict[str, bytes]:
    with zipfile.ZipFile(str(path)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name.startswith(f"{_SNAPSHOT}m-")}


def _applied_text(name: str, data: bytes | None) -> list[object]:
    if data is None:
        return []
    if name.endswith(".json"):
        return [blocks for kind, blocks in json.loads(data).items() if kind in _APPROVED_BLOCKS]
    file = parse("\n".join(data.decode("utf-8-sig").splitlines()), name)
    return [block.span.text for kind, block in file.members if kind in _APPROVED_BLOCKS]


def _node(root: Module, resource: str) -> Node | None:
    *path, kind, name = resource.split(".")
    module: Module | None = root
    for call in path[1::2]:
        module = module and module.child(call)
    return Node(module, "data" if len(path) % 2 else "resource", (kind, name)) if module else None


def _address(node: Node) -> str:
    return "".join(f"module.{name}." for name in node.module.names) + node.written
