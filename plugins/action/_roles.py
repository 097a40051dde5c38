# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The turns in which the shipped playbooks give a machine its roles."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.user_roles import SHIPPED_TASKS, UserRoles
from ..plugin_utils._playbooks.roles import read_roles, role_turns, roles_of_machine


class ActionModule(Action):
    ARGUMENTS: ClassVar = {"roles": {"type": "raw", "required": True}}

    def perform(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        roles, groups = read_roles(arguments["roles"]), variables["groups"]
        user_roles = UserRoles(self, variables)
        turns = [
            {
                "label": f"{turn.group}: {turn.role}",
                "group": turn.group,
                "earlier_groups": turn.earlier_groups,
                "role": user_roles.name_to_include(turn.role),
                "defaults": user_roles.name_of_defaults(turn.visible_roles),
            }
            for turn in role_turns(roles, groups, groups.get("terraform", groups["all"]))
        ]
        defaults = user_roles.name_of_defaults(roles_of_machine(roles, variables["group_names"]))
        return {"turns": turns, "defaults": defaults, "tasks": str(SHIPPED_TASKS)}
