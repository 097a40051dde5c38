# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The project that is converted, with the values that its files give to its variables."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..._common.errors import HandoffError
from ..._configuration.modules import Configuration
from ..._configuration.variables import automatic_files, read_values
from ..._hcl.folder import Folder


class ConvertedProject(Configuration):
    """The values are never copied. They are read to find the secrets and the mistakes that a step would meet."""

    def __init__(self, folder: Path, variable_files: Sequence[Path]) -> None:
        super().__init__(folder)
        if not self.root.files:
            raise HandoffError(f"{folder} has no .tf files. Give the folder in which you run Terraform.")
        self.values = read_values([*automatic_files(folder), *variable_files], folder)

    def _read(self, folder: Path) -> Folder:
        # A YAML block cannot hold a carriage return, and a shell would take it for a part of the command.
        return super()._read(folder).without_crlf()
