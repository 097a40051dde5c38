# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The checks of the shipped playbooks, fed from Ansible's variables. docs/playbooks.md lists them."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from .._common.errors import HandoffError
from .._deploy.variable_names import check_variable_names
from .._playbooks import groups
from .._playbooks.root import check_variables_are_read, inventory_folders, inventory_text
from .._playbooks.settings import READ_BY, all_roles, check_settings
from .folders import own_playbook
from .templating import resolve
from .user_roles import UserRoles
from .variables import host_variables


def machines_of(variables: Mapping[str, Any], playbook: str) -> list[str]:
    """Return the hosts that a playbook configures. `after_apply` also serves an inventory that is not ours."""
    hosts = variables["groups"]
    return list(hosts.get("terraform", hosts["all"] if playbook == "after_apply" else ()))


class PlaybookChecks:
    """What one shipped playbook checks at each stage of its run."""

    def __init__(self, action: ActionBase, variables: Mapping[str, Any], playbook: str) -> None:
        self._action = action
        self._log = action._display
        self._variables = variables
        self._playbook = playbook
        self._sources = variables.get("ansible_inventory_sources", ())
        self._hosts = host_variables(variables)
        machines = machines_of(variables, playbook)
        self._known = groups.KnownGroups(variables["groups"], set(machines), inventory_text(self._sources))
        self._settings = {host: self._rendered_settings(self._hosts[host]) for host in machines}
        # The entry with no name stands for the machines that do not exist yet, and has the variables of the play.
        self._settings[""] = self._plain_settings()
        self._roles = all_roles(self._settings.values())

    def before_plan(self) -> None:
        if not own_playbook():
            root = Path(self._variables["playbook_dir"])
            check_variables_are_read(root, inventory_folders(self._sources), Path.cwd())
        self._check_settings()
        if self._playbook == "after_apply":
            groups.check_group_names(self._roles, self._known, self._log)
            groups.explain_missing_since(self._roles, self._known, self._log)

    def planned(self) -> None:
        plan = self._variables["handoff_plan"]
        changed = [address for kind in ("created", "updated", "replaced") for address in plan.get(kind, ())]
        declares_hosts = any("ansible_host." in address or "ansible_group." in address for address in changed)
        known = replace(
            self._known,
            planned=plan["new_tag_groups"],
            machines_will_change=plan["changes_machines"] or declares_hosts,
            plan_declares_hosts=declares_hosts,
        )
        groups.check_group_names(self._roles, known, self._log)

    def applied(self) -> None:
        """Check again, since new machines bring groups, and the variables of those groups."""
        try:
            self._check_settings()
            groups.check_group_names(self._roles, self._known, self._log)
        except HandoffError as error:
            raise HandoffError(f"The apply is done, but the machines are not configured. {error}") from None

    def _check_settings(self) -> None:
        # Only a playbook that runs Terraform cares whether localhost has the settings for it.
        names = set(self._variables)
        if self._playbook == "after_apply":
            names.update(*self._hosts.values())
        check_variable_names(names, self._hosts)
        for host, settings in self._settings.items():
            own_folder = self._hosts.get(host, {}).get("inventory_dir")
            inventories = [Path(own_folder)] if own_folder else inventory_folders(self._sources)
            check_settings(settings, [*inventories, Path(self._variables["playbook_dir"])])
        groups.check_static_hosts(self._roles, self._known, self._log)
        user_roles = UserRoles(self._action, self._variables)
        wanted = [
            role
            for group, roles in self._roles.items()
            if self._playbook != "after_apply" or self._known.hosts.get(group)
            for role in roles
        ]
        for role in dict.fromkeys(wanted):
            user_roles.check(role)

    def _rendered_settings(self, host: Mapping[str, Any]) -> dict[str, Any]:
        settings = {}
        for name in READ_BY[self._playbook]:
            # A value may need facts, or what the apply will make. Then its own task is the first to check it.
            with contextlib.suppress(AnsibleError, HandoffError):
                if name in host:
                    settings[name] = resolve(self._action._templar, name, host[name])
        return settings

    def _plain_settings(self) -> dict[str, Any]:
        """Return the settings without their templates, which would give another result here than for a machine."""
        given = {name: self._variables[name] for name in READ_BY[self._playbook] if name in self._variables}
        return dict(_without_templates(given))


def _without_templates(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_templates(item) for key, item in value.items() if _is_plain(key) and _is_plain(item)}
    if isinstance(value, list):
        return [_without_templates(item) for item in value if _is_plain(item)]
    return value


def _is_plain(value: object) -> bool:
    return not (isinstance(value, str) and ("{{" in value or "{%" in value))
