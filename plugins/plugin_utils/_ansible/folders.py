# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The folders of a play: where Ansible looks for the user's files, and where our own relative paths start."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import compat

if TYPE_CHECKING:
    from ansible.parsing.dataloader import DataLoader

SHIPPED_PLAYBOOKS = Path(__file__).resolve().parents[3] / "playbooks"

_moved_plays: list[object] = []
"""Each shipped play so far. Workers are forked, and so inherit this."""


def deployment_folder() -> Path:
    """Return where the tasks of a deployment leave things for each other. The `plan` role makes it."""
    return compat.run_folder() / "handoff-deployment"


def own_playbook() -> Path | None:
    """Return the user's playbook from the command line, which may import a shipped one."""
    files = [path.absolute() for path in compat.command_line_playbooks() if path.is_file()]
    return next((file for file in files if not file.resolve().is_relative_to(SHIPPED_PLAYBOOKS)), None)


def move_play_to_root(loader: DataLoader, variables: Mapping[str, Any]) -> None:
    """Have the shipped play that is about to start treat the root of the user's repository as its own folder."""
    from .._playbooks.root import find_root, inventory_folders

    playbook = own_playbook()
    inventories = inventory_folders(variables.get("ansible_inventory_sources", ()))
    if root := playbook.parent if playbook else find_root(inventories, Path.cwd()):
        compat.set_playbook_folder(loader, root)
        _moved_plays.append(compat.current_play())


def base_folder(variables: Mapping[str, Any]) -> Path:
    """Return where our relative paths start: the playbook's folder, or in a shipped play the inventory's."""
    playbook = Path(variables.get("playbook_dir", "."))
    if not _in_moved_play() and not playbook.resolve().is_relative_to(SHIPPED_PLAYBOOKS):
        return playbook.absolute()
    from .._playbooks.root import inventory_folders

    return next(iter(inventory_folders(variables.get("ansible_inventory_sources", ()))), Path.cwd())


def _in_moved_play() -> bool:
    current = _moved_plays and compat.current_play()
    return any(play is current for play in _moved_plays)
