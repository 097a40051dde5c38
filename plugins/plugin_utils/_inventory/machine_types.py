# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The user's own tables, from the `machine_types` option."""

from __future__ import annotations

from typing import Any

from .._common.errors import HandoffError
from .._machines.clouds import TABLES
from .._machines.table import Join, Table
from .._state.paths import parse_path
from .options import as_list, fields, text, texts


def read_tables(option: object) -> dict[str, Table]:
    """The built-in tables and the user's. What is given for a built-in type replaces only those facts."""
    if not isinstance(option, dict):
        raise HandoffError("machine_types must be a map from a resource type to the paths of its facts.")
    own = {kind: _table(given, f"machine_types.{kind}", TABLES.get(kind, Table())) for kind, given in option.items()}
    return TABLES | own


def _table(value: object, place: str, base: Table) -> Table:
    given = fields(value, place, Table._fields)
    secrets = texts(given.pop("secrets", None), f"{place}.secrets")
    joins = [_join(join, f"An entry of {place}.joins") for join in as_list(given.pop("joins", None))]
    paths: dict[str, Any] = {name: _paths(item, f"{place}.{name}") for name, item in given.items()}
    return base._replace(secrets=(*base.secrets, *secrets), joins=(*joins, *base.joins), **paths)


def _join(value: object, place: str) -> Join:
    if isinstance(value, dict):
        # YAML reads a bare `on` as true.
        value = {"on" if name is True else name: item for name, item in value.items()}
    given = fields(value, place, ("type", "on", "gives", "wins"), ("type", "on", "gives"))
    if not isinstance(given["on"], dict):
        raise HandoffError(f"{place}: `on` must map their attribute to the machine's, such as `server_id: id`.")
    return Join(
        type=text(given["type"], place),
        on={_paths(theirs, place)[0]: _paths(ours, place) for theirs, ours in given["on"].items()},
        gives=_table(given["gives"], f"{place}: gives", Table()),
        wins=text(given.get("wins", False), place).lower() == "true",
    )


def _paths(value: object, place: str) -> list[Any]:
    paths = texts(value, place)
    for path in paths:
        parse_path(path)
    return paths
