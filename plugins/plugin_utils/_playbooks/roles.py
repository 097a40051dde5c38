# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `handoff_roles` means: which role a machine gets when, and where that role is."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from .._common.errors import HandoffError

RolesByGroup = dict[str, list[str]]


class RoleTurn(NamedTuple):
    """One role of one group. All machines go through all turns together, which keeps the roles in the user's order."""

    group: str
    role: str
    earlier_groups: list[str]
    """The groups whose machines have had this role in an earlier turn."""
    visible_roles: list[str]
    """The earlier roles whose defaults this one sees."""


def read_roles(value: object) -> RolesByGroup:
    """Check the shape of `handoff_roles`, in which one role may stand for a list, and lists may be nested."""
    if not isinstance(value, Mapping):
        raise HandoffError("handoff_roles must map each group to its roles, as in `terraform: [base, web]`.")
    return {str(group): read_names(roles, f"handoff_roles.{group}") for group, roles in value.items()}


def read_names(value: object, setting: str) -> list[str]:
    """Return the names in a setting that takes one name or a list of them."""
    if isinstance(value, list):
        return list(dict.fromkeys(name for item in value for name in read_names(item, setting)))
    if isinstance(value, Mapping):
        raise HandoffError(f"{setting} takes names, not maps. Put variables in group_vars.")
    return [str(value)] if value else []


def role_turns(roles: RolesByGroup, groups: Mapping[str, Collection[str]], machines: Collection[str]) -> list[RoleTurn]:
    """Return the turns in order.

    A role sees the defaults of the earlier roles that every machine of its group gets. So no machine is given another
    one's defaults, and all machines of the group run the role together, as `run_once` needs.
    """
    members = {group: set(groups.get(group, ())).intersection(machines) for group in roles}
    turns: list[RoleTurn] = []
    for group, names in roles.items():
        covering = {other for other in roles if members[group] <= members[other]} if members[group] else {group}
        for role in names:
            earlier_groups = [turn.group for turn in turns if turn.role == role]
            visible = dict.fromkeys(turn.role for turn in turns if turn.group in covering)
            turns.append(RoleTurn(group, role, earlier_groups, list(visible)))
    return turns


def roles_of_machine(roles: RolesByGroup, own_groups: Collection[str]) -> list[str]:
    """Return the roles that a machine in these groups gets, in order."""
    return list(dict.fromkeys(role for group in roles if group in (*own_groups, "all") for role in roles[group]))


def find_role(name: str, places: Iterable[Path]) -> Path | None:
    """Return the user's role with this name, if there is one outside collections."""
    return next((place / name for place in places if (place / name).is_dir()), None)


def include_name(folder: Path) -> str:
    """Return the name by which `include_role` finds the role in this folder, and no other.

    Under a shipped playbook a plain name would be looked for in this collection first, and an ordinary path would
    become the role's name. Ansible expands `~` only in its last attempt, and then names the role after its folder.
    """
    return f"~/{os.path.relpath(folder.parent.resolve() / folder.name, Path.home().resolve())}"
