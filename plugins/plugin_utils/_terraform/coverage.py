# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Tells whether an encrypted plan leaves resources out, since its file does not give its targets away."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .._configuration.modules import Configuration, Module
from .._hcl.blocks import Block
from .._state.addresses import parse_address


def leaves_resources_out(plan: Mapping[str, Any], folder: Path) -> bool:
    """Tell whether a resource of the state or the configuration is missing. A whole plan lists even the unchanged.

    This cannot see that a new resource was left out if it has `enabled`, or a computed `count` or `for_each`.
    """
    changes = [change for change in plan.get("resource_changes", ()) if change["mode"] == "managed"]
    if not changes:
        return False  # A plan that only refreshes lists nothing either.
    planned = {change["address"] for change in changes}
    if not planned.issuperset(_stored(plan.get("prior_state", {}).get("values", {}).get("root_module", {}))):
        return True
    if all(change["change"]["actions"] in (["delete"], ["forget"]) for change in changes):
        return False  # A plan that destroys everything does not list what was never made.
    blocks = {".".join(part.name for part in parse_address(address)) for address in planned}
    return not blocks.issuperset(
        _declared(plan.get("configuration", {}).get("root_module", {}), Configuration(folder, "tofu").root)
    )


def _stored(module: Mapping[str, Any]) -> Iterator[str]:
    yield from (resource["address"] for resource in module.get("resources", ()) if resource["mode"] == "managed")
    for child in module.get("child_modules", ()):
        yield from _stored(child)


def _declared(module: Mapping[str, Any], source: Module) -> Iterator[str]:
    """Yield the address of each resource block that is sure to have an instance."""
    for resource in module.get("resources", ()):
        block = source.files.find("resource", resource["type"], resource["name"])
        if resource["mode"] == "managed" and _has_instances(resource, block):
            yield "".join(f"module.{name}." for name in source.names) + resource["address"]
    for name, call in module.get("module_calls", {}).items():
        if (child := source.child(name)) and _has_instances(call, child.call):
            yield from _declared(call.get("module", {}), child)


def _has_instances(described: Mapping[str, Any], block: Block | None) -> bool:
    # The JSON does not show `enabled`, so that comes from the files.
    if block is None or any(lifecycle.get("enabled") for lifecycle in block.blocks("lifecycle")):
        return False
    repeats = [described[key] for key in ("count_expression", "for_each_expression") if key in described]
    return all(expression.get("constant_value") not in (None, 0, "0", {}, []) for expression in repeats)
