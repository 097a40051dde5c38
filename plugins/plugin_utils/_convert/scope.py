# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the names in an expression mean at one place in a project."""

from __future__ import annotations

import keyword
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from .._hcl.blocks import Block
from .._hcl.expressions import Expression
from .code import Code, as_text, compose, constant, sequence
from .kinds import ANY, WORD, Kind
from .loops import comprehension
from .project import Module, RootFolder
from .secrets import Secrets
from .text import concatenate
from .variables import Variables, identifier, unique

_RESERVED = re.compile(r"(?:var|local|module|tf|text|list)_.*|[\d_].*|instance|loop|lookup|query|range|now|none|self")


@dataclass
class Context:
    """What one conversion shares."""

    project: RootFolder
    output: Path
    translate: Callable[[Scope, Expression], Code]
    variables: Variables = field(default_factory=Variables)
    secrets: Secrets = field(default_factory=Secrets)
    attributes: set[str] = field(default_factory=set)
    """Those of machines that the inventory must expose."""
    _loop_names: list[str] = field(default_factory=list)

    @property
    def project_path(self) -> str:
        """As seen from the files that we write."""
        return os.path.relpath(self.project.folder.resolve(), self.output.resolve())

    @property
    def project_dir(self) -> Code:
        # Under the deploy playbook, playbook_dir is this collection's, and localhost has no inventory_dir.
        folder = Code("ansible_inventory_sources | first | dirname", WORD)
        if self.project_path != ".":
            folder = compose("[{}, {}] | path_join | normpath", folder, constant(self.project_path), kind=WORD)
        return self.define("project_dir", folder, "the Terraform folder, found from the first -i")

    def define(self, name: str, code: Code, origin: str, *, secret: bool = False) -> Code:
        """A variable with this value, unless the value exists only inside a `for`."""
        words = re.findall(r"\w+", " ".join((code.text, *code.setup))) if not code.fixed else []
        if set(words) & set(self._loop_names) or (code.text.isidentifier() and not code.fixed and not code.setup):
            return code
        return self.variables.define(name, code, origin, secret=secret)

    @contextmanager
    def loop_variable(self, wanted: str, kind: Kind = ANY) -> Iterator[Code]:
        name = identifier(wanted)
        name = f"each_{name}" if _RESERVED.fullmatch(name) or keyword.iskeyword(name) else name
        self._loop_names.append(unique(name, dict.fromkeys(self._loop_names, "taken"), None))
        try:
            yield Code(self._loop_names[-1], kind)
        finally:
            self._loop_names.pop()


@dataclass(frozen=True)
class Instance:
    """One instance of a resource or module block: what `count`, `each` and `self` stand for."""

    block: Block
    key: Code | None
    attribute: Callable[[str], Code] | None = None
    machine: tuple[str, str] | None = None
    """The type and name of the resource whose instance, under the same key, is the play's host."""


@dataclass(frozen=True)
class Scope:
    context: Context
    module: Module
    caller: Scope | None = None
    """The scope of the `module` block."""
    known: dict[str, Code] = field(default_factory=dict)
    """The variables and locals that are translated so far."""
    instance: Instance | None = None
    names: Mapping[str, Code] = field(default_factory=dict)
    """Those that `for` and `templatefile` bind."""
    trying: bool = False
    """Inside `try` or `can`."""

    def code(self, expression: Expression) -> Code:
        return self.context.translate(self, expression)

    def binding(self, names: Mapping[str, Code]) -> Scope:
        return replace(self, names={**self.names, **names})

    def within(self, instance: Instance | None) -> Scope:
        return replace(self, instance=instance, names={}, trying=False)

    def child(self, module: Module, key: Code | None) -> Scope:
        return Scope(self.context, module, self.within(Instance(module.call, key)))

    def qualified(self, name: str) -> str:
        """Such as `module.web.var.port`."""
        return "".join(f"module.{step}." for step in self.module.names) + name

    def local_path(self, path: Code) -> Code:
        """A path on the controller, where Terraform would start a relative one at the project."""
        start = path.value if path.fixed else path.pieces[0] if path.pieces else None
        if (isinstance(start, str) and start.startswith(("/", "~"))) or start == self.context.project_dir:
            return path
        if path.fixed:
            return concatenate(self.context.project_dir, re.sub(r"^/(\./)+", "/", f"/{path.value}"))
        if isinstance(start, str):
            return concatenate(self.context.project_dir, "/", path)
        return compose("[{}, {:f} | expanduser] | path_join", self.context.project_dir, path, kind=WORD)

    def local_paths(self, paths: Code) -> Code:
        if isinstance(paths.members, list):
            return sequence([self.local_path(as_text(path)) for path in paths.members])
        with self.context.loop_variable("path") as path:
            return comprehension([path], paths, self.local_path(path))
