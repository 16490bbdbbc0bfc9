"""A proxy on loopback that can hang, trickle or crawl, in front of a test's own server."""

import contextlib
import socket
import socketserver
import threading
from types import SimpleNamespace

from tests.support.slow import only_in_slow_tests


@contextlib.contextmanager
def running_proxy(upstream):
    """`upstream` is `HOST:PORT`. A connection keeps the `mode` that was set when it came.

    "pass" relays it, "hang" never answers, "trickle" answers a byte at a time, and "crawl" 20 kB
    a second. `held` counts the connections that hung or trickled.
    """
    only_in_slow_tests("a proxy")
    proxy, closing = SimpleNamespace(mode="pass", held=0), threading.Event()
    paces = {"pass": (1 << 16, 0), "trickle": (1, 0.2), "crawl": (2000, 0.1)}

    def relay(source, target, size, pause):
        with contextlib.suppress(OSError):
            while (data := source.recv(size)) and not closing.wait(pause):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            mode, (host, port) = proxy.mode, upstream.split(":")
            proxy.held += mode in ("hang", "trickle")
            if mode == "hang":
                closing.wait()
                return
            with socket.create_connection((host, int(port))) as server:
                asking = (self.request, server, *paces["pass"])
                threading.Thread(target=relay, args=asking, daemon=True).start()
                relay(server, self.request, *paces[mode])

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        proxy.host = f"127.0.0.1:{server.server_address[1]}"
        try:
            yield proxy
        finally:
            closing.set()
            server.shutdown()
