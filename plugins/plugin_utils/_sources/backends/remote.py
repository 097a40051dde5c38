# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""HCP Terraform through the `remote` backend: one workspace, or those that share a prefix."""

from __future__ import annotations

from ..._common.errors import HandoffError
from ..arguments import Arguments
from .base import DEFAULT
from .hcp import Hcp


class RemoteBackend(Hcp):
    PLACE = ("hostname", "organization", "workspaces.name", "workspaces.prefix")

    def configure(self, arguments: Arguments) -> None:
        self.configure_server(arguments, arguments.text("hostname"), arguments.required("organization"))
        workspaces = arguments.block("workspaces")
        self._prefix = workspaces.text("prefix")
        self._name = workspaces.text("name") if self._prefix else workspaces.required("name")

    def full_name(self, workspace: str) -> str:
        if not self._name:
            return workspace if workspace.startswith(self._prefix) else self._prefix + workspace
        if workspace not in (DEFAULT, self._name):
            raise HandoffError(f"The remote backend is tied to the workspace {self._name}, so {workspace} is not read.")
        return self._name

    def workspaces(self) -> list[str]:
        names = [name for name, _ in self.search("workspaces", {"search[name]": self._name or self._prefix})]
        if self._name:
            return [DEFAULT] if self._name in names else []
        return [name.removeprefix(self._prefix) for name in names if name.startswith(self._prefix)]
