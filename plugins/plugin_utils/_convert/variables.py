# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The Ansible variables that stand for a project's variables, locals and resources."""

from __future__ import annotations

import itertools
import re
from dataclasses import dataclass, replace
from typing import Any

from .._common.secrets import may_hold_secret
from .code import Code, access, constant, sequence
from .kinds import STRING, Kind
from .text import Jinja, as_data, keeps_type

_TAG = re.compile(r"\{\{.*?\}\}|\{%.*?%\}", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_SHORT = 60


@dataclass
class Variable:
    origin: str
    data: Any = None
    secret: bool = False
    supplied: bool = False
    """By the user. It has `data` only if it can come from the environment."""


class Variables:
    def __init__(self) -> None:
        self._all: dict[str, Variable] = {}

    def define(self, name: str, code: Code, origin: str, *, secret: bool = False) -> Code:
        """A reference to a variable with this value."""
        if not keeps_type(code):
            if len(code.text) <= _SHORT and not code.setup and not secret:
                return code
            # Before 2.19 a number or a null survives only inside a list.
            boxed = replace(sequence([code]), members=None)
            return replace(access(self.define(name, boxed, origin, secret=secret), constant(0)), file=code.file)
        name = self._add(name, Variable(origin, as_data(code), secret))
        return Code(name, code.kind, value=code.value, file=code.file)

    def supply(self, name: str, origin: str, *, secret: bool, kind: Kind = STRING, environment: str = "") -> Code:
        data = Jinja(f"{{{{ lookup('ansible.builtin.env', '{environment}', default=undef()) }}}}")
        # A secret of a root variable is met both as the variable and as text that a command repeats.
        if environment or identifier(name) not in self._all or not self._all[identifier(name)].supplied:
            self._all[identifier(name)] = Variable(origin, data if environment else None, secret, supplied=True)
        return Code(identifier(name), kind)

    def _add(self, name: str, variable: Variable) -> str:
        name = unique(identifier(name), self._all, variable)
        self._all[name] = variable
        return name

    def used_by(self, data: Any) -> dict[str, Variable]:
        """The variables that some YAML data needs, directly or not, in the order of their definition."""
        words = self.words_of(data)
        return {name: variable for name, variable in self._all.items() if name in words}

    def reveals_secret(self, data: Any) -> bool:
        attributes = [word[1:] for word in self.words_of(data) if word.startswith(".")]
        return any(variable.secret for variable in self.used_by(data).values()) or any(map(may_hold_secret, attributes))

    def words_of(self, data: Any) -> set[str]:
        """The names and `.attributes` in the Jinja of some data, and of all that it refers to."""
        words: set[str] = set()
        pending = [data]
        while pending:
            match pending.pop():
                case dict() as members:
                    pending += members.values()
                case list() as items:
                    pending += items
                case Jinja() as text:
                    found = set(re.findall(r"\.?\w+", _QUOTED.sub("", " ".join(_TAG.findall(text))))) - words
                    words |= found
                    pending += [self._all[word].data for word in found if word in self._all]
        return words


def identifier(name: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "_", name.lower())


def unique(name: str, taken: dict[str, Any], content: Any) -> str:
    """`name`, with a number if it already stands for other content."""
    candidates = itertools.chain([name], (f"{name}_{number}" for number in itertools.count(2)))
    return next(candidate for candidate in candidates if taken.get(candidate, content) == content)
