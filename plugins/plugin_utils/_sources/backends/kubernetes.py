# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State in Kubernetes Secrets: compressed, and cut into parts when it is large."""

from __future__ import annotations

import base64
import json
import os
import warnings
from itertools import count
from pathlib import Path
from typing import Any

from ..._common.errors import HandoffError, require_library
from ..arguments import Arguments
from .base import check_size
from .deadline import note_headway
from .server import Server, describe_status, gunzip, is_passing, retried

_PART_BYTES = 1 << 20
_DELEGATED = {
    "client_certificate": "KUBE_CLIENT_CERT_DATA",
    "client_key": "KUBE_CLIENT_KEY_DATA",
    "cluster_ca_certificate": "KUBE_CLUSTER_CA_CERT_DATA",
    "config_context_auth_info": "KUBE_CTX_AUTH_INFO",
    "config_context_cluster": "KUBE_CTX_CLUSTER",
    "password": "KUBE_PASSWORD",
    "username": "KUBE_USER",
}


class KubernetesBackend(Server):
    PLACE = ("secret_suffix", "namespace", "host", "config_path", "config_paths", "config_context")

    def configure(self, arguments: Arguments) -> None:
        self._suffix = arguments.required("secret_suffix")
        self._namespace = arguments.text("namespace", "KUBE_NAMESPACE") or "default"
        self._in_cluster = arguments.flag("in_cluster_config", "KUBE_IN_CLUSTER_CONFIG")
        several = arguments.texts("config_paths") or os.environ.get("KUBE_CONFIG_PATHS", "").split(os.pathsep)
        single = arguments.text("config_path", "KUBE_CONFIG_PATH")
        self._files = [arguments.locate(path) for path in ([single] if single else several) if path]
        self._context = arguments.text("config_context", "KUBE_CTX")
        self._host = arguments.text("host", "KUBE_HOST")
        self._proxy = arguments.secret("proxy_url", "KUBE_PROXY_URL")
        self._token = arguments.secret("token", "KUBE_TOKEN")
        self._insecure = arguments.flag("insecure", "KUBE_INSECURE")
        if not (self._in_cluster or self._files or self._host):
            arguments.required("config_path")
        for name, variable in _DELEGATED.items():
            arguments.delegate(name, variable)
        arguments.delegate("exec")
        self.labels = arguments.mapping("labels")
        arguments.ignore("load_config_file")

    def prepare(self) -> None:
        self._sdk = require_library("kubernetes", "kubernetes", "The kubernetes backend")

    def connect(self) -> None:
        client, config = self._sdk.client, self._sdk.config
        settings = client.Configuration()
        if self._in_cluster:
            config.load_incluster_config(settings)
        elif self._files:
            self._load_kubeconfigs(settings)
        if self._host:
            settings.host = (self._host if "://" in self._host else f"https://{self._host}").rstrip("/")
        if self._insecure:
            settings.verify_ssl = False
        settings.proxy = self._proxy or settings.proxy
        settings.retries = False
        if not settings.verify_ssl:
            warnings.filterwarnings("ignore", "Unverified HTTPS request")
        self._server = settings.host
        _keep_host(settings)
        api = client.ApiClient(settings)
        if self._token:
            settings.api_key, settings.refresh_api_key_hook = {}, None
            api.set_default_header("Authorization", f"Bearer {self._token.strip()}")
        self.core, self._leases = client.CoreV1Api(api), client.CoordinationV1Api(api)

    def origin(self, workspace: str) -> str:
        return f"kubernetes://{self._namespace}/{self.name_of(workspace)}"

    def identity(self, workspace: str) -> object:
        return self._server, self.origin(workspace)

    def workspaces(self) -> list[str]:
        selector = f"tfstate=true,tfstateSecretSuffix={self._suffix}"
        secrets = self.call(self.core.list_namespaced_secret, label_selector=selector).items
        return list({secret.metadata.labels["tfstateWorkspace"] for secret in secrets})

    def download(self, workspace: str) -> bytes | None:
        return retried(lambda: self._assemble(workspace))

    def version(self, workspace: str) -> object:
        # Every write changes the first part, since the serial is at the start of the state.
        return self.call(self.core.read_namespaced_secret, name=self.name_of(workspace)).metadata.resource_version

    def lock_note(self, workspace: str) -> bytes | None:
        lease = self.call(self._leases.read_namespaced_lease, name=f"lock-{self.name_of(workspace)}")
        return json.dumps(lease.metadata.annotations).encode() if lease and lease.spec.holder_identity else None

    def describe(self, error: Exception) -> str:
        return describe_status(status) if (status := getattr(error, "status", 0)) else super().describe(error)

    def name_of(self, workspace: str) -> str:
        return f"tfstate-{workspace}-{self._suffix}"

    def _load_kubeconfigs(self, settings: Any) -> None:
        yaml = require_library("yaml", "kubernetes", "The kubernetes backend")
        if not (present := [file for file in self._files if Path(file).is_file()]):
            raise HandoffError(f"The kubeconfig {self._files[0]} does not exist.")
        try:
            contents = {file: content for file in present if (content := yaml.safe_load(Path(file).read_bytes()))}
            # For Terraform the first file that has a current context wins. The SDK would take the last.
            first = next(filter(None, (content.get("current-context") for content in contents.values())), None)
            self._sdk.config.load_kube_config(os.pathsep.join(contents), self._context or first, settings, False)
        except Exception:  # The SDK's message quotes the file, with its keys.
            context = f"context {self._context!r}" if self._context else "current context"
            raise HandoffError(
                f"The kubeconfig {' or '.join(present)} is damaged, or has no usable {context}."
            ) from None

    def _assemble(self, workspace: str) -> bytes | None:
        name, whole = self.name_of(workspace), bytearray()
        for number in count():
            secret = self.call(self.core.read_namespaced_secret, name=f"{name}-part-{number}" if number else name)
            part = base64.b64decode((secret.data or {}).get("tfstate", "")) if secret else b""
            if secret and not number:
                self.versions[workspace] = secret.metadata.resource_version
            note_headway()
            whole += part
            check_size(len(whole))
            if len(part) < _PART_BYTES:
                break
        return gunzip(bytes(whole)) if whole else None

    def call(self, method: Any, **query: object) -> Any:
        """Call a method of the SDK, and return its result, or None for 404."""
        from urllib3.exceptions import HTTPError

        try:
            return retried(
                lambda: method(namespace=self._namespace, _request_timeout=(self.timeout, self.timeout), **query),
                lambda error: isinstance(error, HTTPError) or is_passing(getattr(error, "status", None)),
            )
        except self._sdk.client.ApiException as error:
            if error.status == 404:
                return None
            raise


def _keep_host(settings: Any) -> None:
    """Before each request the SDK renews its token, and with it puts back the kubeconfig's server. Undo the latter."""
    host, renew = settings.host, settings.refresh_api_key_hook

    def renew_token(current: Any) -> None:
        renew(current)
        current.host, current.refresh_api_key_hook = host, renew_token

    settings.refresh_api_key_hook = renew and renew_token
