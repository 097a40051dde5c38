# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Provisioners whose result Terraform itself needs, so that an apply fails without them.

A configuration does not say why one thing depends on another, so this goes by signs. Using a machine's address is no
sign. Waiting for a `null_resource` is, since its provisioners are all that it does.
"""

from __future__ import annotations

import re
from collections import deque
from typing import NamedTuple

from ..._configuration.graph import Node, users, value_of
from ..._hcl.expressions import Literal
from ..._inventory.instances import PLAYBOOK_RESOURCE, RANDOM_IDS
from .file_reads import FileReads
from .order import resource_node
from .provisioners import ProvisionedResource, Provisioner

_COMPUTES_ONLY = re.compile(r"template_|cloudinit_|ignition_|ct_config|null_data_source|.*_policy_document$")
"""Data sources that read nothing."""
_READS_RESULTS = re.compile(r"local_|external$|http$|archive_|remote_|ssh|shell_|kubernetes_|consul_|vault_")
"""Data sources that read what a command may have made."""
_COPIES_A_MACHINE = re.compile(r"ami_from_instance|_image$|_snapshot$")
_PAUSE = re.compile(r"(?i)\b(?:start-)?sleep\b|\btimeout /t")
_PART_OF_A_WAIT = re.compile(
    r"(?i)(?:do |then )?\s*(?:(?:start-)?sleep|timeout|echo|while|until|for|if|done|fi|break|do|set|#|$)"
)


class NeededResult(NamedTuple):
    resource: ProvisionedResource
    user: Node
    """What needs it."""
    is_a_pause: bool

    def __str__(self) -> str:
        block, first = self.user.block, self.resource.steps(destroy=False)[0]
        name = f'provider "{self.user.labels[0]}"' if self.user.kind == "provider" else self.user.written
        verb = "is held back by the pause in" if self.is_a_pause else "depends on"
        value = value_of(self.user)
        where = block.span.where if block else value[1].span.where if value else self.user.module.folder
        return f"{where}: {name} {verb} the provisioners of {self.resource.address} ({first.block.span.where})."


def needed_result(resource: ProvisionedResource) -> NeededResult | None:
    """Return the nearest thing that cannot do without the resource's creation steps, if there is any."""
    steps = resource.steps(destroy=False)
    if not steps:
        return None
    pauses = any(map(_only_waits, steps))
    start = resource_node(resource), pauses or resource.type in RANDOM_IDS, False
    queue, seen = deque([start]), {start}
    files = FileReads(steps)
    while queue:
        node, awaited, is_far = queue.popleft()
        for edge in users(node):
            # Behind another real resource, it is that resource which is waited for. Only files can matter there.
            is_real = node.kind == "resource" and node.labels[0] not in RANDOM_IDS and node != start[0]
            waits = awaited or (edge.is_explicit and (node.kind != "resource" or node == start[0]))
            reached = edge.node, waits and not (is_far or is_real), is_far or is_real
            if reached in seen:
                continue
            seen.add(reached)
            if files.is_needed_by(edge.node, awaited=reached[1]) or _reads_output(edge.node, resource):
                return NeededResult(resource, edge.node, False)
            if not reached[2] and _needs_results(edge.node, waits, pauses=pauses):
                return NeededResult(resource, edge.node, pauses and edge.node.kind == "resource")
            if edge.node.kind != "resource" or edge.node.labels[0] in RANDOM_IDS or files.may_be_written:
                queue.append(reached)
    return None


def _needs_results(node: Node, awaited: bool, *, pauses: bool) -> bool:
    """`awaited` tells whether the node waits for the provisioners, and does not just use a value."""
    name = node.labels[0]
    if node.kind == "provider":
        return True
    if node.kind == "data":
        return bool(_READS_RESULTS.match(name)) or (awaited and not _COMPUTES_ONLY.match(name))
    if node.kind == "module":
        return awaited and name not in node.module.children
    if node.kind != "resource" or not (block := node.block):
        return False
    if name in RANDOM_IDS:  # Its own steps keep their place in the playbook.
        return awaited and pauses and not block.blocks("provisioner", 1)
    return awaited or bool(_COPIES_A_MACHINE.search(name))


def _reads_output(node: Node, resource: ProvisionedResource) -> bool:
    """Tell whether the node uses what the playbook of an `ansible_playbook` resource printed."""
    if resource.type != PLAYBOOK_RESOURCE:
        return False
    value, block = value_of(node), node.block
    span = value[1].span if value else block.span if block else None
    return bool(span and re.search("ansible_playbook_std(?:out|err)", span.text))


def _only_waits(provisioner: Provisioner) -> bool:
    script = provisioner.arguments.get("command") or provisioner.arguments.get("inline")
    if not script:
        return False
    texts = [str(part.value) for part in script.walk() if isinstance(part, Literal)]
    text = ("\n" if "inline" in provisioner.arguments else " ").join(texts)
    return bool(_PAUSE.search(text)) and all(map(_PART_OF_A_WAIT.match, re.split(r"\s*(?:[;\n]|&&)\s*", text)))
