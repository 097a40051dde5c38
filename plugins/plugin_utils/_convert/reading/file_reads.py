# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Whether Terraform reads a file that a step may have written. With `fileexists` or `try` it would miss it silently."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._configuration.graph import Node, uses, value_of
from ..._configuration.modules import Module
from ..._hcl.blocks import Block
from ..._hcl.expressions import Access, Call, Expression, Literal
from .inputs import inputs
from .provisioners import Provisioner

_ALWAYS_NEW = ("uuid", "timestamp", "bcrypt")
_TOLERANT = ("fileexists", "fileset", "try", "can")
_FILE_SOURCES = ("local_file", "local_sensitive_file", "archive_file")


class FileReads:
    """Judges what comes after the creation steps of one resource."""

    def __init__(self, steps: list[Provisioner]) -> None:
        commands = [step for step in steps if step.kind not in ("file", "remote-exec")]
        self.may_be_written = bool(commands)
        """Whether a step runs on the controller."""
        self._words = {
            word
            for step in commands
            for value in step.arguments.values()
            for word in _words(step.resource.module, value, step.resource.block)
        }

    def is_needed_by(self, node: Node, *, awaited: bool) -> bool:
        """`awaited` tells whether the node waits for the steps, and does not just use a value."""
        if not self.may_be_written:
            return False
        if node.kind == "data" and node.labels[0] in _FILE_SOURCES:
            return True
        block = node.block if node.kind in ("resource", "data") else None
        values = [(node.module, value) for value in _arguments(block)] if block else filter(None, [value_of(node)])
        calls = [(module, part) for module, value in values for part in value.walk() if isinstance(part, Call)]
        paths = [
            (module, call.arguments[0])
            for module, call in calls
            if call.function.removeprefix("template").startswith("file") and call.arguments
        ]
        tolerates = any(call.function in _TOLERANT for _, call in calls)
        return any(
            _is_late(*path, block) or (tolerates and (awaited or not self._words.isdisjoint(_words(*path, block))))
            for path in paths
        )


def _arguments(block: Block) -> Iterator[Expression]:
    for name, member in block.members:
        if name not in ("provisioner", "connection"):
            yield from _arguments(member) if isinstance(member, Block) else [member]


def _is_late(module: Module, path: Expression, owner: Block | None) -> bool:
    """Tell whether a path is known only during the apply. Terraform reads any other file while it plans."""
    pending, seen = [(module, path, owner)], set[int]()
    for origin in pending:
        for inner, value in inputs(*origin):
            if any(isinstance(part, Call) and part.function in _ALWAYS_NEW for part in value.walk()):
                return True
            for reference, node in uses(inner, value):
                if node and node.kind == "resource" and (block := node.block):
                    names = reference.names[len(node.written.split(".")) :]
                    # An attribute that the block does not set is the provider's to choose.
                    if not (argument := next(filter(None, map(block.get, names[:2])), None)):
                        return True
                    if id(argument) not in seen:
                        seen.add(id(argument))
                        pending.append((inner, argument, block))
    return False


def _words(module: Module, expression: Expression, owner: Block | None) -> set[str]:
    """Return the names of files and folders in an expression's text, and the variables that go into it."""
    words = set()
    for inner, value in inputs(module, expression, owner):
        keys = {id(part.key) for part in value.walk() if isinstance(part, Access)}
        texts = (str(part.value) for part in value.walk() if isinstance(part, Literal) and id(part) not in keys)
        words |= {word for text in texts for word in re.findall(r"\w[\w.-]*", text)}
        words |= {node.written for _, node in uses(inner, value) if node and node.kind == "variable"}
    return words
