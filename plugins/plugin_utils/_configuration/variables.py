# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Input variables: where the root module's values come from, and what a declaration makes of a value."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from .._hcl.blocks import Block
from .._hcl.expressions import Expression
from .._hcl.parser import parse_expression, unquoted
from .._language.constraints import read_variable_type
from .._language.conversion import convert, to_bool
from .._language.data import from_data
from .._language.errors import Invalid, Unavailable
from .._language.evaluator import Evaluator
from .._language.types import ANY, PRIMITIVES, Type
from .._language.values import Null, Value, mark, unmark
from .files import parse_file


def automatic_files(folder: Path) -> list[Path]:
    """Return the files of values that Terraform reads without being told, in its order."""
    named = [folder / "terraform.tfvars", folder / "terraform.tfvars.json"]
    return [*filter(Path.is_file, named), *sorted([*folder.glob("*.auto.tfvars"), *folder.glob("*.auto.tfvars.json")])]


def read_values(files: Sequence[Path], base: Path) -> dict[str, Expression]:
    """Return the values in some `.tfvars` files, of which the last wins. Messages name the files from `base`."""
    return {name: value for path in files for name, value in parse_file(path, base).arguments.items()}


def is_secret(block: Block, constants: Evaluator) -> bool:
    """Tell whether a `variable` or `output` block forbids showing its value."""
    switches = filter(None, map(block.get, ("sensitive", "ephemeral")))
    return any(to_bool(constants.evaluate(switch)) for switch in switches)


def declared_type(block: Block, constants: Evaluator) -> Type:
    """Return the type of a `variable` or `output` block."""
    written = block.get("type")
    return read_variable_type(unquoted(written), constants.evaluate) if written else ANY


class Declaration:
    """A `variable` block. `constants` evaluates its arguments, which can refer to nothing."""

    def __init__(self, block: Block, constants: Evaluator) -> None:
        self.name = block.labels[0]
        self._block = block
        self.constants = constants

    @cached_property
    def type(self) -> Type:
        return declared_type(self._block, self.constants)

    @property
    def default(self) -> Value | None:
        written = self._block.get("default")
        return self.constants.evaluate(written) if written else None

    def from_text(self, text: str, origin: str) -> Value:
        """Read a value as from the command line, where a list or map is written in Terraform's syntax."""
        if not self._block.get("type") or self.type in PRIMITIVES:
            return from_data(text)
        return self.constants.evaluate(parse_expression(text, origin))

    def value(self, given: Value | None) -> Value | None:
        """Return the variable's value when it is given this one, or none. None means that it has no value."""
        nullable = self._block.get("nullable")
        if isinstance(unmark(given)[0], Null) and nullable and not to_bool(self.constants.evaluate(nullable)):
            given = None
        if given is None and (given := self.default) is None:
            return None
        try:
            return mark(convert(given, self.type), is_secret(self._block, self.constants))
        except Invalid as error:
            where = self._block.span.where
            raise Unavailable(
                f"The value of var.{self.name} does not suit its type at {where}. {error.cause}"
            ) from None


class Given(NamedTuple):
    """What the user gives in place of `-var` and `-var-file`. The values win over the files."""

    values: Mapping[str, Any]
    files: Sequence[Path]


class Inputs:
    """The values of the root module's variables, from the strongest source to the weakest."""

    def __init__(self, folder: Path, given: Given, deployed: Callable[[], Given]) -> None:
        """`deployed` returns what a deployment gives to Terraform. It is called only if `given` lacks a variable."""
        self._folder = folder
        self._sources: list[Callable[[], Given]] = [lambda: given, deployed, lambda: Given({}, automatic_files(folder))]
        self._read: dict[int, tuple[Mapping[str, Any], dict[str, Expression]]] = {}

    def find(self, declaration: Declaration) -> Value | None:
        """Return the value that is given for a variable, before its type and its default apply."""
        name = declaration.name
        for position, source in enumerate(self._sources):
            if position not in self._read:
                given = source()
                self._read[position] = given.values, read_values(given.files, self._folder)
            values, written = self._read[position]
            if name in values:
                value = from_data(values[name])
                is_text = isinstance(value, str) and declaration.type != ANY
                return declaration.from_text(value, f"the value of {name}") if is_text else value
            if name in written:
                return declaration.constants.evaluate(written[name])
        text = os.environ.get(f"TF_VAR_{name}")
        return None if text is None else declaration.from_text(text, f"TF_VAR_{name}")
