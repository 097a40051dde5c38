# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A record in Google Cloud Storage: the object `<prefix>/<workspace>.handoff`, written by its generation."""

from __future__ import annotations

from typing import Any

from ..._sources.backends.gcs import GcsBackend
from .server import ServerStore

_CONFLICTS = (412, 429)
"""Google answers 429 when one object is written more than about once a second, which calls for the same patience."""


class GcsStore(ServerStore[GcsBackend]):
    def locate(self, workspace: str, tag: str) -> tuple[str, str]:
        return f"{workspace}.handoff{tag}", f"{self.backend.origin(workspace).removesuffix('.tfstate')}.handoff{tag}"

    def get(self) -> tuple[bytes, object] | None:
        # The generation is asked for first. So it is never newer than the data, and at worst the next write is refused.
        data, version = self.backend.get(self.name, self.backend.key)
        return None if data is None else (data, version[0])

    def put(self, data: bytes, version: Any) -> bool:
        backend = self.backend
        keys = {"encryption_key": backend.key, "kms_key_name": backend.kms_key or None}
        blob = backend.bucket.blob(backend.path_of(self.name), **keys)
        try:
            blob.upload_from_string(data, "application/json", if_generation_match=version or 0, **backend.one_try)
        except Exception as error:
            if self.status(error) in _CONFLICTS:
                return False
            raise
        return True

    def status(self, error: Exception) -> object:
        return getattr(error, "code", None)

    def permission(self, *, writes: bool) -> str:
        more = ", storage.objects.create and storage.objects.delete" if writes else ""
        return f"storage.objects.get{more} on that object"
