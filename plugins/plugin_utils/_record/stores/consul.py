# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A record in Consul: the key `<path of the state>/.handoff`, written by check-and-set."""

from __future__ import annotations

import base64
from typing import Any

from ..._common.errors import HandoffError
from ..._sources.backends.consul import ConsulBackend
from ..._sources.backends.web import Refused
from .server import ServerStore


class ConsulStore(ServerStore[ConsulBackend]):
    def locate(self, workspace: str, tag: str) -> tuple[str, str]:
        ending = f"/.handoff{tag}"
        return self.backend.key_of(workspace).rstrip("/") + ending, self.backend.origin(workspace).rstrip("/") + ending

    def get(self) -> tuple[bytes, object] | None:
        entries = self.backend.web.get_json(self.backend.url(self.name))
        return (base64.b64decode(entries[0]["Value"] or ""), entries[0]["ModifyIndex"]) if entries else None

    def put(self, data: bytes, version: Any) -> bool:
        answer = self.backend.web.ask(self.backend.url(self.name, cas=str(version or 0)), put=data)
        if not answer or answer.body.strip() not in (b"true", b"false"):
            raise HandoffError("The server does not answer as Consul does. Check its address.")
        return answer.body.strip() == b"true"

    def status(self, error: Exception) -> object:
        return error.status if isinstance(error, Refused) else None

    def permission(self, *, writes: bool) -> str:
        return f'the rule `key "{self.name}" {{ policy = "{"write" if writes else "read"}" }}`'
