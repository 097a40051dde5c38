# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State behind one URL, as GitLab serves it."""

from __future__ import annotations

import hashlib
import re
import tempfile
from http import HTTPStatus
from urllib.parse import unquote

from ..._common.errors import HandoffError
from ..arguments import Arguments
from .base import DEFAULT
from .server import Server
from .web import Web, basic_login, tls_context


class HttpBackend(Server):
    PLACE = ("address",)

    def configure(self, arguments: Arguments) -> None:
        address = arguments.required("address", "TF_HTTP_ADDRESS")
        scheme, embedded, rest = re.split(r"^(\w+://)?(?:([^/?#]*)@)?", address, maxsplit=1)[1:]
        self._address = (scheme or "") + rest
        user = arguments.text("username", "TF_HTTP_USERNAME")
        password = arguments.secret("password", "TF_HTTP_PASSWORD")
        self._headers = {name: str(value) for name, value in arguments.mapping("headers").items()}
        if user or embedded:
            self._headers |= basic_login(f"{user}:{password}" if user else unquote(embedded))
        self._verify = not arguments.flag("skip_cert_verification")
        self._authority = arguments.text("client_ca_certificate_pem", "TF_HTTP_CLIENT_CA_CERTIFICATE_PEM")
        self._certificate = arguments.text("client_certificate_pem", "TF_HTTP_CLIENT_CERTIFICATE_PEM")
        self._key = arguments.secret("client_private_key_pem", "TF_HTTP_CLIENT_PRIVATE_KEY_PEM")
        arguments.ignore("update_method lock_address lock_method unlock_address unlock_method")
        arguments.ignore("retry_max retry_wait_min retry_wait_max")

    def connect(self) -> None:
        if self.versions:  # The client keeps no connection open, so it can serve again.
            return
        tls = tls_context(verify=self._verify, ca_text=self._authority)
        if self._certificate:
            with tempfile.NamedTemporaryFile("w") as file:  # The ssl module takes a client key only from a file.
                file.write(f"{self._certificate}\n{self._key}")
                file.flush()
                tls.load_cert_chain(file.name)
        self._web = Web(self._address, self.timeout, self._headers, tls)

    def origin(self, workspace: str) -> str:
        # A password with an unescaped slash is no part of the authority, but must not be shown either.
        return re.sub(r"//[^/]*:\D.*@", "//", self._address).partition("?")[0]

    def identity(self, workspace: str) -> object:
        return self._address, workspace, tuple(self._headers.items())

    def workspaces(self) -> list[str]:
        return [DEFAULT]

    def download(self, workspace: str) -> bytes | None:
        if workspace != DEFAULT:
            raise HandoffError(f"The http backend has no workspaces, so {workspace!r} cannot be read. Use default.")
        if not (answer := self._web.ask(self._address)):
            return None
        self._etag = answer.headers.get("ETag")
        self.versions[workspace] = hashlib.sha256(answer.body).digest()
        return answer.body

    def version(self, workspace: str) -> object:
        # The protocol has no version. A server that gave an ETag can answer "not modified"; any other sends it all.
        answer = self._web.ask(self._address, {"If-None-Match": self._etag} if self._etag else None)
        if answer and answer.status == HTTPStatus.NOT_MODIFIED:
            return self.versions[workspace]
        return answer and hashlib.sha256(answer.body).digest()
