# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The provisioners that stay in Terraform. They are left out of the playbook, or they would run twice."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..._common.errors import HandoffError, suggest
from ..._configuration.graph import Node, needs
from ..._configuration.modules import Module
from .order import resource_node
from .provisioners import ProvisionedResource, Provisioner
from .results import reader_of_output


class Staying:
    """Decides which steps stay. What is wanted comes first, so that a step which stays anyway is no problem."""

    def __init__(self, resources: list[ProvisionedResource], exclude: Sequence[str]) -> None:
        self.reasons: dict[Provisioner, str] = {}
        """Why each step stays, as the end of a sentence."""
        self.needed: list[str] = []
        """What reads the output of a playbook that the provider runs."""
        self.downloaded: list[str] = []
        """The `module` blocks whose provisioners the user cannot delete."""
        self._at_node: dict[Node, list[Provisioner]] = defaultdict(list)
        self._copies: dict[tuple[str, int], list[Provisioner]] = defaultdict(list)
        self._visited: set[tuple[Node, bool]] = set()
        for step in (step for resource in resources for step in resource.provisioners):
            self._at_node[resource_node(step.resource)].append(step)
            self._copies[_place(step)].append(step)

        self.keep((step for one in _excluded(resources, exclude) for step in one.provisioners), "it is excluded")
        downloads = {one: module for one in resources if (module := _downloaded(one.module)) and self._moving(one)}
        for resource, module in downloads.items():
            self.downloaded += [f"{module.call.span.where}: module {module.names[-1]}"] if module.call else []
            self.keep(resource.provisioners, "its module is downloaded")
        for resource in resources:
            if any(not step.destroys for step in self._moving(resource)) and (reader := reader_of_output(resource)):
                self.needed.append(reader)
                self.keep(resource.steps(destroy=False), "Terraform reads its output")

    def _moving(self, resource: ProvisionedResource) -> list[Provisioner]:
        return [step for step in resource.provisioners if step not in self.reasons]

    def keep(self, steps: Iterable[Provisioner], reason: str) -> None:
        """Keep these steps, and all those that could not then keep their place in Terraform's order."""
        pending = [(step, reason) for step in steps]
        for step, why in pending:
            if step in self.reasons:
                continue
            self.reasons[step], address = why, step.resource.own_address
            pending += ((copy, f"the same block stays for {address}") for copy in self._copies[_place(step)])
            # The playbook runs creation steps after the apply, and destroy-time steps before it.
            order = f"it must run {'after' if step.destroys else 'before'} a step of {address} that stays"
            pending += ((other, order) for other in self._bound_to(step) if other.destroys == step.destroys)

    def _bound_to(self, step: Provisioner) -> Iterable[Provisioner]:
        """Yield the other steps of its resource on that side of it, and those of all that the resource depends on."""
        own = step.resource.provisioners
        yield from own[step.number :] if step.destroys else own[: step.number - 1]
        start = resource_node(step.resource)
        nodes = [start]
        for node in nodes:
            if (node, step.destroys) not in self._visited:
                self._visited.add((node, step.destroys))
                upstream = [edge.node for edge in needs(node) if edge.node != start]
                nodes += upstream
                yield from (other for needed in upstream for other in self._at_node.get(needed, ()))


def _place(step: Provisioner) -> tuple[str, int]:
    """Return what the copies of a block have in common, if its module is called several times."""
    return step.block.span.source.name, step.block.span.start


def _excluded(resources: list[ProvisionedResource], exclude: Sequence[str]) -> Iterable[ProvisionedResource]:
    for address in exclude:
        is_module = address.split(".")[-2:-1] == ["module"]
        found = [
            one
            for one in resources
            if one.own_address == address or (is_module and one.own_address.startswith(f"{address}."))
        ]
        if not found:
            raise HandoffError(
                f"Cannot exclude {address!r}: give a resource or a module that has provisioners, without keys. "
                + suggest(address, [one.own_address for one in resources])
            )
        yield from found


def _downloaded(module: Module) -> Module | None:
    """Return the outermost call on the way to a module whose files `terraform init` puts back."""
    data = (module.configuration.folder / (os.environ.get("TF_DATA_DIR") or ".terraform")).resolve()
    return next((one for one in module.lineage()[1:] if one.folder.resolve().is_relative_to(data)), None)
