# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes the variables that we infer lose to anything that the user wrote.

A variable that an inventory plugin gives a host beats every group's, `-u` and the keyword `remote_user`, and Ansible
has no lower place for one. So an inferred variable is set on the host, where other inventory plugins and
`ansible-inventory --export` find it. Whenever Ansible works out that host's variables, it is held back, and added at
the end if nothing else has set it.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ansible.inventory.data import InventoryData
from ansible.inventory.host import Host as AnsibleHost
from ansible.parsing.dataloader import DataLoader

from . import compat

_INFERRED: dict[str, dict[str, Any]] = defaultdict(dict)
"""The inferred variables of each host, by its name."""


def set_inferred(host: AnsibleHost, name: str, value: Any) -> None:
    """Give the host a variable of the lowest rank, unless an earlier inventory file has given it one."""
    if name not in host.vars or name in still_inferred(host):
        _hold_back_inferred_variables()
        host.set_variable(name, value)
        _INFERRED[host.name][name] = host.vars[name]


def leave_out_of_export(inventory: InventoryData, loader: DataLoader) -> None:
    """Remove the inferred variables that a group sets. AWX runs an export without us, and the host's would win."""
    everyone = inventory.groups["all"]
    of_group = functools.cache(lambda name: compat.group_variables(loader, inventory.groups[name]))
    for host in inventory.hosts.values():
        for name in still_inferred(host):
            if any(name in of_group(group.name) for group in (everyone, *host.get_groups())):
                del host.vars[name]


def still_inferred(host: AnsibleHost) -> dict[str, Any]:
    """Return the host's inferred variables, without those that a later inventory file or `add_host` has replaced."""
    return {name: value for name, value in _INFERRED.get(host.name, {}).items() if host.vars.get(name) is value}


@functools.cache
def _hold_back_inferred_variables() -> None:
    """Put `_get_vars` in place. The cache makes that happen once."""
    compat.wrap_get_vars(_get_vars)


def _get_vars(
    get_vars: Callable[..., dict[str, Any]], play: Any, host: AnsibleHost | None, task: Any
) -> dict[str, Any]:
    if host is None or not (inferred := still_inferred(host)):
        return get_vars(play, host, task)
    written = {name: value for name, value in host.vars.items() if name not in inferred}
    fallbacks = _fallbacks(inferred, play, task)
    if "ansible_user" in inferred and _is_default_of_awx(get_vars, play, task):
        fallbacks["ansible_user"] = inferred["ansible_user"]
    if play is not None and "{{" in str(play.vars_files):
        # Ansible renders the names of these files on the way, and they may use an inferred variable.
        from_inventory = get_vars(None, compat.host_with_variables(host, written), None)
        written |= {name: value for name, value in fallbacks.items() if name not in from_inventory}
    variables = get_vars(play, compat.host_with_variables(host, written), task)
    for name, value in fallbacks.items():
        variables.setdefault(name, value)
        if isinstance(copy := variables.get("vars"), dict):
            copy.setdefault(name, value)
    return variables


def _is_default_of_awx(get_vars: Callable[..., dict[str, Any]], play: Any, task: Any) -> bool:
    """AWX passes `-u root` when a job's credential names no user, so that is no choice of the user's."""
    return (
        compat.command_line("remote_user") == "root"
        and not compat.writes_keyword("remote_user", play, task)
        and "awx_job_id" in get_vars(None, None, None)
    )


def _fallbacks(inferred: dict[str, Any], play: Any, task: Any) -> dict[str, Any]:
    """Return the values to use where no variable is set. Any variable would beat a keyword or a command-line option."""
    fallbacks = {}
    for name, value in inferred.items():
        chosen = _chosen_without_a_variable(name, play, task)
        if not chosen or name in str(chosen):  # As in `remote_user: "{{ ansible_user }}"`.
            fallbacks[name] = value
        elif name == "ansible_user" and "{{" not in str(chosen):
            fallbacks[name] = chosen  # Playbooks read this one, so it stays defined.
    return fallbacks


def _chosen_without_a_variable(name: str, play: Any, task: Any) -> Any:
    """Return what a keyword, the command line or ansible.cfg says in place of a variable, or None."""
    subject = task or play  # A task inherits the keywords of its blocks, its role and its play.
    if name == "ansible_user":
        return getattr(subject, "remote_user", None) or _option("remote_user", "DEFAULT_REMOTE_USER")
    if name == "ansible_port":
        return getattr(subject, "port", None) or _option("port", "DEFAULT_REMOTE_PORT")
    if name == "ansible_private_key_file":
        return _option("private_key_file", "DEFAULT_PRIVATE_KEY_FILE")
    if name == "ansible_password":
        return compat.command_line("ask_pass") or _option("connection_password_file", "CONNECTION_PASSWORD_FILE")
    if name == "ansible_connection":
        # This keyword always has a value, and Ansible's default is no choice of the user's.
        connection = getattr(subject, "connection", None) or _option("connection", "DEFAULT_TRANSPORT")
        if connection not in ("ssh", "smart") or compat.writes_keyword("connection", play, task):
            return connection
    return None


@functools.cache
def _option(argument: str, setting: str) -> Any:
    return compat.command_line(argument) or compat.setting(setting)
