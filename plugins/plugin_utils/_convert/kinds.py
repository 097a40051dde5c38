# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What is known of a value's type before the playbook runs. The more is known, the plainer the Jinja can be."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .._hcl.expressions import Call, Expression, Literal, Name, Object, Tuple, literal

_WORD_ATTRIBUTE = re.compile(
    r"(?:.*_)?(?:ip|ipv[46]|address|dns|fqdn|host|hostname|id|arn|name|user|username|region|zone|url|endpoint|hex)"
    r"|access_ip_v[46]|(?:file|host)name",
    re.IGNORECASE,
)


class Kind(NamedTuple):
    name: str
    item: Kind | None = None
    fields: Mapping[str, Kind] = {}

    @property
    def is_text(self) -> bool:
        return self.name in ("string", "word")

    @property
    def is_number(self) -> bool:
        return self.name in ("number", "natural")

    @property
    def is_sequence(self) -> bool:
        return self.name in ("list", "set")

    def member(self, key: object = None) -> Kind:
        known = self.fields.get(key, self.item or ANY) if isinstance(key, str) else self.item or ANY
        return WORD if known == ANY and isinstance(key, str) and _WORD_ATTRIBUTE.fullmatch(key) else known


ANY, BOOL, NUMBER, STRING = Kind("any"), Kind("bool"), Kind("number"), Kind("string")
NATURAL = Kind("natural")
"""Whole and not negative, so Jinja prints and divides it as Terraform does."""
GIVEN = Kind("given")
"""Of a variable without a type, whose value is the user's to supply: text where text is wanted."""
WORD = Kind("word")
"""A string such as an address or a name: one line, and not JSON."""


def common(kinds: Iterable[Kind]) -> Kind:
    every = list(kinds)
    if not every:
        return ANY
    if all(kind == every[0] for kind in every):
        return every[0]
    if all(kind.is_text for kind in every):
        return STRING
    if all(kind.is_number for kind in every):
        return NUMBER
    if all(kind.name == every[0].name for kind in every):
        names = {name for kind in every for name in kind.fields}
        fields = {name: common(kind.fields.get(name, ANY) for kind in every) for name in names}
        return Kind(every[0].name, common(kind.item for kind in every if kind.item), fields)
    return ANY


def list_of(items: list[Kind]) -> Kind:
    return Kind("list", common(items) if items else None)


def map_of(fields: dict[str, Kind]) -> Kind:
    return Kind("map", common(fields.values()) if fields else None, fields)


def kind_of(value: Any) -> Kind:
    match value:
        case bool():
            return BOOL
        case int() | float():
            return NATURAL if isinstance(value, int) and value >= 0 else NUMBER
        case str():
            return STRING if re.search(r"\A\s*[{\[]|\A(?:True|False|)\Z|\n", value) else WORD
        case list():
            return list_of([kind_of(item) for item in value])
        case dict():
            return map_of({key: kind_of(item) for key, item in value.items()})
    return ANY


def read_type(expression: Expression | None) -> Any:
    """A variable's `type`, as `values.convert` takes it."""
    match expression:
        case Name(name=name) | Literal(value=name) if name in ("string", "number", "bool", "list", "map"):
            return name
        case Call(function="list" | "set" | "map" as collection, arguments=[item]):
            return [collection, read_type(item)]
        case Call(function="optional", arguments=[inner, *_]):
            return read_type(inner)
        case Call(function="tuple", arguments=[Tuple()]):
            return "list"
        case Call(function="object", arguments=[Object(keys=keys, values=values)]):
            fields = dict(zip(map(literal, keys), values, strict=True))
            defaults = {
                name: literal(field.arguments[1])
                for name, field in fields.items()
                if isinstance(field, Call) and field.function == "optional" and field.arguments[1:]
            }
            return ["object", {name: read_type(field) for name, field in fields.items()}, defaults]
    return "any"


def declared(wanted: Any) -> Kind:
    match wanted:
        case ["object", fields, _]:
            return map_of({name: declared(field) for name, field in fields.items()})
        case [collection, item]:
            return Kind(collection, declared(item))
    return Kind(wanted, ANY if wanted in ("list", "map") else None)
