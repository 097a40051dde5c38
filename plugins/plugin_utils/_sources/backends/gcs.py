# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State in Google Cloud Storage."""

from __future__ import annotations

import base64
import json
import os
import re
from pathlib import Path
from typing import Any

from ..._common.errors import HandoffError, require_library
from ..arguments import Arguments
from .base import check_size
from .deadline import note_headway
from .server import Server, describe_status, is_passing, object_key, retried

_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]
_SUFFIX = ".tfstate"


class GcsBackend(Server):
    PLACE = ("bucket", "prefix", "storage_custom_endpoint")

    def configure(self, arguments: Arguments) -> None:
        def variables(name: str) -> tuple[str, str]:
            return f"GOOGLE_BACKEND_{name}", f"GOOGLE_{name}"

        self._name = arguments.required("bucket")
        self._prefix = arguments.text("prefix").lstrip("/")
        self._token = arguments.secret("access_token", "GOOGLE_OAUTH_ACCESS_TOKEN")
        self._account = arguments.secret("credentials", *variables("CREDENTIALS"))
        self._impersonate = arguments.text("impersonate_service_account", *variables("IMPERSONATE_SERVICE_ACCOUNT"))
        self._delegates = arguments.texts("impersonate_service_account_delegates")
        self._encoded_key = arguments.secret("encryption_key", "GOOGLE_ENCRYPTION_KEY")
        self._endpoint = arguments.text("storage_custom_endpoint", *variables("STORAGE_CUSTOM_ENDPOINT"))
        if arguments.text("universe_domain", "GOOGLE_BACKEND_UNIVERSE_DOMAIN") != "googleapis.com":
            arguments.delegate("universe_domain", "GOOGLE_BACKEND_UNIVERSE_DOMAIN")
        self._login: Any = None
        self.kms_key = arguments.text("kms_encryption_key", "GOOGLE_KMS_ENCRYPTION_KEY")
        arguments.ignore("project region")

    def prepare(self) -> None:
        self._storage = require_library("google.cloud.storage", "google-cloud-storage", "The gcs backend")

    def connect(self) -> None:
        options = {"api_endpoint": re.sub(r"/storage/v1/?$", "", self._endpoint)} if self._endpoint else None
        # The credentials hold their token, so a worker that connects again need not ask for another.
        self._login = self._login or self._credentials()
        client = self._storage.Client(project=None, credentials=self._login, client_options=options)
        self.bucket = client.bucket(self._name)
        self.key = base64.b64decode(self._text_or_file(self._encoded_key)) if self._encoded_key else None
        self.one_try = {"timeout": self.timeout, "retry": None}

    def origin(self, workspace: str) -> str:
        return f"gs://{self._name}/{self.path_of(workspace + _SUFFIX)}"

    def path_of(self, name: str) -> str:
        return object_key(self._prefix, name)

    def identity(self, workspace: str) -> object:
        return self._endpoint, self.origin(workspace)

    def workspaces(self) -> list[str]:
        prefix = f"{object_key(self._prefix)}/" if self._prefix else ""
        names = [name.removeprefix(prefix) for name in self._list(prefix=prefix, delimiter="/")]
        return [name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX) and "/" not in name]

    def neighbours(self) -> list[str]:
        return self._list(max_results=1000)

    def download(self, workspace: str) -> bytes | None:
        data, self.versions[workspace] = self.get(workspace + _SUFFIX, self.key)
        if data is None:
            self._list(max_results=1)  # A missing bucket is a 404 too.
        return data

    def version(self, workspace: str) -> object:
        return _version(self._find(workspace + _SUFFIX, self.key))

    def lock_note(self, workspace: str) -> bytes | None:
        return self.get(f"{workspace}.tflock", None)[0]

    def describe(self, error: Exception) -> str:
        status = getattr(error, "code", None)
        if status == 404:
            return f"The bucket {self._name} does not exist. Check its name."
        if type(error).__name__ == "RefreshError":
            return "Google does not accept the credentials, or they have expired. Renew them."
        return describe_status(int(status)) if isinstance(status, int) else super().describe(error)

    def _credentials(self) -> Any:
        import google.auth
        from google.auth import impersonated_credentials
        from google.oauth2.credentials import Credentials

        credentials: Any
        if self._token:
            credentials = Credentials(self._token.strip())
        elif self._account:
            try:
                account = json.loads(self._text_or_file(self._account))
            except ValueError:
                raise HandoffError("credentials is neither JSON nor the path of a JSON file.") from None
            credentials, _ = google.auth.load_credentials_from_dict(account, _SCOPES)
        else:
            credentials, _ = google.auth.default(_SCOPES)
        if self._impersonate:
            return impersonated_credentials.Credentials(credentials, self._impersonate, _SCOPES, self._delegates)
        return credentials

    def _text_or_file(self, text: str) -> bytes:
        path = self.settings.folder / Path(text).expanduser()
        return path.read_bytes() if os.path.isfile(path) else text.encode()  # noqa: PTH113 (it may be too long a name)

    def _list(self, **query: Any) -> list[str]:
        return retried(lambda: [blob.name for blob in self.bucket.list_blobs(**query, **self.one_try)], _may_pass)

    def _find(self, name: str, key: bytes | None) -> Any:
        return self.bucket.get_blob(self.path_of(name), encryption_key=key, **self.one_try)

    def get(self, name: str, key: bytes | None) -> tuple[bytes | None, Any]:
        """Return an object's content and version, or two nulls if there is no such object."""

        def get() -> tuple[bytes | None, Any]:
            if not (found := self._find(name, key)):
                return None, None
            check_size(found.size or 0)
            note_headway(found.size or 0)
            # A fresh handle: the one that was found is tied to a generation, which an apply may replace.
            data = self.bucket.blob(found.name, encryption_key=key).download_as_bytes(**self.one_try)
            return bytes(data), _version(found)

        return retried(get, _may_pass)


def _version(blob: Any) -> object:
    return blob.generation, blob.md5_hash


def _may_pass(error: Exception) -> bool:
    return isinstance(error, OSError) or is_passing(getattr(error, "code", None))
