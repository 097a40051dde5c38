# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The resources that have provisioners. A playbook that the `ansible/ansible` provider runs counts as one."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ..._configuration.graph import Node, uses
from ..._configuration.modules import Module
from ..._configuration.references import leading_names
from ..._hcl.blocks import Block
from ..._hcl.expressions import Expression, Literal, Name
from ..._inventory.instances import PLAYBOOK_RESOURCE
from .actions import PLAYBOOK_ACTION, Trigger, playbook_triggers
from .inputs import inputs

_META_ARGUMENTS = ("connection", "when", "on_failure")
_OF_EVERY_RESOURCE = ("provisioner", "lifecycle", "depends_on", "count", "for_each", "provider")


@dataclass(eq=False)
class ProvisionedResource:
    """A `resource` block, or a `removed` block, in one call of its module."""

    module: Module
    type: str
    name: str
    block: Block
    below: tuple[str, ...] = ()
    """The modules that a `removed` block names on the way to its resource."""

    @cached_property
    def provisioners(self) -> list[Provisioner]:
        blocks = self.block.blocks("provisioner", 1)
        if self.type == PLAYBOOK_RESOURCE and self.block.labels:
            members = [member for member in self.block.members if member[0] not in _OF_EVERY_RESOURCE]
            blocks.insert(0, Block(self.block.span, (PLAYBOOK_RESOURCE,), members))
        steps = [Provisioner(self, block, number) for number, block in enumerate(blocks, 1)]
        triggers = enumerate(playbook_triggers(self.module, self.block), len(steps) + 1)
        return steps + [Provisioner(self, trigger.as_provisioner(), number, trigger) for number, trigger in triggers]

    @property
    def address(self) -> str:
        return "".join(f"module.{name}." for name in (*self.module.names, *self.below)) + f"{self.type}.{self.name}"

    @property
    def own_address(self) -> str:
        return self.address

    @property
    def creates_before_destroying(self) -> bool:
        settings = (keyword(block.get("create_before_destroy")) for block in self.block.blocks("lifecycle"))
        return any(setting in (True, "true") for setting in settings)

    def steps(self, *, destroy: bool) -> list[Provisioner]:
        """Return the provisioners that run at creation, or those that run at destruction."""
        return [provisioner for provisioner in self.provisioners if provisioner.destroys == destroy]


@dataclass(eq=False)
class Provisioner:
    resource: ProvisionedResource
    block: Block
    number: int
    """Its place among the resource's provisioners, from 1."""
    trigger: Trigger | None = None
    """For an action, what makes it run."""

    def __str__(self) -> str:
        return f"{self.block.span.where}: {self.title} of {self.resource.type}.{self.resource.name}"

    @property
    def title(self) -> str:
        if self.trigger:
            return self.trigger.action.written
        return "the playbook" if self.kind == PLAYBOOK_RESOURCE else f'provisioner "{self.kind}"'

    @property
    def is_of_the_provider(self) -> bool:
        return self.kind in (PLAYBOOK_RESOURCE, PLAYBOOK_ACTION)

    @property
    def connects(self) -> bool:
        return self.kind != "local-exec" and not self.is_of_the_provider

    @property
    def kind(self) -> str:
        return self.block.labels[0]

    @property
    def destroys(self) -> bool:
        return keyword(self.block.get("when")) == "destroy"

    @property
    def continues(self) -> bool:
        return keyword(self.block.get("on_failure")) == "continue"

    @cached_property
    def arguments(self) -> dict[str, Expression]:
        """Its own arguments. A null is as good as none."""
        return _without_nulls(
            {name: value for name, value in self.block.arguments.items() if name not in _META_ARGUMENTS}
        )

    @cached_property
    def connection(self) -> dict[str, Expression]:
        """The arguments of its `connection` block over those of the resource's. A null gives the default back."""
        blocks = [*self.resource.block.blocks("connection"), *self.block.blocks("connection")]
        return _without_nulls({name: value for block in blocks for name, value in block.arguments.items()})

    @cached_property
    def variables(self) -> list[Node]:
        """The input variables that it uses, however indirectly."""
        if self.kind == PLAYBOOK_RESOURCE:
            return []  # Its arguments are read from the state.
        connection = self.connection if self.connects else {}
        return [
            node
            for argument in (*self.arguments.values(), *connection.values())
            for module, value in inputs(self.resource.module, argument, self.resource.block)
            for _, node in uses(module, value)
            if node and node.kind == "variable"
        ]


def _without_nulls(arguments: dict[str, Expression]) -> dict[str, Expression]:
    return {name: value for name, value in arguments.items() if value != Literal(value.span, None)}


def keyword(expression: Expression | None) -> object:
    """Return the word of an argument such as `when`, which older configurations put in quotes."""
    match expression:
        case Name(name=word) | Literal(value=word):
            return word
    return None


def provisioned_resources(module: Module) -> list[ProvisionedResource]:
    """Return those of one module, in the order in which they are written."""
    signs = [("provisioner",), ("resource", PLAYBOOK_RESOURCE), ("action_trigger",)]
    files = [file for sign in signs for file in module.files.declaring(*sign)]
    labels = dict.fromkeys(block.labels for file in files for block in file.blocks("resource", 2))
    blocks = filter(None, (module.files.find("resource", *pair) for pair in labels))
    found = [ProvisionedResource(module, block.labels[0], block.labels[1], block) for block in blocks]
    for block in (block for file in module.files.declaring("provisioner") for block in file.blocks("removed")):
        match leading_names(block.get("from") or Name(block.span, "")):
            case [*path, kind, name]:
                found.append(ProvisionedResource(module, kind, name, block, tuple(path[1::2])))
    return [resource for resource in found if resource.provisioners]
