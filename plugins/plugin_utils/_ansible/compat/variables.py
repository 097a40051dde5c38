# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Ansible's inventory, and how it works out a host's variables."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ansible import context

from .roles import set_playbook_folder
from .settings import command_line, setting
from .templates import mark_template

if TYPE_CHECKING:
    from ansible.inventory.group import Group
    from ansible.inventory.host import Host
    from ansible.parsing.dataloader import DataLoader
    from ansible.plugins.inventory import BaseInventoryPlugin


def extra_vars(plugin: BaseInventoryPlugin) -> dict[str, Any]:
    """Return the variables given with `-e`. They are known once the plugin's `parse` has begun."""
    return plugin._vars or {}


def is_reserved_name(name: str) -> bool:
    """Tell whether Ansible warns of a variable with this name."""
    from ansible.vars import reserved

    return bool(reserved.is_reserved_name(name))


def safe_group_name(name: str) -> str:
    """Return the name with an underscore for each character that Ansible does not want in a group's name."""
    from ansible.inventory.group import to_safe_group_name

    return str(to_safe_group_name(name, force=True, silent=True))


def group_variables(loader: DataLoader, group: Group) -> dict[str, Any]:
    """Return what the inventory so far and `group_vars` set for a group, as `ansible-inventory --export` prints it."""
    from ansible.vars.plugins import get_vars_from_inventory_sources

    places = [*(command_line("inventory") or ()), command_line("basedir")]
    return {**group.get_vars(), **get_vars_from_inventory_sources(loader, places, [group], "all")}


def variable_folders() -> list[Path]:
    """Return the folders whose `group_vars` and `host_vars` count: those of the inventories, then the playbook's."""
    sources = [Path(source) for source in command_line("inventory") if Path(source).exists()]
    folders = [source if source.is_dir() else source.parent for source in sources]
    playbooks = Path(command_line("basedir")).absolute()
    return [*dict.fromkeys(folder for folder in folders if folder != playbooks), playbooks]


def variables_in_files(loader: DataLoader, folder: Path, owner: Host | Group) -> dict[str, Any]:
    """Return what `group_vars` or `host_vars` in a folder sets for one group or host."""
    from ansible.vars.plugins import get_vars_from_path

    return dict(get_vars_from_path(loader, str(folder), [owner], "all"))


def command_line_variables(loader: DataLoader) -> dict[str, Any]:
    """Return the variables given with `-e`."""
    from ansible.utils.vars import load_extra_vars

    return dict(load_extra_vars(loader))


def start_command(arguments: dict[str, Any]) -> DataLoader:
    """Make these the arguments of the running command, and return a loader that opens the vaults that they name."""
    from ansible.cli import CLI
    from ansible.parsing.dataloader import DataLoader
    from ansible.utils.context_objects import CLIArgs

    # Ansible's own parser marks what it reads as templates.
    extra = list(map(mark_template, arguments.get("extra_vars", ())))
    context.CLIARGS = CLIArgs(arguments | {"extra_vars": extra})
    loader = DataLoader()
    set_playbook_folder(loader, Path(arguments["basedir"]).absolute())
    identities = [*setting("DEFAULT_VAULT_IDENTITY_LIST"), *arguments["vault_ids"]]
    files, asks = arguments["vault_password_files"], arguments["ask_vault_pass"]
    loader.set_vault_secrets(CLI.setup_vault_secrets(loader, identities, files, asks, auto_prompt=False))
    return loader


def wrap_get_vars(wrapper: Callable[..., dict[str, Any]]) -> None:
    """Send every calculation of variables through `wrapper(get_vars, play, host, task)`, for the rest of the run."""
    from ansible.vars.manager import VariableManager

    original: Any = VariableManager.get_vars

    def get_vars(manager: Any, play: Any = None, host: Any = None, task: Any = None, *more: Any, **named: Any) -> Any:
        return wrapper(lambda *subjects: original(manager, *subjects, *more, **named), play, host, task)

    VariableManager.get_vars = get_vars  # type: ignore[method-assign,assignment]


def host_with_variables(host: Host, variables: dict[str, Any]) -> Host:
    """Return a copy of a host that has these variables in place of its own."""
    # Before 2.19 `copy` would serialize the host and all of its groups.
    other = object.__new__(type(host))
    vars(other).update(vars(host), vars=variables)
    return other


def writes_keyword(keyword: str, play: Any, task: Any) -> bool:
    """Tell whether the playbook has this keyword on the task, on something that holds the task, or on the play."""
    holders = [play, getattr(task, "_role", None)]
    while task is not None:
        holders.append(task)
        task = task._parent
    written = (getattr(holder, "_ds", None) for holder in holders)
    return any(isinstance(keywords, dict) and keyword in keywords for keywords in written)
