# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What in Terraform may need the result of a resource's provisioners.

`deploy.yml` keeps the order whether or not this finds anything. It only decides whether the summary says that a plain
apply will not do, so it errs on that side. Merely using a machine's address is the one dependency that does not count.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator

from ..._configuration.graph import Node, users, value_of
from ..._inventory.instances import PLAYBOOK_RESOURCE, RANDOM_IDS
from .order import resource_node
from .provisioners import ProvisionedResource

_COMPUTES_ONLY = re.compile(r"template_|cloudinit_")
_COPIES_A_MACHINE = re.compile(r"ami_from_instance|_image$|_snapshot$")
_READS_A_FILE = re.compile(r"\bfile\w*\(|\btemplatefile\(")
_PAUSE = re.compile(r"(?i)\bsleep\b|\btimeout /t")


def waiting_for(resource: ProvisionedResource) -> str | None:
    """Say what may be unable to do without the resource's creation steps, if anything."""
    steps = resource.steps(destroy=False)
    may_write = any(step.kind not in ("file", "remote-exec") for step in steps)
    # Its steps are all that a null_resource does, and a pause is there for whatever comes next.
    pauses = any(_PAUSE.search(step.block.span.text) for step in steps)
    for node, awaits in _dependents(resource, is_awaited=pauses or resource.type in RANDOM_IDS):
        name, block = node.labels[0], node.block
        # The steps of a null_resource keep their order in provision.yml too.
        is_only_steps = name in RANDOM_IDS and (not pauses or bool(block and block.blocks("provisioner", 1)))
        is_needed = {
            "provider": True,
            "data": not _COMPUTES_ONLY.match(name),
            "module": awaits and name not in node.module.children,
            "resource": (awaits and not is_only_steps) or _COPIES_A_MACHINE.search(name),
        }.get(node.kind)
        if is_needed or (may_write and any(map(_READS_A_FILE.search, _texts(node)))):
            return f"{_place(node)} waits for the steps of {resource.address}"
    return None


def reader_of_output(resource: ProvisionedResource) -> str | None:
    """Say what uses the text that an `ansible_playbook` resource's playbook printed. Only the provider has that."""
    for node, _ in _dependents(resource) if resource.type == PLAYBOOK_RESOURCE else ():
        if any(re.search("ansible_playbook_std(?:out|err)", text) for text in _texts(node)):
            return f"{_place(node)} reads the output of {resource.address}"
    return None


def _dependents(resource: ProvisionedResource, *, is_awaited: bool = False) -> Iterator[tuple[Node, bool]]:
    """Yield all that depends on a resource, nearest first, and whether it waits and does not just use a value."""
    waiting = deque([(resource_node(resource), is_awaited)])
    seen = set(waiting)
    while waiting:
        node, awaits = waiting.popleft()
        for edge in users(node):
            if (reached := (edge.node, awaits or edge.is_explicit)) not in seen:
                seen.add(reached)
                waiting.append(reached)
                yield reached


def _texts(node: Node) -> list[str]:
    """Return the expressions that Terraform will still evaluate once the provisioner blocks are gone."""
    if value := value_of(node):
        return [value[1].span.text]
    members = block.members if node.kind != "module" and (block := node.block) else []
    return [member.span.text for name, member in members if name not in ("provisioner", "connection")]


def _place(node: Node) -> str:
    value = value_of(node)
    source = node.block or (value[1] if value else None)
    name = f'provider "{node.labels[0]}"' if node.kind == "provider" else node.written
    return f"{source.span.where if source else node.module.folder}: {name}"
