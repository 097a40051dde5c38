# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The tree of a project's modules. A module is found and parsed only when something in it is asked for."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._hcl.blocks import Block
from .._hcl.expressions import Expression, Literal
from .._hcl.folder import Folder
from .files import parse_file, read_folder, reads_tofu_files


class Configuration:
    """The files of a project and of the modules that it calls."""

    def __init__(self, folder: Path, binary_path: str | None = None) -> None:
        self.folder = folder
        self._tofu = reads_tofu_files(folder, binary_path)
        self.root = Module(self, folder)
        self._folders: dict[Path, Folder] = {}
        self.values: dict[str, Expression] = {}
        """What files of values give to the root module's variables, for a reader that needs them."""
        self.answers: dict[tuple[object, Module, int], tuple[Expression, Any]] = {}
        """What has been worked out about each expression. See `graph.remembered`."""

    def files_in(self, folder: Path) -> Folder:
        """Return a folder's files. A module that is called many times is parsed once."""
        if (path := folder.resolve()) not in self._folders:
            self._folders[path] = self._read(folder)
        return self._folders[path]

    def _read(self, folder: Path) -> Folder:
        return read_folder(folder, tofu=self._tofu, base=self.folder)

    @cached_property
    def downloads(self) -> dict[str, Path]:
        """Where `terraform init` put each module, by the dotted names of the calls that lead to it."""
        manifest = self.folder / (os.environ.get("TF_DATA_DIR") or ".terraform") / "modules/modules.json"
        entries = [entry.literals() for entry in parse_file(manifest).blocks("Modules")] if manifest.is_file() else []
        return {entry["Key"]: self.folder / entry["Dir"] for entry in entries if entry.keys() >= {"Key", "Dir"}}


class Module:
    """The root module, or a module as one `module` block calls it. It stands for all instances of that call."""

    def __init__(
        self, configuration: Configuration, folder: Path, parent: Module | None = None, call: Block | None = None
    ) -> None:
        self.configuration = configuration
        self.folder = folder
        self.parent = parent
        self.call = call
        self.names: tuple[str, ...] = (*parent.names, *call.labels) if parent and call else ()
        """The names of the calls that lead here from the root."""
        self._children: dict[str, Module | None] = {}

    @cached_property
    def files(self) -> Folder:
        return self.configuration.files_in(self.folder)

    @property
    def path(self) -> str:
        """The value of `path.module`."""
        return os.path.relpath(self.folder, self.configuration.folder)

    @cached_property
    def calls(self) -> dict[str, Block]:
        """The `module` blocks, by name."""
        return {name: block for name in self.files.names("module") if (block := self.files.find("module", name))}

    @property
    def children(self) -> dict[str, Module]:
        """The called modules that are on disk."""
        return {name: child for name in self.calls if (child := self.child(name))}

    def child(self, name: str) -> Module | None:
        """Return a called module, or None if there is no such call or the module is not on disk."""
        if name not in self._children:
            call = self.files.find("module", name)
            folder = self._locate(call) if call else None
            self._children[name] = Module(self.configuration, folder, self, call) if folder else None
        return self._children[name]

    def _locate(self, call: Block) -> Path | None:
        source = call.get("source")
        path = self.configuration.downloads.get(".".join([*self.names, *call.labels]))
        if isinstance(source, Literal) and (local := self.folder / str(source.value).replace("\\", "/")).is_dir():
            path = local if str(source.value).startswith((".", "/")) else path or local
        if not path or not path.is_dir():
            return None
        if any(path.samefile(module.folder) for module in self.lineage()):
            raise HandoffError(f"The module {call.labels[0]} at {call.span.where} calls itself.")
        return path

    def lineage(self) -> list[Module]:
        """Return the modules from the root down to this one."""
        return [*(self.parent.lineage() if self.parent else []), self]

    def tree(self) -> Iterator[Module]:
        """Yield this module and all below it that are on disk."""
        yield self
        for child in self.children.values():
            yield from child.tree()

    def local(self, name: str) -> Expression | None:
        # Override files come last.
        blocks = reversed(self.files.blocks("locals", holding=name))
        return next(filter(None, (block.get(name) for block in blocks)), None)

    def local_names(self) -> list[str]:
        return [name for block in self.files.blocks("locals") for name in block.arguments]

    def output(self, name: str) -> Expression | None:
        block = self.files.find("output", name)
        return block.get("value") if block else None
