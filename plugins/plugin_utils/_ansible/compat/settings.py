# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Ansible's settings and its command line."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible import constants, context


def setting(name: str) -> Any:
    """Return one of the settings that `ansible-config list` shows."""
    return constants.config.get_config_value(name)


def command_line(name: str) -> Any:
    """Return an argument of the running command, such as `remote_user`, or None if the command has no such thing."""
    return context.CLIARGS.get(name)


def runs_tasks() -> bool:
    """Tell whether the running command goes on to run tasks, which `ansible-inventory` does not."""
    return command_line("forks") is not None


def ansible_home() -> Path:
    """Return the folder in which Ansible keeps a user's files, by default `~/.ansible`."""
    return Path(setting("ANSIBLE_HOME"))


def run_folder() -> Path:
    """Return the private folder that all workers of this run share, and that Ansible removes when it exits."""
    # Asking for the setting again would make a new folder.
    return Path(vars(constants)["DEFAULT_LOCAL_TMP"])


def ssh_setting(option: str) -> Any:
    """Return what the command line, the environment and ansible.cfg say about an option of the ssh connection."""
    from ansible.plugins.loader import connection_loader

    connection_loader.get("ssh", class_only=True)  # A plugin's options are known only once it is loaded.
    return constants.config.get_config_value(option, plugin_type="connection", plugin_name="ssh")


def prints_text() -> bool:
    """Tell whether standard output is for a person. Another callback may be printing JSON there."""
    return str(setting("DEFAULT_STDOUT_CALLBACK")).rpartition(".")[2] in ("default", "yaml", "debug", "awx_display")
