# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The roles of `handoff_roles`, found and loaded as Ansible will when it includes them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from .._common.errors import HandoffError, suggest
from .._playbooks.defaults_role import defaults_role
from .._playbooks.roles import find_role, include_name
from .._playbooks.root import inventory_folders
from . import compat
from .folders import SHIPPED_PLAYBOOKS

SHIPPED_TASKS = SHIPPED_PLAYBOOKS / "tasks"
_SHIPPED_ROLES = SHIPPED_PLAYBOOKS.parent / "roles"


class UserRoles:
    """The user's roles, as seen from one task of a shipped playbook."""

    def __init__(self, action: ActionBase, variables: Mapping[str, Any]) -> None:
        self._action = action
        own_inventory = [variables["inventory_dir"]] if variables.get("inventory_dir") else []
        inventories = inventory_folders([*own_inventory, *variables.get("ansible_inventory_sources", ())])
        folders = [*inventories[:1], Path.cwd(), Path(variables["playbook_dir"])]
        self._places = list(dict.fromkeys([*(folder / "roles" for folder in folders), *compat.roles_path()]))

    def name_to_include(self, role: str) -> str:
        folder = find_role(role, self._places)
        return include_name(folder) if folder else role

    def name_of_defaults(self, roles: Sequence[str]) -> str:
        """Return the name of a role that has the defaults of these roles, and the shipped files of tasks."""
        return include_name(defaults_role(roles, self._folders_if_any, SHIPPED_TASKS, compat.run_folder()))

    def check(self, role: str) -> None:
        """Refuse a role that cannot be included, or that would get one of our roles in place of the user's."""
        try:
            *dependencies, folder = compat.load_role(self._action, self.name_to_include(role))
        except AnsibleError as error:
            raise HandoffError(f"handoff_roles names the role {role}, {self._fault(role, error)}") from None
        metadata = [file for one in (*dependencies, folder) for file in one.glob("meta/main*") if file.is_file()]
        for ours in dependencies:
            hidden = ours.resolve().parent == _SHIPPED_ROLES and find_role(ours.name, self._places)
            if hidden and not any(f"handoff.terraform.{ours.name}".encode() in file.read_bytes() for file in metadata):
                raise HandoffError(
                    f"The role {role} depends on {ours.name}, which under a shipped playbook means "
                    f"handoff.terraform.{ours.name} and not {hidden}. Give the dependency by its path."
                )

    def _fault(self, role: str, error: AnsibleError) -> str:
        if find_role(role, self._places) or f"'{role}'" not in str(error):
            return f"which cannot be loaded: {error}"
        others = {folder.name for place in self._places for folder in place.glob("*/")}
        return f"which is in no collection and not in {', '.join(map(str, self._places))}. {suggest(role, others)}"

    def _folders_if_any(self, role: str) -> list[Path]:
        try:
            return compat.load_role(self._action, self.name_to_include(role))
        except AnsibleError:
            # It is reported where it is included, which may be nowhere: its group may have no machine.
            return []
