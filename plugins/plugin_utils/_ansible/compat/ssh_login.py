# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The command line of Ansible's ssh connection, for a host outside any play."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from ansible import constants

from .settings import command_line, setting

if TYPE_CHECKING:
    from ansible.inventory.manager import InventoryManager
    from ansible.parsing.dataloader import DataLoader
    from ansible.template import Templar


class SshLogin(NamedTuple):
    """How Ansible would start ssh."""

    program: str
    options: list[str]
    address: str
    password: str | None
    prompt: str
    """Text by which ssh's question for the password is known."""


def variables_outside_a_play(
    inventory: InventoryManager, loader: DataLoader, host: str
) -> tuple[dict[str, Any], Templar]:
    """Return the variables that an ad hoc command would have for a host, and what renders them."""
    from ansible.template import Templar
    from ansible.vars.hostvars import HostVars
    from ansible.vars.manager import VariableManager

    manager: Any = VariableManager(loader=loader, inventory=inventory)
    HostVars(inventory, manager, loader)  # This gives the manager the variable `hostvars`.
    variables: dict[str, Any] = manager.get_vars(host=inventory.get_host(host))
    return variables, Templar(loader=loader, variables=variables)


def ssh_variables() -> list[str]:
    """Return the names of the variables that the ssh connection reads."""
    from ansible.plugins.loader import connection_loader

    connection_loader.get("ssh", class_only=True)  # A plugin's options are known only once it is loaded.
    return list(constants.config.get_plugin_vars("connection", "ssh"))


def ssh_login(variables: dict[str, Any]) -> SshLogin:
    """Return the login that the ssh connection makes of these rendered variables, the settings and the command line."""
    from ansible.cli import CLI
    from ansible.playbook.play_context import PlayContext
    from ansible.plugins.loader import connection_loader

    keywords = {"remote_user": command_line("remote_user")}
    if password_file := setting("CONNECTION_PASSWORD_FILE"):
        keywords["password"] = CLI.get_password_from_file(password_file)
    plugin: Any = connection_loader.get("ssh", PlayContext(), new_stdin=None)
    plugin.set_options(task_keys={name: value for name, value in keywords.items() if value}, var_options=variables)
    option = plugin.get_option
    if plugin.has_option("private_key"):  # From 2.19 Ansible can keep keys in an agent of its own.
        from ansible._internal._ssh._agent_launch import launch_ssh_agent

        launch_ssh_agent()

    # With a password, the plugin may put sshpass before ssh. That part is dropped, so it need not be installed.
    plugin._sshpass_available = lambda: True
    password = plugin._play_context.password = option("password") or keywords.get("password")
    program = option("ssh_executable")
    words = list(map(os.fsdecode, plugin._build_command(program, "ssh")))
    prompt = option("sshpass_prompt") or ("Enter PIN for " if option("pkcs11_provider") else "assword")
    return SshLogin(program, words[words.index(program) + 1 :], option("host"), password, prompt)
