# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The arguments of a backend or key provider."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, near_names
from .backends.base import NeedsBinary


class Arguments:
    """A reader of arguments that notes which were asked for, so that `finish` finds any that would be ignored.

    Each getter takes the argument's name, then the environment variables that stand in for it, best first.
    """

    def __init__(self, values: Mapping[str, Any], folder: Path, prefix: str = "") -> None:
        self._values = values
        self._folder = folder
        self._prefix = prefix
        self._asked: set[str] = set()
        self._lacking: list[str] = []
        self._delegated: list[str] = []
        self._blocks: list[Arguments] = []
        self.secrets: list[str] = []

    def value(self, name: str, *variables: str) -> Any:
        self._asked.add(name)
        value = self._values.get(name)
        return next(filter(None, map(os.environ.get, variables)), None) if value in (None, "") else value

    def text(self, name: str, *variables: str) -> str:
        value = self.value(name, *variables)
        if isinstance(value, list | dict):
            raise self._wrong(name, "one value")
        return "" if value is None else str(value)

    def required(self, name: str, *variables: str) -> str:
        if not (text := self.text(name, *variables)):
            self._lacking.append(self._prefix + name)
        return text

    def secret(self, name: str, *variables: str) -> str:
        self.secrets.append(text := self.text(name, *variables))
        return text

    def path(self, name: str, *variables: str) -> str:
        text = self.text(name, *variables)
        return text and self.locate(text)

    def locate(self, path: str) -> str:
        return str(self._folder / Path(path).expanduser())

    def flag(self, name: str, *variables: str, default: bool = False) -> bool:
        text = self.text(name, *variables).lower()
        if text not in ("", "0", "1", "false", "true"):
            raise self._wrong(name, "true or false")
        return text in ("1", "true") if text else default

    def texts(self, name: str) -> list[str]:
        value = self.value(name) or []
        return list(map(str, value if isinstance(value, list) else [value]))

    def mapping(self, name: str) -> dict[str, Any]:
        value = self.value(name) or {}
        if isinstance(value, list) and len(value) == 1:
            value = value[0]
        if not isinstance(value, dict):
            raise self._wrong(name, "a map")
        return value

    def block(self, name: str) -> Arguments:
        block = Arguments(self.mapping(name), self._folder, f"{self._prefix}{name}.")
        block.secrets = self.secrets
        self._blocks.append(block)
        return block

    def ignore(self, names: str) -> None:
        """Accept arguments, separated by spaces, that have no bearing on reading."""
        self._asked.update(names.split())

    def delegate(self, name: str, *variables: str) -> None:
        """Leave the reading to the binary if this argument is set."""
        if self.value(name, *variables) not in (None, False, "false"):
            self._delegated.append(self._prefix + name)

    def finish(self, owner: str) -> None:
        """Raise if an argument is lacking or was not understood. `owner` is such as "the s3 backend"."""
        every = [self, *self._blocks]
        unknown = [sentence for part in every for sentence in part._unknown()]
        if lacking := [name for part in every for name in part._lacking]:
            fault = f"In {self._folder}, {owner} lacks {' and '.join(lacking)}."
            raise HandoffError(" ".join([fault, *unknown, how_to_supply(lacking)]))
        if unknown:
            raise NeedsBinary(f"An argument of {owner} is not read directly. {' '.join(unknown)}")
        if delegated := [name for part in every for name in part._delegated]:
            raise NeedsBinary(f"With {' and '.join(delegated)} set, {owner} is not read directly.")

    def _unknown(self) -> Iterator[str]:
        """Yield a sentence about each argument that was not asked for."""
        for name in sorted(self._values.keys() - self._asked):
            near = near_names(name, self._asked, likeness=0.8)
            hint = f" (did you mean {near[0]!r}?)" if near else ""
            yield f"{self._prefix + name!r} is unknown{hint}."

    def _wrong(self, name: str, expected: str) -> HandoffError:
        return HandoffError(f"The backend argument {self._prefix}{name} of {self._folder} must be {expected}.")


def how_to_supply(names: list[str]) -> str:
    lines = "".join("\n  " + name.replace(".", ":\n    ") + ": ..." for name in names)
    return f"Run `terraform init` there, give backend_config_files, or add these lines:\nbackend_config:{lines}"
