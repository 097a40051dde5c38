# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A project's modules, and the resources in them that have provisioners."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from .._common.errors import HandoffError
from .._configuration.files import parse_file, read_folder
from .._hcl.blocks import Block
from .._hcl.expressions import Access, Expression, Literal, Name
from .._hcl.folder import Folder
from .._hcl.spans import SourceText, Span


class Unconvertible(Exception):
    def __init__(self, span: Span, reason: str, *, quote: str | None = None) -> None:
        """`quote` stands in for the text of `span`."""
        super().__init__(reason)
        self.span, self.quote = span, quote


class RootFolder:
    def __init__(self, folder: Path, variable_files: Sequence[Path]) -> None:
        self.folder = folder
        self._folders: dict[Path, Folder] = {}
        self.root = Module(self, folder)
        if not self.root.files:
            raise HandoffError(f"{folder} has no .tf files. Give the folder in which you run Terraform.")
        automatic = [folder / "terraform.tfvars", folder / "terraform.tfvars.json"]
        automatic += sorted([*folder.glob("*.auto.tfvars"), *folder.glob("*.auto.tfvars.json")])
        self.values: dict[str, Expression] = {}
        for path in [*filter(Path.is_file, automatic), *variable_files]:
            self.values |= parse_file(path, base=folder).arguments

    def files_in(self, folder: Path) -> Folder:
        """A module that is called many times is parsed once."""
        if (path := folder.resolve()) not in self._folders:
            self._folders[path] = read_folder(folder, base=self.folder)
        return self._folders[path]

    @cached_property
    def downloads(self) -> dict[str, Path]:
        """Where `terraform init` put each module."""
        manifest = self.folder / os.environ.get("TF_DATA_DIR", ".terraform") / "modules/modules.json"
        entries = [entry.literals() for entry in parse_file(manifest).blocks("Modules")] if manifest.is_file() else []
        return {entry["Key"]: self.folder / entry["Dir"] for entry in entries if entry.keys() >= {"Key", "Dir"}}


class Module:
    """A module as one `module` block calls it, or the root."""

    def __init__(
        self, project: RootFolder, folder: Path, parent: Module | None = None, call: Block | None = None
    ) -> None:
        self.project = project
        self.folder = folder
        self.parent = parent
        self.call = call or Block(Span(SourceText(str(folder), ""), 0, 0))
        """Empty for the root."""
        self.names: tuple[str, ...] = (*parent.names, *call.labels) if parent and call else ()
        self.files = project.files_in(folder)

    @cached_property
    def calls(self) -> dict[str, Block]:
        names = [block.labels[0] for file in self.files.declaring("module") for block in file.blocks("module", 1)]
        return {name: block for name in names if (block := self.files.find("module", name))}

    @cached_property
    def children(self) -> dict[str, Module]:
        """The called modules that are on disk."""
        folders = {name: self._locate(name) for name in self.calls}
        return {name: Module(self.project, path, self, self.calls[name]) for name, path in folders.items() if path}

    def _locate(self, name: str) -> Path | None:
        source = self.calls[name].get("source")
        path = self.project.downloads.get(".".join([*self.names, name]))
        if isinstance(source, Literal) and (local := self.folder / str(source.value).replace("\\", "/")).is_dir():
            path = local if str(source.value).startswith((".", "/")) else path or local
        if not path or not path.is_dir():
            return None
        if any(path.samefile(module.folder) for module in self.lineage()):
            raise HandoffError(f"The module {name} at {self.calls[name].span.where} calls itself.")
        return path

    def lineage(self) -> list[Module]:
        return [*(self.parent.lineage() if self.parent else []), self]

    def tree(self) -> Iterator[Module]:
        yield self
        for child in self.children.values():
            yield from child.tree()

    def local(self, name: str) -> Expression | None:
        blocks = [block for file in self.files.files("locals", name) for block in file.blocks("locals")]
        return next(filter(None, (block.get(name) for block in reversed(blocks))), None)

    def output(self, name: str) -> Expression | None:
        block = self.files.find("output", name)
        return block.get("value") if block else None

    def given(self, name: str) -> tuple[Module, Expression] | None:
        """A variable's value, and the module in which it is written."""
        if self.parent and (argument := self.call.get(name)):
            return self.parent, argument
        block = self.files.find("variable", name)
        value = (None if self.parent else self.project.values.get(name)) or (block.get("default") if block else None)
        return (self, value) if value else None

    @cached_property
    def resources(self) -> list[ProvisionedResource]:
        """Those with provisioners, as they are written."""
        files = self.files.declaring("provisioner")
        labels = dict.fromkeys(block.labels for file in files for block in file.blocks("resource", 2))
        blocks = filter(None, (self.files.find("resource", *pair) for pair in labels))
        found = [ProvisionedResource(self, block.labels[0], block.labels[1], block) for block in blocks]
        for block in (block for file in files for block in file.blocks("removed")):
            match reference(block.get("from") or Name(block.span, "")):
                case [*path, kind, name]:
                    found.append(ProvisionedResource(self, kind, name, block, tuple(path[1::2])))
        return [resource for resource in found if resource.provisioners]


@dataclass(eq=False)
class ProvisionedResource:
    module: Module
    type: str
    name: str
    block: Block
    below: tuple[str, ...] = ()
    """The modules that a `removed` block names on the way to its resource."""

    @cached_property
    def provisioners(self) -> list[Block]:
        return self.block.blocks("provisioner", 1)

    @property
    def is_removed(self) -> bool:
        """A `removed` block does not say whether its instances have keys."""
        return not self.block.labels

    @property
    def modules(self) -> tuple[str, ...]:
        return (*self.module.names, *self.below)

    @property
    def address(self) -> str:
        return "".join(f"module.{name}." for name in self.modules) + f"{self.type}.{self.name}"


def traversal(expression: Expression) -> tuple[Expression, list[Expression]]:
    """`a.b[c]` as `a` and its keys."""
    keys: list[Expression] = []
    while isinstance(expression, Access):
        keys.insert(0, expression.key)
        expression = expression.target
    return expression, keys


def reference(expression: Expression) -> list[str]:
    """The names at the start of `a.b.c[0].d`."""
    root, keys = traversal(expression)
    if not isinstance(root, Name):
        return []
    names = [root.name]
    for key in keys:
        if not (isinstance(key, Literal) and isinstance(key.value, str)):
            break
        names.append(key.value)
    return names
