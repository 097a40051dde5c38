# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where Ansible looks for a playbook's files, and how it loads a role."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from ansible import constants

from .settings import command_line

if TYPE_CHECKING:
    from ansible.parsing.dataloader import DataLoader
    from ansible.plugins.action import ActionBase


def command_line_playbooks() -> list[Path]:
    """Return the playbooks as `ansible-playbook` was given them: paths, or names in a collection."""
    return list(map(Path, command_line("args") or ()))


def set_playbook_folder(loader: DataLoader, folder: Path) -> None:
    """Do for a folder what `ansible-playbook` does for that of a playbook. It holds until the next play starts."""
    from ansible.plugins.loader import add_all_plugin_dirs
    from ansible.utils.collection_loader._collection_config import AnsibleCollectionConfig

    loader.set_basedir(str(folder))
    add_all_plugin_dirs(str(folder))
    collections = folder / "collections"
    if collections.is_dir() and str(collections) not in AnsibleCollectionConfig.playbook_paths:
        AnsibleCollectionConfig.playbook_paths = [str(folder)]


def roles_path() -> list[Path]:
    """Return the folders in which Ansible looks for roles. `setting` would leave the default's template unrendered."""
    return list(map(Path, vars(constants)["DEFAULT_ROLES_PATH"]))


def load_role(action: ActionBase, name: str) -> list[Path]:
    """Load a role as `include_role` would, and return the folders of its dependencies and then its own.

    Raise `AnsibleError` if a role is missing, or one of its main files cannot be parsed.
    """
    from ansible.playbook.role import Role
    from ansible.playbook.role.include import RoleInclude

    task = action._task
    play = task.get_play()
    include = RoleInclude.load(
        name,
        play,
        variable_manager=task.get_variable_manager(),
        loader=action._loader,
        collection_list=task.collections,
    )
    role = Role.load(include, play, from_include=True)
    return [Path(one._role_path) for one in (*role.get_all_dependencies(), role)]
