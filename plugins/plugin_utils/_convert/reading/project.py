# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The project that is converted, with the values that its files give to its variables."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from ..._common.errors import HandoffError
from ..._configuration.modules import Configuration, Module
from ..._configuration.variables import automatic_files, read_values
from ..._hcl.expressions import Expression
from ..._hcl.folder import Folder

_Answer = TypeVar("_Answer")


class ConvertedProject(Configuration):
    """The values are never copied. They are read to find the secrets and the mistakes that a step would meet."""

    def __init__(self, folder: Path, variable_files: Sequence[Path]) -> None:
        super().__init__(folder)
        if not self.root.files:
            raise HandoffError(f"{folder} has no .tf files. Give the folder in which you run Terraform.")
        self.values = read_values([*automatic_files(folder), *variable_files], folder)
        self.answers: dict[tuple[object, Module, int], tuple[Expression, Any]] = {}

    def _read(self, folder: Path) -> Folder:
        # A YAML block cannot hold a carriage return, and a shell would take it for a part of the command.
        return super()._read(folder).without_crlf()


def _project_of(module: Module) -> ConvertedProject:
    return cast(ConvertedProject, module.configuration)


def remembered(function: Callable[[Module, Expression], _Answer]) -> Callable[[Module, Expression], _Answer]:
    """Ask about each expression once. In a large project, hundreds of steps lead to the same local values."""

    @functools.wraps(function)
    def ask(module: Module, expression: Expression) -> _Answer:
        answers, key = _project_of(module).answers, (function, module, id(expression))
        if key not in answers:
            # Keeping the expression keeps its id from being used again.
            answers[key] = expression, function(module, expression)
        answer: _Answer = answers[key][1]
        return answer

    return ask


def given(module: Module, name: str) -> tuple[Module, Expression] | None:
    """Return the expression that gives a variable its value, and the module in which it is written."""
    if module.parent and (argument := call_argument(module, name)):
        return module.parent, argument
    values = _project_of(module).values
    if not module.parent and name in values:
        return module, values[name]
    block = module.files.find("variable", name)
    return (module, default) if block and (default := block.get("default")) else None


def call_argument(module: Module, name: str) -> Expression | None:
    """Return an argument of the `module` block that calls this module."""
    return module.call.get(name) if module.call else None
