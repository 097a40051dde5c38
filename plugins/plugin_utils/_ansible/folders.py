# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where the relative paths of a task or lookup start."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

_OUR_PLAYBOOKS = Path(__file__).resolve().parents[3] / "playbooks"


def base_folder(variables: Mapping[str, Any]) -> Path:
    """The playbook's folder. Under a playbook of this collection, which holds no user's files, the inventory's."""
    playbook = Path(variables.get("playbook_dir", "."))
    if not playbook.resolve().is_relative_to(_OUR_PLAYBOOKS):
        return playbook.absolute()
    for source in map(Path, variables.get("ansible_inventory_sources", ())):
        if source.exists():
            return source.absolute() if source.is_dir() else source.absolute().parent
    return Path.cwd()
