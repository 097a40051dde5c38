# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The one answer to "which state is meant", which the inventory hands on to lookups and deployments."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from .options import SourceOptions


@dataclass(frozen=True)
class Source:
    """One state. No two that are read together have the same name and workspace."""

    name: str
    """A short label, which the workspaces of one project share."""
    workspace: str
    origin: str
    """A path or URL for messages, with no credential."""
    folder: Path | None
    """Where Terraform runs, unless the state was given as a file."""
    options: SourceOptions = field(compare=False, repr=False)
    """The options that mean this state alone, so that it can be read again. They may hold credentials."""
