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
        self._bucket = arguments.required("bucket")
        self._key = arguments.required("key")
        prefix = arguments.text("workspace_key_prefix")
        self._prefix = prefix if "workspace_key_prefix" in self.settings.arguments else "env:"
        self._login = AwsLogin(arguments, self.timeout, self.settings.role)
        self._endpoint = self._login.endpoint("s3", "endpoint")
        self._path_style = arguments.flag("use_path_style") | arguments.flag("force_path_style")
        customer_key = arguments.secret("sse_customer_key", "AWS_SSE_CUSTOMER_KEY")
        self._customer_key = customer_key if arguments.flag("encrypt") else ""
        self._lock_file = arguments.flag("use_lockfile")
        self._lock_table = arguments.text("dynamodb_table") or arguments.text("lock_table")
        self._lock_endpoint = self._login.endpoint("dynamodb", "dynamodb_endpoint")
        self._client: Any = None
        self._locks: Any = None
        arguments.ignore("acl kms_key_id lock_table lock_tags skip_s3_checksum state_tags")

    def prepare(self) -> None:
        require_library("boto3", "boto3", "The s3 backend")

    def connect(self) -> None:
        if self.versions:  # Closed clients open new connections as needed, and signing in again would be slow.
            return
        session, config = self._login.connect(), self._login.config
        style = "path" if self._path_style else "virtual" if self._endpoint else "auto"
        self._client = session.client(
            "s3", endpoint=self._endpoint, s3={"addressing_style": style}, max_pool_connections=CONCURRENCY, **config
        )
        self._object: dict[str, Any] = {"Bucket": self._bucket}
        if self._customer_key:
            self._object |= {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": base64.b64decode(self._customer_key)}
        if self._lock_table and session.region:
            self._locks = session.client(
                "dynamodb", endpoint=self._lock_endpoint, max_pool_connections=CONCURRENCY, **config
            )

    def close(self) -> None:
        for client in filter(None, (self._client, self._locks)):
            client.close()

    def origin(self, workspace: str) -> str:
        return f"s3://{self._bucket}/{self._key_of(workspace)}"

    def identity(self, workspace: str) -> object:
        return self._endpoint, self.origin(workspace)

    def workspaces(self) -> list[str]:
        prefix = f"{object_key(self._prefix)}/" if self._prefix else ""
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix)
        keys: set[str] = set()
        for page in pages:
            keys.update(item["Key"] for item in page.get("Contents", ()))
            note_headway()
        names = {key.removeprefix(prefix).partition("/")[0] for key in keys} - {DEFAULT}
        found = [name for name in names if self._key_of(name) in keys]
        return [DEFAULT, *found] if self._may_have_default() else found

    def neighbours(self) -> list[str]:
        return [item["Key"] for item in self._client.list_objects_v2(Bucket=self._bucket).get("Contents", ())]

    def download(self, workspace: str) -> bytes | None:
        data, self.versions[workspace] = self._get(self._key_of(workspace))
        return data

    def version(self, workspace: str) -> object:
        return self._client.head_object(Key=self._key_of(workspace), **self._object).get("ETag")

    def lock_note(self, workspace: str) -> bytes | None:
        key = self._key_of(workspace)
        if self._lock_file:
            return self._get(f"{key}.tflock")[0]
        if not self._locks:
            return None
        item = self._locks.get_item(TableName=self._lock_table, Key={"LockID": {"S": f"{self._bucket}/{key}"}})
        return str(item["Item"]).encode() if "Item" in item else None

    def describe(self, error: Exception) -> str:
        if error_code(error) == "NoSuchBucket":
            return f"The bucket {self._bucket} does not exist. Check its name, the account and the endpoint."
        return explain(error)

    def _key_of(self, workspace: str) -> str:
        return self._key if workspace == DEFAULT else object_key(self._prefix, workspace, self._key)

    def _may_have_default(self) -> bool:
        try:
            self._client.head_object(Key=self._key, **self._object)
        except self._client.exceptions.ClientError as error:
            return error_code(error) != "404"
        return True

    def _get(self, key: str) -> tuple[bytes | None, str | None]:
        """Return an object's content and ETag, or two nulls if there is no such object."""
        try:
            # The SDK's own retries end when the body starts.
            return retried(lambda: self._get_once(key))
        except self._client.exceptions.NoSuchKey:
            return None, None

    def _get_once(self, key: str) -> tuple[bytes, str | None]:
        from botocore.exceptions import IncompleteReadError, ReadTimeoutError, ResponseStreamingError

        response = self._client.get_object(Key=key, **self._object)
        check_size(response.get("ContentLength", 0))
        server = urlsplit(self._client.meta.endpoint_url).hostname
        try:
            return read_body(response["Body"].read), response.get("ETag")
        except ReadTimeoutError:
            raise Unsettled(
                f"{server} fell silent for {self.timeout:g} s in the middle of it, three times. "
                "If it is slow, raise request_timeout."
            ) from None
        except (IncompleteReadError, ResponseStreamingError):
            raise Unsettled(f"The connection to {server} broke in the middle of it, three times.") from None
