# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The root of the user's repository: the folder in which their `site.yml` would stand."""

from __future__ import annotations

import stat
from collections.abc import Iterable
from pathlib import Path

from .._common.errors import HandoffError
from .instead import OWN_PLAYBOOK

_VARIABLE_FOLDERS = ("group_vars", "host_vars")
_INVENTORY_FOLDERS = ("inventory", "inventories")


def inventory_folders(sources: Iterable[str]) -> list[Path]:
    """Return the folder of each inventory source that is a file or a folder, in order."""
    paths = [Path(source).absolute() for source in sources]
    return [path if path.is_dir() else path.parent for path in paths if path.exists()]


def inventory_text(sources: Iterable[str]) -> str:
    """Return the text of the YAML files among the inventory sources, and in those that are folders."""
    paths = [Path(source) for source in sources]
    files = [file for path in paths for file in (sorted(path.iterdir()) if path.is_dir() else [path])]
    return "\n".join(
        file.read_text(errors="replace") for file in files if file.suffix in (".yml", ".yaml") and file.is_file()
    )


def find_root(inventories: list[Path], current: Path) -> Path | None:
    """Return the root that belongs to these inventory folders, or None if nothing shows one."""
    roots = _possible_roots(inventories, current)
    # Ansible reads the variables beside an inventory in any case, so other variables make the stronger claim.
    unread = [root for root in roots if _variable_folders(root) and root not in _resolved(inventories)]
    return next(iter([*unread, *roots, *inventories]), None)


def check_variables_are_read(root: Path, inventories: list[Path], current: Path) -> None:
    """Refuse variables that `ansible-inventory` shows, or that a `site.yml` would get, but that this run lacks."""
    read = _resolved([root, *inventories])
    for folder in (*_possible_roots(inventories, current), current.resolve()):
        if folder not in read and (unread := _variable_folders(folder)):
            raise HandoffError(
                f"{unread[0]} would be ignored, since {root} is taken for the root of the repository. If those "
                f"variables are not meant, run the command in {root}. If they are, put a playbook of your own in "
                f"{folder}:\n{OWN_PLAYBOOK}"
            )


def _possible_roots(inventories: list[Path], current: Path) -> list[Path]:
    current = current.resolve()
    folders = _resolved(inventories)
    roots = [root for folder in folders if (root := _marked_root(folder))]
    # Any other current folder may belong to another environment, whose variables must not reach this one.
    if (current / "ansible.cfg").is_file() or any(folder.is_relative_to(current) for folder in folders):
        roots.append(current)
    return [root for root in roots if not _is_shared(root)]


def _marked_root(inventory: Path) -> Path | None:
    """Return the nearest folder, from the inventory's upwards, whose layout shows it to be a root."""
    for folder in (inventory, *inventory.parents):
        if (folder / "ansible.cfg").is_file():
            return folder
        if folder.name in _INVENTORY_FOLDERS:
            return folder.parent
        if (folder / ".git").exists():
            break
    return None


def _is_shared(folder: Path) -> bool:
    """Tell whether other users may put plugins there, as in `/tmp`."""
    shared = stat.S_ISVTX | stat.S_IWOTH
    return folder.stat().st_mode & shared == shared


def _variable_folders(folder: Path) -> list[Path]:
    return [folder / name for name in _VARIABLE_FOLDERS if (folder / name).is_dir()]


def _resolved(folders: Iterable[Path]) -> list[Path]:
    return [folder.resolve() for folder in folders]
