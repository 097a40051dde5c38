# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State in Consul's key-value store, perhaps compressed and in chunks."""

from __future__ import annotations

import hashlib
import json
import os
import re
from pathlib import Path
from urllib.parse import quote, urlencode

from ..arguments import Arguments
from .base import DEFAULT, NeedsBinary, check_size
from .server import Server, Unsettled, gunzip, retried
from .web import Web, basic_login, tls_context

_INDEX = "X-Consul-Index"
_REWRITTEN = "Its chunks are incomplete or damaged. If an apply is running, try again after it."


class ConsulBackend(Server):
    PLACE = ("address", "datacenter", "path")

    def configure(self, arguments: Arguments) -> None:
        self._path = arguments.required("path").removeprefix("/")
        address = arguments.text("address", "CONSUL_HTTP_ADDR") or "127.0.0.1:8500"
        secure = _variable("HTTP_SSL").lower() in ("1", "true")
        scheme = arguments.text("scheme") or ("https" if secure else "http")
        # As in Consul's own client, https:// in the address turns TLS on, but http:// never turns it off.
        address = address.removeprefix("http://")
        self._address = (address if "://" in address else f"{scheme}://{address}").rstrip("/")
        if address.startswith("unix:"):
            raise NeedsBinary("Consul is not read directly through a Unix socket.")
        self._datacenter = arguments.text("datacenter")
        self._token = arguments.secret("access_token", "CONSUL_HTTP_TOKEN")
        self._token_file = "" if self.settings.arguments.get("access_token") else _variable("HTTP_TOKEN_FILE")
        self._login = arguments.secret("http_auth", "CONSUL_HTTP_AUTH")
        self._authority = arguments.path("ca_file", "CONSUL_CACERT")
        self._certificate = arguments.path("cert_file", "CONSUL_CLIENT_CERT")
        self._key = arguments.path("key_file", "CONSUL_CLIENT_KEY")
        if names := list(filter(_variable, ("CAPATH", "NAMESPACE", "PARTITION", "TLS_SERVER_NAME"))):
            raise NeedsBinary(f"With CONSUL_{names[0]} set, Consul is not read directly.")
        arguments.ignore("gzip lock")

    def connect(self) -> None:
        if self.versions:  # The client keeps no connection open, so it can serve again.
            return
        verify = _variable("HTTP_SSL_VERIFY").lower() not in ("0", "false")
        tls = tls_context(verify=verify, ca_file=self._authority)
        if self._certificate:
            tls.load_cert_chain(self._certificate, self._key or None)
        token = Path(self._token_file).read_text() if self._token_file else self._token
        headers = ({"X-Consul-Token": token} if token else {}) | (basic_login(self._login) if self._login else {})
        self.web = Web(self._address, self.timeout, headers, tls)

    def origin(self, workspace: str) -> str:
        place = filter(None, (self._address.partition("://")[2].rpartition("@")[2], self._datacenter))
        return f"consul://{'/'.join(place)}/{self.key_of(workspace)}"

    def workspaces(self) -> list[str]:
        keys = self.web.get_json(self.url(self._path, keys="")) or []
        names = [key.removeprefix(f"{self._path}-env:") for key in keys if key.startswith(f"{self._path}-env:")]
        names = [name for name in names if "/" not in name]
        return [DEFAULT, *names] if self._path in keys else names

    def download(self, workspace: str) -> bytes | None:
        return retried(lambda: self._assemble(workspace))

    def version(self, workspace: str) -> object:
        answer = self.web.ask(self.url(self.key_of(workspace), raw=""), body=False)
        return answer and answer.headers.get(_INDEX)

    def lock_note(self, workspace: str) -> bytes | None:
        folder = self.key_of(workspace).rstrip("/")
        entries = self.web.get_json(self.url(f"{folder}/.lock"))
        return (self._value(f"{folder}/.lockinfo") or b"") if entries and entries[0].get("Session") else None

    def _assemble(self, workspace: str) -> bytes | None:
        if not (answer := self.web.ask(self.url(self.key_of(workspace), raw=""))):
            return None
        data, self.versions[workspace] = answer.body, answer.headers.get(_INDEX)
        if not re.match(rb'\{\s*"(chunks|current-hash)"', data):
            return _inflate(data)
        index, whole = json.loads(data), bytearray()
        for chunk in index["chunks"]:
            if (part := self._value(chunk)) is None:
                raise Unsettled(_REWRITTEN)
            whole += part
            check_size(len(whole))
        state = _inflate(bytes(whole))
        if hashlib.md5(state, usedforsecurity=False).hexdigest() != index["current-hash"]:
            raise Unsettled(_REWRITTEN)
        return state

    def key_of(self, workspace: str) -> str:
        return self._path if workspace == DEFAULT else f"{self._path}-env:{workspace}"

    def _value(self, key: str) -> bytes | None:
        return self.web.get(self.url(key, raw=""))

    def url(self, key: str, **query: str) -> str:
        if self._datacenter:
            query["dc"] = self._datacenter
        return f"{self._address}/v1/kv/{quote(key)}?{urlencode(query)}"


def _inflate(data: bytes) -> bytes:
    return gunzip(data) if data.startswith(b"\x1f") else data


def _variable(name: str) -> str:
    """Return a setting that Consul's client takes from the environment, and the backend has no argument for."""
    return os.environ.get(f"CONSUL_{name}", "")
