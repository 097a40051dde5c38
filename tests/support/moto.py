"""AWS on loopback."""

from contextlib import contextmanager

from support.programs import free_port, listening, require, serve


@contextmanager
def serve_moto(folder):
    port = free_port()
    command = [require("moto_server"), "--host", "127.0.0.1", "--port", str(port)]
    with serve(command, ready=lambda: listening(port), log=folder / "moto.log"):
        yield f"http://127.0.0.1:{port}"
