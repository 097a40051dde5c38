# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one way to check options: those of the inventory, lookups, actions and commands.

A spec is written as Ansible's argument specs are, so that a test can compare it with the documentation. Ansible's own
validator cannot serve: the commands run without Ansible, it splits text at commas, which paths and commands may hold,
and its messages quote values, which may be secrets.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from .errors import HandoffError, suggest
from .text import to_text

Rule = Mapping[str, Any]
"""What one option accepts.

type       A key of `_READERS`, `list` or `dict`. The default is `str`.
elements   The type of a list's entries, to which `choices`, `options` and `shorthand` then apply. One entry may stand
           for the list.
choices    The allowed words, in lower case. They may be given in any case.
options    The spec of a map's keys.
shorthand  The key of `options` that a value is for, when it stands in place of the map.
empty      What empty text or an empty list means: `unset`, or `error`. Without this it is a value like any other.
default, required, aliases   As in Ansible.
"""
Spec = Mapping[str, Rule]

_TRUE = ("true", "yes", "on", "1", "1.0", "y", "t")
_FALSE = ("false", "no", "off", "0", "0.0", "n", "f")


def check_options(
    given: Mapping[Any, Any], spec: Spec, *, place: str = "", exactly_one_of: Collection[str] = ()
) -> dict[str, Any]:
    """Return every option of the spec, converted to its type. One that has no value and no default is None.

    As in Terraform, null means that an option is not given. `place` names the map in messages, if it is inside another.
    """
    prefix = f"{place}." if place else ""
    names = {spelling: name for name, rule in spec.items() for spelling in (name, *rule.get("aliases", ()))}
    check_names(given, names, place=place)
    found: dict[str, Any] = {}
    for spelling, written in given.items():
        name = names[spelling]
        value = check_value(written, spec[name], prefix + name)
        if value is not None and found.setdefault(name, value) != value:
            raise HandoffError(f"{prefix}{name} is given twice, under two of its names. Remove one.")
    if exactly_one_of and len(found.keys() & exactly_one_of) != 1:
        raise HandoffError(f"Give exactly one of: {', '.join(prefix + name for name in exactly_one_of)}.")
    if missing := [name for name, rule in spec.items() if rule.get("required") and name not in found]:
        raise HandoffError(f"{prefix}{missing[0]} is required. Add it.")
    return {
        name: found[name] if name in found else check_value(rule.get("default"), rule, prefix + name)
        for name, rule in spec.items()
    }


def check_names(given: Iterable[Any], known: Collection[str], *, place: str = "") -> None:
    """Refuse a name that is not known, since a misspelt option would otherwise be ignored silently."""
    if unknown := [name for name in map(str, given) if name not in known]:
        where = f" of {place}" if place else ""
        raise HandoffError(f"{unknown[0]!r} is not an option{where}. {suggest(unknown[0], known)}")


def check_value(value: Any, rule: Rule, name: str) -> Any:
    """Return one option's value, converted to its type, or None if it is not given."""
    if value is None or (rule.get("empty") == "unset" and value in ("", [])):
        return None
    # An unset variable often gives an empty value, which must not fall back to some other state or machine.
    if rule.get("empty") == "error" and (value == [] or "" in as_list(value)):
        raise HandoffError(f"{name} is empty. Give it a value, or leave it out.")
    if rule.get("type") == "list":
        return [_convert(entry, rule.get("elements", "raw"), rule, name) for entry in as_list(value)]
    return _convert(value, rule.get("type", "str"), rule, name)


def as_list(value: object) -> list[Any]:
    """Return a list as it is, one value as a list of one, and null as an empty list."""
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _convert(value: Any, kind: str, rule: Rule, name: str) -> Any:
    if kind == "dict":
        return _read_map(value, rule, name)
    converted = _READERS[kind](value, name)
    if "choices" not in rule:
        return converted
    if converted.lower() not in rule["choices"]:
        raise HandoffError(f"{name} cannot be {converted!r}. {suggest(converted.lower(), rule['choices'])}")
    return converted.lower()


def _read_map(value: object, rule: Rule, name: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        if "shorthand" not in rule:
            keys = f", with keys from: {', '.join(rule['options'])}" if "options" in rule else ""
            raise HandoffError(f"{name} must be a map{keys}.")
        value = {rule["shorthand"]: value}
    return check_options(value, rule["options"], place=name) if "options" in rule else dict(value)


def _read_text(value: object, name: str) -> str:
    if value is None or isinstance(value, Mapping | list | tuple):
        raise HandoffError(f"{name} takes text, not a list, a map or an empty entry.")
    # Dates and vaulted values become text here. Ansible's subclasses of str survive str(), and pathlib refuses them.
    return to_text(value) if isinstance(value, bool) else "".join(iter(str(value)))


def _read_name(value: object, name: str) -> str:
    """Read text that must be exactly what the user typed. YAML turns 1.10 into 1.1, and `no` into false."""
    if isinstance(value, bool | float):
        raise HandoffError(f"{name} takes text. Put quotes around a value such as 1.10 or no.")
    return _read_text(value, name)


def _read_path(value: object, name: str) -> str:
    return os.path.expanduser(os.path.expandvars(_read_text(value, name)))  # noqa: PTH111


def _read_switch(value: object, name: str) -> bool:
    text = _read_text(value, name)
    word = text.strip().lower()
    if word not in (*_TRUE, *_FALSE):
        raise HandoffError(f"{name} is {text!r}, but must be true or false.")
    return word in _TRUE


def _read_integer(value: object, name: str) -> int:
    return _whole_number(value, name, r"[+-]?[0-9]{1,18}", "a whole number")


def _read_count(value: object, name: str) -> int:
    return _whole_number(value, name, r"[0-9]{1,9}", "a whole number, 0 or more")


def _whole_number(value: object, name: str, digits: str, expected: str) -> int:
    text = _read_text(value, name)
    if not (match := re.fullmatch(rf"\s*({digits})(\.0*)?\s*", text)):
        raise HandoffError(f"{name} is {text!r}, but must be {expected}.")
    return int(match[1])


def _read_duration(value: object, name: str) -> float:
    from .duration import parse_duration

    return parse_duration(value, name)


_READERS: dict[str, Callable[[Any, str], Any]] = {
    "raw": lambda value, name: value,
    "str": _read_text,
    "name": _read_name,
    "path": _read_path,
    "bool": _read_switch,
    "int": _read_integer,
    "count": _read_count,
    "duration": _read_duration,
}
