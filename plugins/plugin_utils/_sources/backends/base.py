# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every backend does, and how one is chosen."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from ..._common.errors import HandoffError
from ..._state import formats

CONCURRENCY = 16
"""How many states are fetched at once."""
DEFAULT = "default"
DIRECT = ("azurerm", "cloud", "consul", "gcs", "http", "kubernetes", "local", "pg", "remote", "s3")
"""The backends that have a module here, each with a class `Reader`."""


class Missing(HandoffError):
    """The state is truly absent. Denied access is never this."""


class NeedsBinary(HandoffError):
    """Only Terraform or OpenTofu can read this state. The message says why."""


class Settings(NamedTuple):
    """A backend as Terraform would configure it."""

    type: str
    arguments: dict[str, Any]
    folder: Path
    """Where Terraform runs, and relative paths start."""
    initialised: bool = False
    """Whether Terraform, run in the folder as it is, would use these very settings."""


class Backend(ABC):
    """A place that holds one state for each workspace. No method changes anything there."""

    PLACE: ClassVar[tuple[str, ...]] = ()
    """The arguments that decide which state is meant."""

    def __init__(self, settings: Settings, timeout: float) -> None:
        self.settings = settings
        self.timeout = timeout

    def connect(self) -> None:  # noqa: B027 (optional)
        """Sign in. Only `origin` and `implied_workspace` are called before this."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Remove what `connect` left on the controller."""

    @abstractmethod
    def origin(self, workspace: str) -> str:
        """Where a state is, for messages: a path or a URL, with no credential."""

    @abstractmethod
    def workspaces(self) -> list[str]:
        """The workspaces that exist."""

    @abstractmethod
    def read(self, workspace: str) -> bytes:
        """The stored state, uncompressed. Raises `Missing`."""

    def neighbours(self) -> list[str]:
        """Some of what else is stored there, to show beside a key that is wrong."""
        return []

    def applying(self, workspace: str) -> bool:
        """Whether an apply holds the lock, as far as that shows."""
        return False

    def implied_workspace(self, selected: str) -> str:
        """The workspace to read when the user names none."""
        return selected

    def identity(self, workspace: str) -> object:
        """Equal for two sources only if they are the same state."""
        return self.origin(workspace)

    def explain(self, error: Exception) -> str:
        """A failure of the methods above, with no credential in it."""
        return str(error)


def check_size(size: int) -> None:
    if size > formats.MAX_BYTES:
        raise HandoffError(f"It is larger than {formats.MAX_BYTES >> 30} GiB, the limit for a state.")


def backend_class(kind: str) -> type[Backend]:
    if kind not in DIRECT:
        raise NeedsBinary(f"The {kind} backend is not among those read directly ({', '.join(DIRECT)}).")
    reader: type[Backend] = importlib.import_module(f".{kind}", __package__).Reader
    return reader
