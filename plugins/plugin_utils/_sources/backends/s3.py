# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State in Amazon S3, or a store that speaks its protocol."""

from __future__ import annotations

import base64
from typing import Any
from urllib.parse import urlsplit

from ..._aws.session import error_code, explain
from ..._common.errors import require_library
from ..arguments import Arguments
from ..aws_login import AwsLogin
from .base import CONCURRENCY, DEFAULT, check_size
from .deadline import note_headway
from .server import Server, Unsettled, object_key, read_body, retried


class S3Backend(Server):
    PLACE = ("bucket", "key", "workspace_key_prefix", "endpoint", "endpoints.s3")

    def configure(self, arguments: Arguments) -> None:
        self.bucket = arguments.required("bucket")
        self._key = arguments.required("key")
        prefix = arguments.text("workspace_key_prefix")
        self._prefix = prefix if "workspace_key_prefix" in self.settings.arguments else "env:"
        self._login = AwsLogin(arguments, self.timeout, self.settings.role)
        self._endpoint = self._login.endpoint("s3", "endpoint")
        self._path_style = arguments.flag("use_path_style") | arguments.flag("force_path_style")
        customer_key = arguments.secret("sse_customer_key", "AWS_SSE_CUSTOMER_KEY")
        self.encrypts = arguments.flag("encrypt")
        self._customer_key = customer_key if self.encrypts else ""
        self.kms_key = arguments.text("kms_key_id")
        self.acl = arguments.text("acl")
        self.tags = arguments.mapping("state_tags")
        self._lock_file = arguments.flag("use_lockfile")
        self._lock_table = arguments.text("dynamodb_table") or arguments.text("lock_table")
        self._lock_endpoint = self._login.endpoint("dynamodb", "dynamodb_endpoint")
        self.client: Any = None
        self._locks: Any = None
        arguments.ignore("lock_table lock_tags skip_s3_checksum")

    def prepare(self) -> None:
        require_library("boto3", "boto3", "The s3 backend")

    def connect(self, **more_config: str) -> None:
        if self.versions:  # Closed clients open new connections as needed, and signing in again would be slow.
            return
        session, config = self._login.connect(), self._login.config | more_config
        style = "path" if self._path_style else "virtual" if self._endpoint else "auto"
        self.client = session.client(
            "s3", endpoint=self._endpoint, s3={"addressing_style": style}, max_pool_connections=CONCURRENCY, **config
        )
        self.addressing: dict[str, Any] = {"Bucket": self.bucket}
        if self._customer_key:
            self.addressing |= {
                "SSECustomerAlgorithm": "AES256",
                "SSECustomerKey": base64.b64decode(self._customer_key),
            }
        if self._lock_table and session.region:
            self._locks = session.client(
                "dynamodb", endpoint=self._lock_endpoint, max_pool_connections=CONCURRENCY, **config
            )

    def close(self) -> None:
        for client in filter(None, (self.client, self._locks)):
            client.close()

    def origin(self, workspace: str) -> str:
        return f"s3://{self.bucket}/{self.key_of(workspace)}"

    def identity(self, workspace: str) -> object:
        return self._endpoint, self.origin(workspace)

    def workspaces(self) -> list[str]:
        prefix = f"{object_key(self._prefix)}/" if self._prefix else ""
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=prefix)
        keys: set[str] = set()
        for page in pages:
            keys.update(item["Key"] for item in page.get("Contents", ()))
            note_headway()
        names = {key.removeprefix(prefix).partition("/")[0] for key in keys} - {DEFAULT}
        found = [name for name in names if self.key_of(name) in keys]
        return [DEFAULT, *found] if self._may_have_default() else found

    def neighbours(self) -> list[str]:
        return [item["Key"] for item in self.client.list_objects_v2(Bucket=self.bucket).get("Contents", ())]

    def download(self, workspace: str) -> bytes | None:
        data, self.versions[workspace] = self.get(self.key_of(workspace))
        return data

    def version(self, workspace: str) -> object:
        return self.client.head_object(Key=self.key_of(workspace), **self.addressing).get("ETag")

    def lock_note(self, workspace: str) -> bytes | None:
        key = self.key_of(workspace)
        if self._lock_file:
            return self.get(f"{key}.tflock")[0]
        if not self._locks:
            return None
        item = self._locks.get_item(TableName=self._lock_table, Key={"LockID": {"S": f"{self.bucket}/{key}"}})
        return str(item["Item"]).encode() if "Item" in item else None

    def describe(self, error: Exception) -> str:
        if error_code(error) == "NoSuchBucket":
            return f"The bucket {self.bucket} does not exist. Check its name, the account and the endpoint."
        return explain(error)

    def key_of(self, workspace: str) -> str:
        return self._key if workspace == DEFAULT else object_key(self._prefix, workspace, self._key)

    def _may_have_default(self) -> bool:
        try:
            self.client.head_object(Key=self._key, **self.addressing)
        except self.client.exceptions.ClientError as error:
            return error_code(error) != "404"
        return True

    def get(self, key: str) -> tuple[bytes | None, str | None]:
        """Return an object's content and ETag, or two nulls if there is no such object."""
        try:
            # The SDK's own retries end when the body starts.
            return retried(lambda: self._get_once(key))
        except self.client.exceptions.NoSuchKey:
            return None, None

    def _get_once(self, key: str) -> tuple[bytes, str | None]:
        from botocore.exceptions import IncompleteReadError, ReadTimeoutError, ResponseStreamingError

        response = self.client.get_object(Key=key, **self.addressing)
        check_size(response.get("ContentLength", 0))
        server = urlsplit(self.client.meta.endpoint_url).hostname
        try:
            return read_body(response["Body"].read), response.get("ETag")
        except ReadTimeoutError:
            raise Unsettled(
                f"{server} fell silent for {self.timeout:g} s in the middle of it, three times. "
                "If it is slow, raise request_timeout."
            ) from None
        except (IncompleteReadError, ResponseStreamingError):
            raise Unsettled(f"The connection to {server} broke in the middle of it, three times.") from None
