# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A record in Azure: the blob `<key>.handoff/<workspace>`, written by its ETag.

Terraform takes every blob whose name starts with `<key>env:` for a workspace, so a suffix would not do.
"""

from __future__ import annotations

from typing import Any

from ..._sources.backends.azurerm import AzureBackend, may_pass
from ..._sources.backends.base import DEFAULT
from ..._sources.backends.server import retried
from .server import ServerStore

_CONFLICTS = ("BlobAlreadyExists", "BlobNotFound", "ConditionNotMet")


class AzureStore(ServerStore[AzureBackend]):
    def locate(self, workspace: str, tag: str) -> tuple[str, str]:
        ending = f".handoff/{workspace}{tag}"
        return self.backend.key + ending, self.backend.origin(DEFAULT) + ending

    def get(self) -> tuple[bytes, object] | None:
        def download() -> tuple[bytes, object]:
            blob = self.backend.container.download_blob(self.name)
            return bytes(blob.readall()), blob.properties.etag

        try:
            return retried(download, may_pass)
        except Exception as error:
            if getattr(error, "error_code", None) == "BlobNotFound":
                return None
            raise

    def put(self, data: bytes, version: Any) -> bool:
        from azure.core import MatchConditions

        unchanged = {"overwrite": True, "etag": version, "match_condition": MatchConditions.IfNotModified}
        condition = {"overwrite": False} if version is None else unchanged
        scope = self.backend.encryption_scope or None
        try:
            self.backend.container.upload_blob(self.name, data, encryption_scope=scope, **condition)
        except Exception as error:
            if getattr(error, "error_code", None) in _CONFLICTS:
                return False
            raise
        return True

    def status(self, error: Exception) -> object:
        return getattr(error, "status_code", None)

    def permission(self, *, writes: bool) -> str:
        role, rights = ("Contributor", "read and write") if writes else ("Reader", "read")
        return f"the role Storage Blob Data {role} on the container, or a SAS token that may {rights} in all of it"
