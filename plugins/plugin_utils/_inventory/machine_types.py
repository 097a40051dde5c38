# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The user's own tables, from the `machine_types` option."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._common.options import Spec, check_value
from .._common.text import to_text
from .._machines.clouds import TABLES
from .._machines.table import USER_FIELDS, Join, Table
from .._state.paths import parse_path

_TEXTS = {"type": "list", "elements": "str"}
_TABLE: Spec = {**dict.fromkeys(USER_FIELDS, _TEXTS), "joins": {"type": "list", "elements": "dict"}}
_JOIN: Spec = {
    "type": {"required": True, "empty": "unset"},
    "on": {"type": "dict", "required": True},
    "gives": {"type": "dict", "required": True},
    "wins": {"type": "bool", "default": False, "empty": "unset"},
}


def read_tables(option: Mapping[str, Any]) -> dict[str, Table]:
    """Return the built-in tables and the user's. What is given for a built-in type replaces only those facts."""
    own = {kind: _table(given, f"machine_types.{kind}", TABLES.get(kind, Table())) for kind, given in option.items()}
    return TABLES | own


def _table(value: object, place: str, base: Table) -> Table:
    # An empty entry is refused with the message for any other value that is no map.
    given = check_value("" if value is None else value, {"type": "dict", "options": _TABLE}, place)
    secrets = given.pop("secrets") or ()
    joins = [_join(join, f"{place}.joins") for join in given.pop("joins") or ()]
    paths: dict[str, Any] = {name: _paths(item, place) for name, item in given.items() if item is not None}
    return base._replace(secrets=(*base.secrets, *secrets), joins=(*joins, *base.joins), **paths)


def _join(value: dict[Any, Any], place: str) -> Join:
    # YAML reads a bare `on` as true.
    spelt = {"on" if name is True else name: item for name, item in value.items()}
    given = check_value(spelt, {"type": "dict", "options": _JOIN}, place)
    place_of_on = f"{place}.on"
    return Join(
        type=given["type"],
        on={_paths(to_text(theirs), place_of_on)[0]: _paths(ours, place_of_on) for theirs, ours in given["on"].items()},
        gives=_table(given["gives"], f"{place}.gives", Table()),
        wins=given["wins"],
    )


def _paths(value: object, place: str) -> list[Any]:
    """Return attribute paths as a list. They are parsed here so that a wrong one fails even if no resource uses it."""
    paths: list[str] = check_value(value, _TEXTS, place) or []
    for path in paths:
        parse_path(path)
    return paths
