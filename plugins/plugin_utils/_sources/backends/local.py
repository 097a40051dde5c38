# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State in files on the controller."""

from __future__ import annotations

import os
from pathlib import Path

from ..._common.errors import HandoffError, suggest
from ..layout import STATE_NAME, WORKSPACES_NAME
from .base import DEFAULT, Backend, Missing, Settings, check_size


class LocalBackend(Backend):
    PLACE = ("path", "workspace_dir")

    def __init__(self, settings: Settings, timeout: float) -> None:
        super().__init__(settings, timeout)
        if unknown := sorted(settings.arguments.keys() - self.PLACE):
            raise HandoffError(f"The local backend has no argument {unknown[0]!r}. {suggest(unknown[0], self.PLACE)}")
        self._default = settings.folder / str(settings.arguments.get("path") or STATE_NAME)
        self._others = settings.folder / str(settings.arguments.get("workspace_dir") or WORKSPACES_NAME)

    def _path(self, workspace: str) -> Path:
        return self._default if workspace == DEFAULT else self._others / workspace / STATE_NAME

    def origin(self, workspace: str) -> str:
        return str(self._path(workspace))

    def identity(self, workspace: str) -> object:
        return os.path.realpath(self._path(workspace))

    def workspaces(self) -> list[str]:
        names = [path.parent.name for path in self._others.glob(f"*/{STATE_NAME}")]
        return [DEFAULT, *names] if self._default.exists() else names

    def read(self, workspace: str) -> bytes:
        path = self._path(workspace)
        try:
            status = path.stat()
        except FileNotFoundError:
            raise Missing("The file does not exist.") from None
        if not path.is_file():
            raise HandoffError("It is not a file. Give a Terraform folder as project_path.")
        check_size(status.st_size)
        applying = self.applying(workspace)
        if (data := path.read_bytes()) or applying:
            self.versions[workspace] = _version(status)
            return data
        if (backup := Path(f"{path}.backup")).exists():
            raise HandoffError(
                f"It is empty (0 bytes). Terraform leaves it so, beside {backup.name}, when it moves the state to a "
                "remote backend: give that project as project_path. After a crash, restore the backup."
            )
        raise Missing("The file is empty (0 bytes), as when a first apply was stopped or a redirected command failed.")

    def is_current(self, workspace: str) -> bool:
        try:
            return _version(self._path(workspace).stat()) == self.versions.get(workspace)
        except OSError:
            return False

    def is_created(self, workspace: str) -> bool:
        # `terraform workspace new` makes only the folder.
        return workspace == DEFAULT or self._path(workspace).parent.is_dir()

    def applying(self, workspace: str) -> bool:
        path = self._path(workspace)
        if not path.is_file():
            return False
        with path.open("rb") as file:
            try:
                os.lockf(file.fileno(), os.F_TEST, 0)
            except (BlockingIOError, PermissionError):
                # The note alone proves nothing: a killed apply leaves it behind.
                note = path.with_name(f".{path.name}.lock.info")
                return not note.exists() or b"OperationTypePlan" not in note.read_bytes()
        return False

    def explain(self, error: Exception) -> str:
        return f"{error.strerror}." if isinstance(error, OSError) else str(error)


def _version(status: os.stat_result) -> object:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
