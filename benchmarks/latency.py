# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A relay on loopback that makes a server seem far away."""

import queue
import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress


@contextmanager
def delayed(port, round_trip):
    """Yield a port that leads to `port`, with `round_trip` seconds added. The bandwidth is not limited."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            time.sleep(round_trip)  # This stands for TCP's own handshake.
            with socket.create_connection(("127.0.0.1", port)) as server:
                answers = threading.Thread(target=_carry, args=(server, self.request, round_trip / 2), daemon=True)
                answers.start()
                _carry(self.request, server, round_trip / 2)
                answers.join()

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()


def _carry(source, sink, seconds):
    """Pass each piece of data on when its time has come, while later pieces are already being read."""
    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    under_way = queue.SimpleQueue()

    def read():
        with suppress(OSError):
            while data := source.recv(1 << 16):
                under_way.put((time.monotonic() + seconds, data))
        under_way.put(None)

    threading.Thread(target=read, daemon=True).start()
    with suppress(OSError):
        for due, data in iter(under_way.get, None):
            time.sleep(max(0, due - time.monotonic()))
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
