# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which Azure cloud is meant, and who signs in to it."""

from __future__ import annotations

import base64
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from ..._common.errors import HandoffError, require_library, suggest
from ..arguments import Arguments
from .web import Web


class Cloud(NamedTuple):
    storage_suffix: str
    authority: str
    manager: str


_PUBLIC = Cloud("core.windows.net", "https://login.microsoftonline.com", "https://management.azure.com")
_GOVERNMENT = Cloud(
    "core.usgovcloudapi.net", "https://login.microsoftonline.us", "https://management.usgovcloudapi.net"
)
_CLOUDS = {
    **dict.fromkeys(("public", "global", "canary"), _PUBLIC),
    **dict.fromkeys(("usgovernment", "usgovernmentl4", "usgovernmentl5", "dod"), _GOVERNMENT),
    "china": Cloud("core.chinacloudapi.cn", "https://login.chinacloudapi.cn", "https://management.chinacloudapi.cn"),
}


class AzureLogin:
    """The login arguments of the azurerm backend. `signs_in` is false when a key or a signature is given instead."""

    def __init__(self, arguments: Arguments, timeout: float, *, signs_in: bool) -> None:
        self._timeout = timeout
        self.environment = arguments.text("environment", "ARM_ENVIRONMENT").lower() or "public"
        self.metadata_host = arguments.text("metadata_host", "ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST")
        self._text = {name: arguments.text(name, f"ARM_{name.upper()}") for name in ("tenant_id", "client_id")}
        for name in ("client_secret", "client_certificate", "client_certificate_password", "oidc_token"):
            self._text[name] = arguments.secret(name, f"ARM_{name.upper()}")
        self._files = {
            name: arguments.path(f"{name}_file_path", f"ARM_{name.upper()}_FILE_PATH")
            for name in ("client_id", "client_secret", "oidc_token")
        }
        self._certificate_file = arguments.path("client_certificate_path", "ARM_CLIENT_CERTIFICATE_PATH")
        self._token_url = arguments.text("oidc_request_url", "ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL")
        self._request_token = arguments.secret(
            "oidc_request_token", "ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"
        )
        self._uses = {
            way: arguments.flag(f"use_{way}", f"ARM_USE_{way.upper()}", default=way == "cli")
            for way in ("oidc", "aks_workload_identity", "msi", "cli")
        }
        arguments.delegate("msi_endpoint", "ARM_MSI_ENDPOINT")
        connections = ["ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID"]
        if signs_in and self._uses["oidc"] and not (self._text["oidc_token"] or self._files["oidc_token"]):
            # Azure Pipelines sets this in every Azure CLI task, also in one that signs in by other means.
            connections.append("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID")
        arguments.delegate("ado_pipeline_service_connection_id", *connections)

    def cloud(self) -> Cloud:
        if self.metadata_host:
            url = f"https://{self.metadata_host}/metadata/endpoints?api-version=2022-09-01"
            if not (found := Web(url, self._timeout).get_json(url)):
                raise HandoffError(f"The metadata_host {self.metadata_host} describes no cloud.")
            return Cloud(
                found["suffixes"]["storage"], found["authentication"]["loginEndpoint"], found["resourceManager"]
            )
        if self.environment not in _CLOUDS:
            raise HandoffError(f"The environment {self.environment!r} is unknown. {suggest(self.environment, _CLOUDS)}")
        return _CLOUDS[self.environment]

    def credential(self, cloud: Cloud, transport: dict[str, Any]) -> Any:
        """Return a credential for the first way to sign in that is configured, in Terraform's order."""
        identity = require_library("azure.identity", "azure-identity", "Signing in to Azure")
        tenant, client = self._text["tenant_id"], self._read("client_id")
        options = {"authority": cloud.authority, "disable_instance_discovery": bool(self.metadata_host), **transport}
        if self._text["client_certificate"] or self._certificate_file:
            data = base64.b64decode(self._text["client_certificate"]) or Path(self._certificate_file).read_bytes()
            password = self._text["client_certificate_password"] or None
            return identity.CertificateCredential(tenant, client, certificate_data=data, password=password, **options)
        if secret := self._read("client_secret"):
            return identity.ClientSecretCredential(tenant, client, secret, **options)
        if self._uses["aks_workload_identity"]:
            return identity.WorkloadIdentityCredential(tenant_id=tenant or None, client_id=client or None, **options)
        if self._uses["oidc"] and (self._read("oidc_token") or self._token_url):
            return identity.ClientAssertionCredential(tenant, client, self._oidc_token, **options)
        if self._uses["msi"]:
            return identity.ManagedIdentityCredential(client_id=client or None, **transport)
        if self._uses["cli"]:
            return identity.AzureCliCredential(tenant_id=tenant)
        raise HandoffError("No way to sign in to Azure is set. Give access_key, sas_token or a client's credentials.")

    def _read(self, name: str) -> str:
        return self._text[name] or (self._files[name] and Path(self._files[name]).read_text().strip())

    def _oidc_token(self) -> str:
        if token := self._read("oidc_token"):
            return token
        url = f"{self._token_url}{'&' if '?' in self._token_url else '?'}audience=api://AzureADTokenExchange"
        return str(Web(url, self._timeout, {"Authorization": f"Bearer {self._request_token}"}).get_json(url)["value"])


def cli_subscription() -> str:
    """Return the subscription that `az account set` chose, which Terraform uses when none is given."""
    profile = Path(os.environ.get("AZURE_CONFIG_DIR") or Path.home() / ".azure", "azureProfile.json")
    for subscription in json.loads(profile.read_bytes()).get("subscriptions", ()) if profile.is_file() else ():
        if subscription.get("isDefault"):
            return str(subscription["id"])
    raise HandoffError("No subscription is set. Give subscription_id or ARM_SUBSCRIPTION_ID, or run `az login`.")
