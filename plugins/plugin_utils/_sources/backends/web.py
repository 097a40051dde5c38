# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Requests, for the backends that are plain HTTP."""

from __future__ import annotations

import base64
import json
import ssl
from collections.abc import Mapping
from email.message import Message
from http.client import HTTPException, IncompleteRead, InvalidURL
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import BaseHandler, HTTPSHandler, Request, build_opener

from ..._common.errors import HandoffError
from .base import check_size
from .deadline import note_headway
from .server import describe_status, is_passing, read_body, retried


class Answer(NamedTuple):
    status: int
    body: bytes
    headers: Message


class Refused(HandoffError):
    """The server answered with an error."""

    def __init__(self, status: int) -> None:
        super().__init__(describe_status(status))
        self.status = status


class Web(BaseHandler):
    """A client that sends the headers in `credentials` only to the server of `home`, wherever a link leads."""

    def __init__(
        self, home: str, timeout: float, credentials: Mapping[str, str] | None = None, tls: ssl.SSLContext | None = None
    ) -> None:
        self._homes = {_server(home)}
        self._timeout = timeout
        self._credentials = credentials or {}
        self._opener = build_opener(self, HTTPSHandler(context=tls or tls_context()))

    def http_request(self, request: Request) -> Request:
        """Add our headers. The opener calls this for each request, redirects included."""
        request.add_unredirected_header("User-Agent", "handoff-terraform")
        if _server(request.full_url) in self._homes:
            for name, value in self._credentials.items():
                request.add_unredirected_header(name, value.strip())
        return request

    https_request = http_request

    def trust(self, url: str) -> None:
        """Send the credentials to this URL's server too."""
        self._homes.add(_server(url))

    def get(self, url: str) -> bytes | None:
        """Return the body, or None for 404."""
        answer = self.ask(url)
        return answer.body if answer else None

    def ask(
        self, url: str, headers: Mapping[str, str] | None = None, *, body: bool = True, put: bytes | None = None
    ) -> Answer | None:
        """Return the answer to a GET or a `put`, or None for 404. Without `body`, hang up after its headers."""
        host, method = _server(url)[1], "GET" if put is None else "PUT"
        try:
            return retried(lambda: self._send(Request(url, put, dict(headers or {}), method=method), body), _may_pass)
        except HTTPError as error:
            if error.code == 304:
                return Answer(error.code, b"", error.headers)
            if error.code == 404:
                return None
            raise Refused(error.code) from None
        except (InvalidURL, ValueError):
            raise HandoffError("The address or a credential has a character that HTTP does not allow.") from None
        except (OSError, HTTPException) as error:
            reason = getattr(error, "reason", error)
            if isinstance(reason, TimeoutError):
                raise HandoffError(
                    f"{host} was silent for {self._timeout:g} s, three times. If it is slow, raise request_timeout."
                ) from None
            raise HandoffError(f"The connection to {host} failed: {reason}.") from None

    def get_json(self, url: str) -> Any:
        if (body := self.get(url)) is None:
            return None
        try:
            return json.loads(body)
        except ValueError:
            raise HandoffError(f"{_server(url)[1]} did not answer with JSON. Check the server's address.") from None

    def _send(self, request: Request, with_body: bool) -> Answer:
        with self._opener.open(request, timeout=self._timeout) as response:
            note_headway()
            if not with_body:
                return Answer(response.status, b"", response.headers)
            check_size(response.length or 0)
            body = read_body(response.read)
            if response.length:  # This counts down as the body arrives.
                raise IncompleteRead(b"", response.length)
            return Answer(response.status, body, response.headers)


def _server(url: str) -> tuple[str, str, int]:
    try:
        parts = urlsplit(url)
        usual_port = {"http": 80, "https": 443}[parts.scheme]
        return parts.scheme, parts.hostname or "", parts.port or usual_port
    except (ValueError, KeyError):
        raise HandoffError("The address is not an http:// or https:// URL.") from None


def _may_pass(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return is_passing(error.code)
    return isinstance(error, OSError | HTTPException) and not isinstance(getattr(error, "reason", 0), ssl.SSLError)


def tls_context(*, verify: bool = True, ca_file: str = "", ca_text: str = "") -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=ca_file or None, cadata=ca_text or None)
    # Python 3.13 asks more of a private CA's certificates than Terraform does.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def basic_login(user_and_password: str) -> dict[str, str]:
    return {"Authorization": "Basic " + base64.b64encode(user_and_password.encode()).decode()}
