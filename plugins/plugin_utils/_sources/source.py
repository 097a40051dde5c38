# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one answer to "which state is meant", which the inventory hands on to lookups and deployments."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from .backends.base import Backend
from .discovery import selected_workspace
from .layout import is_terragrunt_unit
from .options import SourceOptions


@dataclass(frozen=True)
class Source:
    """One state that has been read. No two that are read together have the same name and workspace."""

    name: str
    """A short label, which the workspaces of one project share."""
    workspace: str
    origin: str
    """A path or URL for messages, with no credential."""
    folder: Path | None
    """Where Terraform runs, unless the state was given as a file."""
    options: SourceOptions = field(compare=False, repr=False)
    """The options that mean this state alone, so that it can be read again. They may hold credentials."""
    backend: Backend | None = field(default=None, compare=False, repr=False)
    """The backend that read the state, which can tell whether it has changed since."""

    @property
    def is_terragrunt_unit(self) -> bool:
        return any(is_terragrunt_unit(Path(path)) for path in self.options.project_path)

    @property
    def place(self) -> str:
        """Where the state is, in words that are the same in every clone of the repository."""
        place = self.options.project_path[0] if self.is_terragrunt_unit else self.origin
        return os.path.relpath(place, self.options.base) if Path(place).is_absolute() else place

    @property
    def is_selected(self) -> bool:
        """Whether this is the workspace that Terraform would use in the project's folder just now."""
        if not (self.folder and self.backend):
            return False
        return self.workspace == self.backend.implied_workspace(selected_workspace(self.folder))

    def is_same_state(self, other: Source) -> bool:
        """Tell whether two sources that have been read, perhaps through different options, are one state."""
        if not (self.backend and other.backend):
            return self == other
        return self.backend.identity(self.workspace) == other.backend.identity(other.workspace)

    @property
    def pinned_options(self) -> SourceOptions:
        """The options that mean this state even after `terraform workspace select` has chosen another."""
        return self.options if self.options.state_file else self.options._replace(workspace=[self.workspace])
