# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the stores on a network share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from ..._common.errors import HandoffError
from ..._sources.backends.server import Server
from ..store import ELSEWHERE, Denied, NoAnswer, NoPlaceForRecord, Store

TOO_LARGE = 413
_DENIED = (401, 403)
_EXPIRED = (400, 401, 403)
"""What servers answer to a login that has run out."""
_NOT_IMPLEMENTED = 501

_Backend = TypeVar("_Backend", bound=Server)
_Result = TypeVar("_Result")


class ServerStore(Store, Generic[_Backend]):
    """A record on the server of a backend, which lends its login. Terraform must not take it for a workspace."""

    def __init__(self, backend: _Backend, workspace: str, tag: str = "") -> None:
        """`tag` ends the record's name, so that the records of several states can share one backend."""
        self.backend = backend
        self.name, self.place = self.locate(workspace, tag)
        self._is_connected = False

    @abstractmethod
    def locate(self, workspace: str, tag: str) -> tuple[str, str]:
        """Return the record's name on the server, and its place for messages."""

    @abstractmethod
    def get(self) -> tuple[bytes, object] | None:
        """Do as `read` does, and raise the SDK's own errors."""

    @abstractmethod
    def put(self, data: bytes, version: Any) -> bool:
        """Do as `write` does, and raise the SDK's own errors."""

    @abstractmethod
    def status(self, error: Exception) -> object:
        """Return the HTTP status of an error, if it has one."""

    @abstractmethod
    def permission(self, *, writes: bool) -> str:
        """Say what the login must be allowed, to complete "The login needs ..."."""

    def connect(self) -> None:
        self.backend.connect()

    def read(self) -> tuple[bytes, object] | None:
        return self._request(self.get, writes=False)

    def write(self, data: bytes, version: object | None) -> bool:
        return self._request(lambda: self.put(data, version), writes=True)

    def _request(self, action: Callable[[], _Result], *, writes: bool) -> _Result:
        was_connected = self._is_connected
        try:
            if not self._is_connected:
                self.backend.attempt(self.connect)
                self._is_connected = True
            return self.backend.attempt(action)
        except NoPlaceForRecord:
            raise
        except Exception as error:  # It is not chained, since an SDK's own text may hold a credential.
            self._is_connected = False  # A deployment can outlast a login, so the next request signs in anew.
            if was_connected and self.status(error) in _EXPIRED:
                return self._request(action, writes=writes)
            fault = f"Cannot {'write' if writes else 'read'} the record {self.place}: {self.backend.explain(error)}"
            if self.status(error) in _DENIED:
                raise Denied(f"{fault}\nThe login needs {self.permission(writes=writes)}. {ELSEWHERE}") from None
            if self.status(error) == _NOT_IMPLEMENTED:
                raise NoPlaceForRecord(f"{fault}\nThe server seems to lack conditional writes. {ELSEWHERE}") from None
            if self.status(error) == TOO_LARGE:
                raise HandoffError(f"The record {self.place} has outgrown its server. {ELSEWHERE}") from None
            raise NoAnswer(fault) from None
