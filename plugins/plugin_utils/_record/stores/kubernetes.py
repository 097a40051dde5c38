# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A record in Kubernetes: a Secret without the labels by which Terraform finds states, written by its version."""

from __future__ import annotations

import base64
from typing import Any

from ..._common.errors import HandoffError
from ..._common.text import to_text
from ..._sources.backends.kubernetes import KubernetesBackend
from .server import TOO_LARGE, ServerStore

_KEY = "record"
_CONFLICT = 409


class KubernetesStore(ServerStore[KubernetesBackend]):
    def locate(self, workspace: str, tag: str) -> tuple[str, str]:
        return f"{self.backend.name_of(workspace)}.handoff{tag}", f"{self.backend.origin(workspace)}.handoff{tag}"

    def get(self) -> tuple[bytes, object] | None:
        if not (secret := self.backend.call(self.backend.core.read_namespaced_secret, name=self.name)):
            return None
        return base64.b64decode((secret.data or {}).get(_KEY, "")), secret.metadata.resource_version

    def put(self, data: bytes, version: Any) -> bool:
        backend = self.backend
        labels = {name: to_text(value) for name, value in backend.labels.items() if not name.startswith("tfstate")}
        metadata = {"name": self.name, "labels": labels, "resourceVersion": version or ""}
        secret = {"metadata": metadata, "data": {_KEY: base64.b64encode(data).decode()}}
        try:
            if version is not None:
                return bool(backend.call(backend.core.replace_namespaced_secret, name=self.name, body=secret))
            if not backend.call(backend.core.create_namespaced_secret, body=secret):
                raise HandoffError("The namespace does not exist. Check its name.")
        except Exception as error:
            if self.status(error) == _CONFLICT:
                return False
            raise
        return True

    def status(self, error: Exception) -> object:
        # A Secret over the limit is refused as any other invalid one is.
        return TOO_LARGE if "FieldValueTooLong" in str(error) else getattr(error, "status", None)

    def permission(self, *, writes: bool) -> str:
        return f"`create` on Secrets, and `get` and `update` on {self.name}" if writes else f"`get` on {self.name}"
