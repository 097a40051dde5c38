# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every backend does, and how one is chosen."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from ..._common.errors import HandoffError
from ..._state import formats

CONCURRENCY = 16
"""How many states are fetched at once."""
DEFAULT = "default"
DIRECT = {
    "azurerm": "AzureBackend",
    "cloud": "CloudBackend",
    "consul": "ConsulBackend",
    "gcs": "GcsBackend",
    "http": "HttpBackend",
    "kubernetes": "KubernetesBackend",
    "local": "LocalBackend",
    "pg": "PostgresBackend",
    "remote": "RemoteBackend",
    "s3": "S3Backend",
}
"""The backends that are read directly: each has a module of its name here, which holds this class."""

_Result = TypeVar("_Result")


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
    role: dict[str, Any] | None = None
    """The parameters for STS of a role that Terragrunt assumes, and whose keys it gives to Terraform."""


class Backend(ABC):
    """A place that holds one state for each workspace. No method changes anything there."""

    PLACE: ClassVar[tuple[str, ...]] = ()
    """The arguments that decide which state is meant."""

    def __init__(self, settings: Settings, timeout: float) -> None:
        self.settings = settings
        self.timeout = timeout
        self.versions: dict[str, object] = {}
        """For each workspace that `read` returned, the backend's mark of that version of it, such as an ETag."""

    def connect(self) -> None:  # noqa: B027 (optional)
        """Sign in. Only `origin` and `implied_workspace` are called before this. It may follow `close`."""

    def close(self) -> None:  # noqa: B027 (optional)
        """Remove what `connect` left on the controller, and end connections, which forked workers must not share."""

    @abstractmethod
    def origin(self, workspace: str) -> str:
        """Say where a state is, for messages: a path or a URL, with no credential."""

    @abstractmethod
    def workspaces(self) -> list[str]:
        """List the workspaces that exist."""

    @abstractmethod
    def read(self, workspace: str) -> bytes:
        """Return the stored state, uncompressed, and note its version in `versions`. Raise `Missing` if absent."""

    def is_current(self, workspace: str) -> bool:
        """Tell whether the state is still the one that `read` returned. When in doubt, it is not."""
        return False

    def attempt(self, action: Callable[[], _Result]) -> _Result:
        """Call one of the methods above. A backend on a network gives up if that takes too long."""
        return action()

    def is_created(self, workspace: str) -> bool:
        """Tell whether a workspace that has no state is known to exist all the same."""
        return workspace == DEFAULT

    def neighbours(self) -> list[str]:
        """List some of what else is stored there, to show beside a key that is wrong."""
        return []

    def applying(self, workspace: str) -> bool:
        """Tell whether an apply holds the lock, as far as that shows."""
        return False

    def implied_workspace(self, selected: str) -> str:
        """Return the workspace to read when the user names none."""
        return selected

    def identity(self, workspace: str) -> object:
        """Return a value that is equal for two sources only if they are the same state."""
        return self.origin(workspace)

    def explain(self, error: Exception) -> str:
        """Word a failure of the methods above, with no credential in it."""
        return str(error)


def check_size(size: int) -> None:
    if size > formats.MAX_BYTES:
        raise HandoffError(f"It is larger than {formats.MAX_BYTES >> 30} GiB, the limit for a state.")


def backend_class(kind: str) -> type[Backend]:
    if kind not in DIRECT:
        raise NeedsBinary(f"The {kind} backend is not among those read directly ({', '.join(DIRECT)}).")
    found: type[Backend] = getattr(importlib.import_module(f".{kind}", __package__), DIRECT[kind])
    return found
