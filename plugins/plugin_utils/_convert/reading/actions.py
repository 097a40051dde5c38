# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The actions of the `ansible/ansible` provider that a resource triggers."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..._configuration.graph import Node
from ..._configuration.modules import Module
from ..._configuration.references import leading_names, traversal
from ..._hcl.blocks import Block
from ..._hcl.expressions import Expression, Tuple
from ..._inventory.instances import RANDOM_IDS

PLAYBOOK_ACTION = "ansible_playbook_run"


class Trigger(NamedTuple):
    resource: Block
    block: Block
    """The `action_trigger` block."""
    item: Expression
    """The item of its `actions` that names the action."""
    action: Node

    def as_provisioner(self) -> Block:
        configs = declared.blocks("config") if (declared := self.action.block) else []
        return Block(self.item.span, (PLAYBOOK_ACTION,), [member for config in configs for member in config.members])

    def problem(self) -> str | None:
        """Return why the action cannot be a creation step of the resource, if it cannot."""
        if not (declared := self.action.block):
            return "no action has this name"
        if len(_items(self.block.get("actions"))) > len(_playbook_items(self.block)):
            return "it takes turns with an action of another provider"
        events = {".".join(leading_names(event)) for event in _items(self.block.get("events"))}
        # Creating a terraform_data does nothing, so before it is as good as after.
        is_empty = self.resource.labels[0] in RANDOM_IDS and not self.resource.blocks("provisioner", 1)
        if events != {"after_create"} and not (is_empty and events == {"before_create"}):
            return "steps run only after_create. To run one after a change, use triggers_replace on a terraform_data"
        keys = [leading_names(key) for key in traversal(self.item)[1][2:]]
        has_same_items = declared.get("for_each") == self.resource.get("for_each")
        if keys not in ([], [["count", "index"]]) and not (keys == [["each", "key"]] and has_same_items):
            return "the action's key must be count.index, or each.key with the resource's own for_each"
        return None


def playbook_triggers(module: Module, resource: Block) -> Iterator[Trigger]:
    for block in (block for lifecycle in resource.blocks("lifecycle") for block in lifecycle.blocks("action_trigger")):
        for item in _playbook_items(block):
            yield Trigger(resource, block, item, Node(module, "action", tuple(leading_names(item)[1:3])))


def _playbook_items(trigger: Block) -> list[Expression]:
    return [item for item in _items(trigger.get("actions")) if leading_names(item)[:2] == ["action", PLAYBOOK_ACTION]]


def _items(expression: Expression | None) -> list[Expression]:
    return expression.items if isinstance(expression, Tuple) else []
