# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Jinja expressions, and the ways to combine them."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from .._language.functions import FUNCTIONS, Refused, call
from .kinds import ANY, BOOL, GIVEN, NATURAL, NUMBER, STRING, Kind, common, declared, kind_of, list_of, map_of

UNKNOWN: Any = object()


class Binding(IntEnum):
    """How tightly an expression holds together, which decides on parentheses."""

    CHOICE = 0
    OPERATOR = 1
    FILTER = 2
    ATOM = 3


@dataclass(frozen=True)
class Code:
    text: str
    kind: Kind = ANY
    binding: Binding = Binding.ATOM
    setup: tuple[str, ...] = ()
    """Statements that must come before `text`."""
    value: Any = UNKNOWN
    """The result with the variables as they are set today."""
    fixed: bool = False
    """No variable can change `value`."""
    members: list[Code] | dict[str, Code] | None = None
    """Of a list or map that is written out."""
    pieces: tuple[str | Code | Statement, ...] | None = None
    """Of text that reads better as a template than as an expression."""
    file: Code | None = None
    """The file whose content this is."""

    def __format__(self, place: str) -> str:
        """`{:a}` stands before a dot or bracket, `{:f}` by a filter or operator, `{:t}` after `if` or `in`."""
        needed = {"a": Binding.ATOM, "f": Binding.FILTER, "t": Binding.OPERATOR, "": Binding.CHOICE}[place]
        return self.text if self.binding >= needed else f"({self.text})"

    @property
    def is_null(self) -> bool:
        return self.fixed and self.value is None


@dataclass(frozen=True)
class Statement:
    text: str


def compose(pattern: str, *parts: Code, kind: Kind = ANY, binding: Binding = Binding.FILTER) -> Code:
    return Code(pattern.format(*parts), kind, binding, setup_of(parts))


def statement(pattern: str, *parts: Code) -> Statement:
    return Statement(f"{''.join(setup_of(parts))}{{% {pattern.format(*parts)} %}}")


def setup_of(parts: Iterable[Code]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(line for part in parts for line in part.setup))


def with_value(code: Code, value: Any, sources: Iterable[Code]) -> Code:
    """`code`, whose value is known. It becomes a constant if all that it is made from are."""
    if not all(source.fixed for source in sources):
        return replace(code, value=value)
    folded = constant(value)
    return replace(folded, kind=folded.kind._replace(name="set")) if code.kind.name == "set" else folded


def constant(value: Any) -> Code:
    if isinstance(value, list):
        return sequence([constant(item) for item in value])
    if isinstance(value, dict):
        return mapping([(constant(key), constant(item)) for key, item in value.items()])
    code = Code(repr(value), kind_of(value), value=value, fixed=True)
    if not isinstance(value, str):
        return replace(code, text=code.text.lower(), binding=Binding.OPERATOR if "-" in code.text else Binding.ATOM)
    if "\\" not in code.text and not re.search(r"\{[{%#]|[}%#]\}", value):
        return code
    # Ansible doubles the backslashes inside {{ }}, but not those inside {% %}.
    name = "newline" if value == "\n" else label("text", code.text)
    escaped = re.sub(r"\{(?=[{%#])|(?<=[}%#])\}", lambda brace: f"\\x{ord(brace[0]):x}", code.text)
    return replace(code, text=name, setup=(f"{{% set {name} = {escaped} %}}",))


def label(prefix: str, content: str) -> str:
    """A name that no other content has."""
    return f"{prefix}_{zlib.crc32(content.encode()):x}"


def sequence(items: Sequence[Code]) -> Code:
    known = all(item.value is not UNKNOWN for item in items)
    return Code(
        f"[{', '.join(item.text for item in items)}]",
        list_of([item.kind for item in items]),
        setup=setup_of(items),
        value=[item.value for item in items] if known else UNKNOWN,
        fixed=all(item.fixed for item in items),
        members=list(items),
    )


def mapping(pairs: Sequence[tuple[Code, Code]]) -> Code:
    text = "{" + ", ".join(f"{key:f}: {item}" for key, item in pairs) + "}"
    code = Code(text, Kind("map", common(item.kind for _, item in pairs)), setup=setup_of(sum(pairs, ())))
    if not all(key.fixed for key, _ in pairs):
        return code
    members = {key.value: item for key, item in pairs}
    known = all(item.value is not UNKNOWN for item in members.values())
    return replace(
        code,
        kind=map_of({key: item.kind for key, item in members.items()}),
        value={key: item.value for key, item in members.items()} if known else UNKNOWN,
        fixed=all(item.fixed for item in members.values()),
        members=members,
    )


def function(name: str, *arguments: Code, kind: Kind | None = None) -> Code:
    """A call through our filter."""
    rest = ", {}" * len(arguments[1:])
    pattern = f"{{:f}} | handoff.terraform.function('{name}'{rest})"
    return evaluated(compose(pattern, *arguments, kind=kind or declared(FUNCTIONS[name].result)), name, arguments)


def evaluated(code: Code, name: str, arguments: Sequence[Code]) -> Code:
    """`code`, which does what the function `name` does, with its value if that is known."""
    if all(argument.value is not UNKNOWN for argument in arguments) and not name.startswith("file"):
        with suppress(Refused):
            return with_value(code, call(name, *(argument.value for argument in arguments)), arguments)
    return code


def as_text(code: Code) -> Code:
    if code.kind.is_text:
        return code
    if code.kind == GIVEN:
        return replace(code, kind=STRING)
    if code.kind == NATURAL and not code.fixed:
        printed = evaluated(compose("{:f} | string", code, kind=kind_of("1")), "tostring", [code])
        return replace(printed, pieces=(code,))
    return function("text", code)


def as_number(code: Code) -> Code:
    return code if code.kind.is_number else function("tonumber", code, kind=NUMBER)


def as_bool(code: Code) -> Code:
    """A variable may come from the command line, where `false` is text."""
    if code.fixed:
        return function("tobool", code)
    if code.kind == BOOL and not code.text.isidentifier():
        return code
    return evaluated(compose("{:f} | bool", code, kind=BOOL), "tobool", [code])


def access(target: Code, key: Code, *, strict: bool = False) -> Code:
    """Jinja also finds a string's letters, a map's methods and negative positions, but not with `strict`."""
    if target.kind.is_sequence and key.kind != NATURAL:
        key = function("tonumber", key, kind=NATURAL)
    elif target.kind.name == "map":
        key = as_text(key)
    if key.fixed and target.members is not None:
        with suppress(LookupError, TypeError):
            return target.members[key.value]
    name = key.value if key.fixed else None
    is_name = isinstance(name, str) and not any(hasattr(kind, name) for kind in (dict, list, str))
    if strict and not is_name:
        return function("get", target, key, kind=target.kind.member(name))
    dotted = is_name and re.fullmatch(r"[a-zA-Z]\w*", str(name), re.ASCII)
    pattern = f"{{:a}}.{name}" if dotted else "{:a}[{}]"
    code = compose(pattern, target, key, kind=target.kind.member(name), binding=Binding.ATOM)
    with suppress(LookupError, TypeError):
        return replace(code, value=target.value[key.value])
    return code


def choose(condition: Code, then: Code, otherwise: Code) -> Code:
    if condition.fixed:
        return then if condition.value else otherwise
    kind = common([then.kind, otherwise.kind])
    code = compose("{:t} if {:t} else {:t}", then, condition, otherwise, kind=kind, binding=Binding.CHOICE)
    if any("{% end" in line for line in then.setup + otherwise.setup):
        branches = f"{{% if {condition:t} %}}{''.join(then.setup)}{{% else %}}{''.join(otherwise.setup)}{{% endif %}}"
        code = replace(code, setup=(*condition.setup, branches))
    if condition.value is UNKNOWN:
        return code
    return replace(code, value=then.value if condition.value else otherwise.value)
