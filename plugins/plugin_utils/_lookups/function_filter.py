# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The work of the `function` filter: Terraform's functions on plain data.

Release 1.0's converter also wrote calls that stand for Terraform's syntax. They stay for the playbooks that it made.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError, suggest
from .._configuration.chance import fresh_world
from .._hcl.parser import parse_expression
from .._language.constraints import recorded_type
from .._language.conversion import convert, to_number, to_string
from .._language.data import from_data, to_data
from .._language.errors import Invalid
from .._language.evaluator import Evaluator
from .._language.library import FUNCTIONS
from .._language.numbers import remainder, whole
from .._language.operators import access
from .._language.types import ANY, UNRECORDED, Collection, ObjectType, Type
from .._language.values import NULL, Null, Value, entries, unmark_deeply
from .._state.addresses import parse_address


def call_function(name: str, *arguments: Any) -> Any:
    """Return a function's result. Raises `Invalid` where Terraform would report an error."""
    if name not in FUNCTIONS and name not in _SYNTAX:
        raise HandoffError(f"There is no function {name!r}. {suggest(name, FUNCTIONS)}")
    # Plain data has lost the type that a null had in Terraform.
    values = [from_data(argument, null=Null(UNRECORDED)) for argument in arguments]
    return to_data(unmark_deeply(_call(values, name))[0])


def _call(values: list[Value], name: str) -> Value:
    if name in FUNCTIONS:
        return FUNCTIONS[name].call(name, values, _evaluator())
    try:
        return _SYNTAX[name](*values)
    except (LookupError, TypeError, ValueError):
        raise Invalid(f"{name} does not accept these arguments.") from None


def _evaluator() -> Evaluator:
    return Evaluator(fresh_world(Path.cwd()))


def _type(written: Value) -> Type:
    """Read a word, `[list, T]`, `[set, T]`, `[map, T]` or `[object, {name: T}, defaults]`."""
    match written:
        case "list" | "set" | "map":
            return Collection(written, ANY)
        case ["object", fields, defaults]:
            attributes = {name: _type(field) for name, field in fields.items()}
            return ObjectType(attributes, {name: defaults.get(name, NULL) for name in fields})
        case [name, element]:
            return Collection(name, _type(element))
    return recorded_type(written)


def _given(value: Value, wanted: Value) -> Value:
    """Convert the value of a variable. From the environment or a command line, a list or map comes as text."""
    if isinstance(value, str) and wanted not in ("number", "bool"):
        value = _evaluator().evaluate(parse_expression(value, "a variable's value"))
    return convert(value, _type(wanted))


def _group(pairs: Value) -> Value:
    groups: dict[str, list[Value]] = {}
    for key, value in pairs:
        groups.setdefault(to_string(key), []).append(value)
    return {key: tuple(group) for key, group in groups.items()}


def _module_key(address: Value, depth: Value) -> Value:
    return from_data(parse_address(address)[2 * whole(to_number(depth)) + 1].key)


_SYNTAX: dict[str, Callable[..., Value]] = {
    "convert": lambda value, wanted: convert(value, _type(wanted)),
    "each_value": lambda items, key: items[key] if isinstance(items, Mapping) else key,
    "entries": lambda collection: tuple(entries(collection)),
    "expand": lambda arguments, name: _call([item for _, item in entries(arguments)], name),
    "get": access,
    "given": _given,
    "group": _group,
    "module_key": _module_key,
    "modulo": lambda left, right: remainder(to_number(left), to_number(right)),
    "splat": lambda value: () if isinstance(value, Null) else value if isinstance(value, tuple) else (value,),
    "text": to_string,
}
