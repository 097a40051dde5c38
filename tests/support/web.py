"""Small HTTP servers on loopback, in threads of the test."""

import json
import select
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: object
    body: bytes
    target: str = ""
    """The path and the query, as they were sent."""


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
            if self.headers.get("Expect") == "100-continue":
                self.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            query = dict(parse_qsl(url.query, keep_blank_values=True))
            reply = answer(Request(self.command, unquote(url.path), query, self.headers, body, self.path))
            pieces, headers = reply.body, {"Content-Type": "application/json"}
            if not isinstance(pieces, Iterator):
                data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
                pieces, headers["Content-Length"] = [data], len(data)
            self.send_response(reply.status)
            for name, value in (headers | dict(reply.headers)).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.writelines(pieces)

        do_GET = do_HEAD = do_DELETE = do_POST = do_PUT = do_PATCH = do_LOCK = do_UNLOCK = respond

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
                with socket.create_connection(("127.0.0.1", port)) as far:
                    _relay(self.connection, far)

    return _running(Handler)


def forward(request, url):
    """Pass a request on to the plain HTTP server at `url`, and return its answer."""
    connection = HTTPConnection(urlsplit(url).netloc, timeout=30)
    connection.request(request.method, request.target, request.body, dict(request.headers))
    with closing(connection), connection.getresponse() as answer:
        headers = [pair for pair in answer.getheaders() if pair[0].lower() != "transfer-encoding"]
        return Reply(answer.status, answer.read(), tuple(headers))


@contextmanager
def serve_relay(port):
    """Yield a port that leads to another, and an event. While that is set, every connection is cut."""
    broken = threading.Event()

    class Handler(BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as far:
                _relay(self.request, far, broken.is_set)

    with _running(Handler) as url:
        yield urlsplit(url).port, broken


def _relay(near, far, is_broken=lambda: False):
    other = {near: far, far: near}
    with suppress(OSError):
        while (data := (ready := select.select(list(other), [], [])[0][0]).recv(65536)) and not is_broken():
            other[ready].sendall(data)
