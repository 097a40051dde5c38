# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs Ansible's own inventory parsers on a text that is in no file."""

from __future__ import annotations

from typing import Any

from ansible.inventory.data import InventoryData
from ansible.parsing.dataloader import DataLoader


class _TextLoader(DataLoader):
    """Gives one text for any path. It may hold secrets, so it is not written to a file."""

    text = ""

    def _get_file_contents(self, file_name: str) -> tuple[bytes, bool]:
        return self.text.encode(errors="replace"), False

    def load_from_file(self, file_name: str, *arguments: Any, **options: Any) -> Any:
        return self.load(self.text, show_content=False)


def parse_inventory_text(text: str, plugin_name: str) -> InventoryData:
    """Return what the plugin `ini` or `yaml` makes of a text. An error may quote the text."""
    from ansible.plugins.loader import inventory_loader

    loader, inventory = _TextLoader(), InventoryData()
    loader.text = text
    plugin = inventory_loader.get(f"ansible.builtin.{plugin_name}")
    plugin.parse(inventory, loader, "/inventory_files")
    return inventory


def is_vaulted(value: object) -> bool:
    """Tell whether a value that Ansible loaded was written with `!vault`."""
    return hasattr(value, "_ciphertext")
