# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""HCP Terraform through the `cloud` block: one workspace, or those with some tags or in a project."""

from __future__ import annotations

import os

from ..._common.errors import HandoffError
from ..arguments import Arguments
from .base import DEFAULT
from .hcp import Hcp


class CloudBackend(Hcp):
    PLACE = ("hostname", "organization", "workspaces.name")

    def configure(self, arguments: Arguments) -> None:
        host = arguments.text("hostname", "TF_CLOUD_HOSTNAME")
        self.configure_server(arguments, host, arguments.required("organization", "TF_CLOUD_ORGANIZATION"))
        workspaces = arguments.block("workspaces")
        self._name = workspaces.text("name")
        self._project = workspaces.text("project", "TF_CLOUD_PROJECT")
        tags = workspaces.value("tags") or []
        # The init cache wraps the tags with their type.
        self._tags = tags["value"] if isinstance(tags, dict) and isinstance(tags.get("type"), list) else tags

    def implied_workspace(self, selected: str) -> str:
        return self._name if self._name and not os.environ.get("TF_WORKSPACE") else selected

    def full_name(self, workspace: str) -> str:
        if self._name and workspace not in (DEFAULT, self._name):
            raise HandoffError(f"The cloud block is tied to the workspace {self._name}, so {workspace} is not read.")
        return self._name or workspace

    def workspaces(self) -> list[str]:
        query = {"search[name]": self._name} if self._name else self._filters()
        return [name for name, _ in self.search("workspaces", query) if self._name in ("", name)]

    def _filters(self) -> dict[str, str]:
        query: dict[str, str] = {}
        if isinstance(self._tags, dict):
            for number, (key, value) in enumerate(self._tags.items()):
                query |= {f"filter[tagged][{number}][key]": key, f"filter[tagged][{number}][value]": str(value)}
        elif self._tags:
            query["search[tags]"] = ",".join(self._tags) if isinstance(self._tags, list) else str(self._tags)
        if self._project:
            projects = dict(self.search("projects", {"filter[names]": self._project}))
            if self._project not in projects:
                raise HandoffError(f"The project {self._project} does not exist, or the token may not see it.")
            query["filter[project][id]"] = projects[self._project]
        return query
