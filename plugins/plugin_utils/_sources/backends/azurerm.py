# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State in Azure Blob Storage."""

from __future__ import annotations

import base64
import re
from itertools import islice
from typing import Any

from ..._common.errors import require_library
from ..arguments import Arguments
from .azure_login import AzureLogin, Cloud, cli_subscription
from .base import DEFAULT, check_size
from .deadline import note_headway
from .server import Server, describe_status, is_passing, retried


class AzureBackend(Server):
    PLACE = ("storage_account_name", "container_name", "key", "environment", "metadata_host")

    def configure(self, arguments: Arguments) -> None:
        self._account = arguments.required("storage_account_name")
        self._name = arguments.required("container_name")
        self.key = arguments.required("key")
        self._access_key = arguments.secret("access_key", "ARM_ACCESS_KEY")
        self._signature = arguments.secret("sas_token", "ARM_SAS_TOKEN")
        self._use_entra = arguments.flag("use_azuread_auth", "ARM_USE_AZUREAD")
        self._group = arguments.text("resource_group_name")
        self._subscription = arguments.text("subscription_id", "ARM_SUBSCRIPTION_ID")
        if not (self._access_key or self._signature or self._use_entra):
            arguments.required("resource_group_name")
        self._login = AzureLogin(arguments, self.timeout, signs_in=not (self._access_key or self._signature))
        self._cloud: Cloud | None = None
        arguments.delegate("lookup_blob_endpoint", "ARM_USE_DNS_ZONE_ENDPOINT")
        arguments.delegate("customer_provided_key", "ARM_CUSTOMER_PROVIDED_KEY")
        self.encryption_scope = arguments.text("encryption_scope", "ARM_ENCRYPTION_SCOPE")
        arguments.ignore("snapshot timeout_seconds")

    def prepare(self) -> None:
        self._blobs = require_library("azure.storage.blob", "azure-storage-blob", "The azurerm backend")
        if not (self._access_key or self._signature):
            require_library("azure.identity", "azure-identity", "Signing in to Azure")
            if not self._use_entra:
                self._management = require_library(
                    "azure.mgmt.storage", "azure-mgmt-storage", "Asking Azure for the access key"
                )

    def connect(self) -> None:
        # The cloud and a fetched key are kept, so that a worker that connects again need not ask for them.
        cloud = self._cloud = self._cloud or self._login.cloud()
        transport = {"connection_timeout": self.timeout, "read_timeout": self.timeout}
        if not (self._access_key or self._signature or self._use_entra):
            self._access_key = self._ask_for_key(cloud, transport | {"retry_total": 2})
        credential: Any
        if self._access_key:
            credential = {"account_name": self._account, "account_key": self._access_key}
        else:
            credential = self._signature or self._login.credential(cloud, transport | {"retry_total": 2})
        url = f"https://{self._account}.blob.{cloud.storage_suffix}"
        # The storage SDK's own retries start with a pause of 15 seconds.
        self.container = self._blobs.ContainerClient(url, self._name, credential, retry_total=0, **transport)

    def origin(self, workspace: str) -> str:
        return f"azurerm://{self._account}/{self._name}/{self._blob_name(workspace)}"

    def workspaces(self) -> list[str]:
        blobs = retried(lambda: list(self.container.list_blob_names(name_starts_with=self.key)), may_pass)
        names = [blob.removeprefix(f"{self.key}env:") for blob in blobs if blob.startswith(f"{self.key}env:")]
        names = [name for name in names if "/" not in name]
        return [DEFAULT, *names] if self.key in blobs else names

    def neighbours(self) -> list[str]:
        return list(islice(self.container.list_blob_names(), 1000))

    def download(self, workspace: str) -> bytes | None:
        def get() -> bytes:
            properties = self._properties(workspace)
            check_size(properties.size)
            note_headway(properties.size)
            self.versions[workspace] = _version(properties)
            return bytes(self.container.download_blob(self._blob_name(workspace)).readall())

        try:
            return retried(get, may_pass)
        except Exception as error:
            if getattr(error, "error_code", None) == "BlobNotFound":
                return None
            raise

    def version(self, workspace: str) -> object:
        return _version(self._properties(workspace))

    def lock_note(self, workspace: str) -> bytes | None:
        blob = self._properties(workspace)
        metadata = {name.lower(): value for name, value in blob.metadata.items()}
        return base64.b64decode(metadata.get("terraformlockid", "")) if blob.lease.status == "locked" else None

    def describe(self, error: Exception) -> str:
        if getattr(error, "error_code", None) == "ContainerNotFound":
            return f"The container {self._name} does not exist in {self._account}. Check container_name."
        if (code := getattr(error, "error_code", None)) and (status := getattr(error, "status_code", None)):
            return describe_status(403 if code == "InvalidAuthenticationInfo" else status)
        return re.sub(r"sig=[^&\s]+", "sig=***", super().describe(error))

    def _properties(self, workspace: str) -> Any:
        return self.container.get_blob_client(self._blob_name(workspace)).get_blob_properties()

    def _blob_name(self, workspace: str) -> str:
        return self.key if workspace == DEFAULT else f"{self.key}env:{workspace}"

    def _ask_for_key(self, cloud: Cloud, transport: dict[str, Any]) -> str:
        manager = self._management.StorageManagementClient(
            self._login.credential(cloud, transport),
            self._subscription or cli_subscription(),
            cloud.manager.rstrip("/"),
            credential_scopes=[f"{cloud.manager.rstrip('/')}/.default"],
            **transport,
        )
        return str(manager.storage_accounts.list_keys(self._group, self._account).as_dict()["keys"][0]["value"])


def _version(properties: Any) -> object:
    # The ETag moves with every lock, even that of a plan.
    return properties.content_settings.content_md5 or properties.etag


def may_pass(error: Exception) -> bool:
    from azure.core.exceptions import ServiceRequestError, ServiceResponseError

    status = getattr(error, "status_code", None)
    return isinstance(error, ServiceRequestError | ServiceResponseError) or is_passing(status)
