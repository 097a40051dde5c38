# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Plays that see the inventory, variables, options and settings of another command line than the run's own.

`import_playbook` cannot do that: its `hosts: all` is every host of the run, and its `vars` lose to a role's. So the
objects that Ansible's executor holds get other contents while the plays run, and their own back afterwards.
"""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ansible import constants, context
from ansible.errors import AnsibleOptionsError

from .settings import setting
from .templates import load_with_templates

_INHERITED_SWITCHES = ("check", "diff")


class Executor:
    """The loop over the plays, as seen from a lookup in the `hosts` of the play that is about to start."""

    def __init__(self) -> None:
        # Ansible hands these to no plugin.
        frame = next(
            frame
            for frame, _ in traceback.walk_stack(None)
            if (frame.f_globals.get("__name__"), frame.f_code.co_name) == ("ansible.executor.playbook_executor", "run")
        )
        self._executor, self._plays, self._play = (frame.f_locals[name] for name in ("self", "plays", "play"))
        self._queue, self._loader = self._executor._tqm, self._executor._loader

    def load_plays(self, path: Path, name: str, folder: str) -> list[Any]:
        """Return the plays of one of our files, each with this text after its name and with this folder."""
        from ansible.playbook.play import Play

        data = load_with_templates(self._loader, path)
        plays = [Play.load(play, self._executor._variable_manager, self._loader) for play in data]
        for play in plays:
            play.name, play._included_path = f"{play.name} {name}", folder
        return plays

    def run_next(self, plays: Sequence[Any]) -> None:
        position = next(number for number, play in enumerate(self._plays) if play is self._play) + 1
        self._plays[position:position] = plays

    def failed_hosts(self) -> list[str]:
        return sorted({*self._queue._failed_hosts, *self._queue._unreachable_hosts})

    def enter(self, arguments: Sequence[str], undo: ExitStack) -> None:
        """Have the playbooks of this command line run next, as it says. Closing `undo` gives the run back."""
        from ansible.inventory.manager import InventoryManager
        from ansible.utils import vars as variable_tools
        from ansible.utils.collection_loader._collection_config import AnsibleCollectionConfig
        from ansible.utils.context_objects import CLIArgs
        from ansible.vars.manager import VariableManager

        options = parse_playbook_arguments(arguments)
        options |= {name: True for name in _INHERITED_SWITCHES if context.CLIARGS[name]}
        options["verbosity"] = context.CLIARGS["verbosity"]
        _replace(undo, context, "CLIARGS", CLIArgs(options))
        # After the import of a shipped playbook, a task's `file` would be this collection's.
        _replace(undo, AnsibleCollectionConfig, "default_collection", None)
        _replace(undo, self._queue, "_forks", options["forks"])
        _replace(undo, self._queue, "_failed_hosts", {})
        _replace(undo, self._queue, "_unreachable_hosts", {})
        _replace(undo, self._executor, "_unreachable_hosts", {})
        _replace(undo, self._loader, "_FILE_CACHE", {})
        self._loader.set_basedir(str(Path.cwd()))
        self._add_vault_secrets(options)
        for memoized in (variable_tools.load_extra_vars, variable_tools.load_options_vars):
            _replace(undo, memoized, "__dict__", {})

        inventory, variables = self._executor._inventory, self._executor._variable_manager
        _replace(undo, inventory, "__dict__", vars(InventoryManager(self._loader, options["inventory"])))
        inventory.subset(options["subset"])
        if options["subset"] and not inventory.list_hosts():
            raise AnsibleOptionsError("The --limit of the included playbook matches no host of its inventory.")
        version = variables._options_vars["ansible_version"]
        _replace(undo, variables, "__dict__", vars(VariableManager(self._loader, inventory, version)))
        self.run_next([play for name in options["args"] for play in self._load_playbook(Path(name).absolute())])

    def _load_playbook(self, path: Path) -> list[Any]:
        from ansible.playbook import Playbook
        from ansible.utils.collection_loader._collection_config import AnsibleCollectionConfig

        if (path.parent / "collections").is_dir():
            known = [str(Path(folder).parent) for folder in AnsibleCollectionConfig.playbook_paths]
            AnsibleCollectionConfig.playbook_paths = [*known, str(path.parent)]
        plays: list[Any] = Playbook.load(str(path), self._executor._variable_manager, self._loader).get_plays()
        for play in plays:
            play._included_path = play._included_path or str(path.parent)
        return plays

    def _add_vault_secrets(self, options: Mapping[str, Any]) -> None:
        from ansible.cli import CLI
        from ansible.parsing.vault import get_file_vault_secret

        files = [*options["vault_password_files"], setting("DEFAULT_VAULT_PASSWORD_FILE")]
        for label, file in [*map(CLI.split_vault_id, options["vault_ids"]), *((None, file) for file in files if file)]:
            secret = get_file_vault_secret(file, label, loader=self._loader)
            secret.load()
            # Values that are encrypted one by one are decrypted with this very list.
            self._loader._vault.secrets.append((label or setting("DEFAULT_VAULT_IDENTITY"), secret))


def parse_playbook_arguments(arguments: Sequence[str]) -> dict[str, Any]:
    """Return the options as `ansible-playbook` reads them in the current folder. A mistake raises `ValueError`."""
    from ansible.cli import CLI
    from ansible.cli.playbook import PlaybookCLI

    def refuse(message: str) -> None:
        raise ValueError(message.partition(":")[0])  # The rest repeats arguments, which may be secret.

    command: Any = PlaybookCLI(["ansible-playbook", *arguments])
    command.init_parser()
    command.parser.error = refuse
    return dict(vars(CLI.post_process_args(command, command.parser.parse_args(list(arguments)))))


@contextmanager
def command_settings(folder: str, environment: Mapping[str, str], is_carried: Callable[[str], object]) -> Iterator[Any]:
    """Act as a command in this folder and environment would. Gives its `ansible.cfg`, if that is not the run's own.

    `is_carried` chooses, by their keys in that file, the settings of Ansible's core that are read anew.
    """
    from ansible.config.manager import find_ini_config_file

    config = constants.config
    with ExitStack() as undo:
        undo.callback(os.chdir, Path.cwd())
        os.chdir(folder)
        undo.callback(os.environ.update, {name: os.environ[name] for name in environment if name in os.environ})
        for name, value in environment.items():
            os.environ[name] = value
            undo.callback(os.environ.pop, name)
        own_file, file = config._config_file, find_ini_config_file()
        _replace(undo, config, "_config_file", file)
        config._parse_config_file()
        for name, definition in config.get_configuration_definitions().items():
            if any(is_carried(entry["key"]) for entry in definition.get("ini") or ()):
                _replace(undo, constants, name, config.get_config_value(name, variables=vars(constants)))
        yield Path(file) if file and file != own_file else None


def _replace(undo: ExitStack, owner: object, name: str, value: object) -> None:
    """Set an attribute until `undo` is closed. One that a release of Ansible lacks is an error."""
    undo.callback(setattr, owner, name, getattr(owner, name))
    setattr(owner, name, value)
