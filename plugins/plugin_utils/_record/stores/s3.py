# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A record in S3: the object `<key>.handoff`, written by its ETag."""

from __future__ import annotations

import base64
import hashlib
from typing import Any
from urllib.parse import quote, urlencode

from ..._aws.session import error_code
from ..._sources.backends.s3 import S3Backend
from ..store import NoPlaceForRecord
from .server import ServerStore

_CONFLICTS = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


class S3Store(ServerStore[S3Backend]):
    def locate(self, workspace: str, tag: str) -> tuple[str, str]:
        return f"{self.backend.key_of(workspace)}.handoff{tag}", f"{self.backend.origin(workspace)}.handoff{tag}"

    def connect(self) -> None:
        from botocore.config import Config

        if "request_checksum_calculation" not in Config.OPTION_DEFAULTS:
            raise NoPlaceForRecord("A record in S3 needs a newer library on the controller: pip install 'boto3>=1.36'")
        # Servers that need `skip_s3_checksum` refuse the SDK's own checksums. All take the MD5 that `put` sends.
        self.backend.connect(request_checksum_calculation="when_required")

    def get(self) -> tuple[bytes, object] | None:
        try:
            data, etag = self.backend.get(self.name)
        except Exception as error:
            if error_code(error) == "AccessDenied" and self._is_known_to_be_missing():
                return None
            raise
        return None if data is None else (data, etag or "")

    def put(self, data: bytes, version: Any) -> bool:
        try:
            self.backend.client.put_object(
                Key=self.name,
                Body=data,
                ContentType="application/json",
                ContentMD5=base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode(),
                **({"IfNoneMatch": "*"} if version is None else {"IfMatch": version}),
                **self._as_the_state(),
            )
        except Exception as error:
            if error_code(error) in _CONFLICTS:
                return False
            raise
        return True

    def status(self, error: Exception) -> object:
        return (getattr(error, "response", None) or {}).get("ResponseMetadata", {}).get("HTTPStatusCode")

    def permission(self, *, writes: bool) -> str:
        bucket = f"arn:aws:s3:::{self.backend.bucket}"
        actions = "s3:GetObject and s3:PutObject" if writes else "s3:GetObject (and to deploy, s3:PutObject)"
        listing = f", and s3:ListBucket on {bucket}, without which S3 does not admit that a record is missing"
        return f"{actions} on {bucket}/{self.name}{'' if writes else listing}"

    def _is_known_to_be_missing(self) -> bool:
        """Ask the listing. S3 may deny a key that does not exist, as when a policy names only the state's own key."""
        try:
            listed = self.backend.client.list_objects_v2(Bucket=self.backend.bucket, Prefix=self.name, MaxKeys=1)
        except self.backend.client.exceptions.ClientError:
            return False
        return all(item["Key"] != self.name for item in listed.get("Contents", ()))

    def _as_the_state(self) -> dict[str, Any]:
        """Return the parameters with which Terraform writes the state. A bucket's policy may insist on them."""
        backend = self.backend
        parameters = backend.addressing | {"ACL": backend.acl, "Tagging": urlencode(backend.tags, quote_via=quote)}
        if backend.encrypts and "SSECustomerKey" not in parameters:
            parameters["ServerSideEncryption"] = "aws:kms" if backend.kms_key else "AES256"
            parameters["SSEKMSKeyId"] = backend.kms_key
        return {name: value for name, value in parameters.items() if value}
