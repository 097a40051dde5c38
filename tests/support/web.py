"""Small HTTP servers on loopback, in threads of the test."""

import json
import select
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: bytes


class Reply(NamedTuple):
    status: int = 200
    body: object = b""
    """The bytes to send, data to send as JSON, or an iterator of bytes, which is sent without a length."""
    headers: tuple = ()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        """Stay silent, because some tests make the client hang up."""


@contextmanager
def _running(handler, tls=None):
    with _Server(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def serve_web(answer, certificate=None, *, mutual=False):
    """Yield the URL of a server that calls `answer(Request) -> Reply`."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            url = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            query = dict(parse_qsl(url.query, keep_blank_values=True))
            reply = answer(Request(self.command, unquote(url.path), query, self.headers, body))
            pieces, headers = reply.body, {"Content-Type": "application/json"}
            if not isinstance(pieces, Iterator):
                data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                pieces, headers["Content-Length"] = [data], len(data)
            self.send_response(reply.status)
            for name, value in (headers | dict(reply.headers)).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines(pieces)

        do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_LOCK = do_UNLOCK = respond

        def log_message(self, *_):
            pass

    tls = None
    if certificate:
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate.file)
        tls.load_cert_chain(*certificate)
        tls.verify_mode = ssl.CERT_REQUIRED if mutual else ssl.CERT_NONE
    return _running(Handler, tls)


def serve_tunnel(ports):
    """Yield the URL of an HTTPS proxy that leads each name in `ports` to a loopback port, and refuses all others."""

    class Handler(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            port = ports.get(self.path.removesuffix(":443"))
            self.send_response_only(200 if port else 403)
            self.end_headers()
            if port:
                with socket.create_connection(("127.0.0.1", port)) as far, suppress(OSError):
                    other = {self.connection: far, far: self.connection}
                    while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                        other[ready].sendall(data)

    return _running(Handler)
