"""Counting the bytes that pass between a client and the benchmark's own server."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from select import select
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread
from urllib.parse import urlsplit


@contextmanager
def counting_relay(url: str) -> Iterator[tuple[str, list[int]]]:
    """Gives the URL by way of the relay, and a list that gets the size of all that passes, either way."""
    port, sizes = urlsplit(url).port, []

    class Relay(BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", port)) as server, suppress(ConnectionError):
                other = {server: self.request, self.request: server}
                while data := (ready := select(list(other), [], [])[0][0]).recv(1 << 16):
                    sizes.append(len(data))
                    other[ready].sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        Thread(target=relay.serve_forever, daemon=True).start()
        try:
            yield url.replace(f":{port}/", f":{relay.server_address[1]}/"), sizes
        finally:
            relay.shutdown()
