"""A TCP proxy on loopback that can fall silent, reset connections and meddle with HTTP."""

import contextlib
import re
import socket
import struct
import threading
from urllib.parse import urlsplit

_TIMED_OUT = b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class Link:
    """Its `url` leads to the one that it is given.

    `refuses(request)` and `loses(request, answer)` see the first bytes of each. The first keeps a
    request from the server and answers 408; the second resets the connection in place of an answer.
    """

    def __init__(self, url):
        self._port = urlsplit(url).port
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.url = url.replace(f":{self._port}", f":{self._listener.getsockname()[1]}")
        self.hits = 0  # Writes held and connections reset since it was last cut.
        self.refuses = self.loses = None
        self._connections, self._resetting, self._flowing = set(), False, threading.Event()
        self._flowing.set()
        _in_background(self._accept)

    def fall_silent(self):
        """What is sent meanwhile arrives after `mend`, as TCP would send it again."""
        self.hits = 0
        self._flowing.clear()

    def keep_resetting(self):
        self.hits, self._resetting = 0, True
        self.reset()

    def reset(self):
        for connection in list(self._connections):
            self.hits += 1
            connection.reset()

    def mend(self):
        self._resetting = False
        self._flowing.set()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.reset()
        self.mend()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                _in_background(self._serve, self._listener.accept()[0])

    def _serve(self, client):
        with client, socket.socket() as server:
            self._connections.add(connection := _Connection(client, server))
            if self._resetting or server.connect_ex(("127.0.0.1", self._port)):
                self.hits += 1
                connection.reset()
            else:
                answers = _in_background(self._pump, connection, server, client)
                self._pump(connection, client, server)
                answers.join()
            self._connections.discard(connection)

    def _pump(self, connection, source, sink):
        try:
            while data := source.recv(65536):
                self.hits += not self._flowing.is_set()
                self._flowing.wait()
                if self._lets_pass(connection, data):
                    sink.sendall(data)
            self._flowing.wait()
            if not connection.is_reset:
                sink.shutdown(socket.SHUT_WR)
        except OSError:
            self._flowing.wait()
            connection.reset()

    def _lets_pass(self, connection, data):
        refuses, loses = self.refuses, self.loses
        if re.match(rb"(GET|POST) /", data):
            connection.request = data
            if refuses and refuses(data):
                connection.is_refused = True
                connection.client.sendall(_TIMED_OUT)
        elif data.startswith(b"HTTP/1.1 2") and loses and loses(connection.request, data):
            connection.reset()
        return not (connection.is_refused or connection.is_reset)


class _Connection:
    def __init__(self, client, server):
        self.client, self._ends = client, (client, server)
        self.request, self.is_refused, self.is_reset = b"", False, False
        for end in self._ends:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def reset(self):
        """Wakes both pumps. Closing a socket that doesn't linger then sends a reset."""
        self.is_reset = True
        for end in self._ends:
            with contextlib.suppress(OSError):
                end.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                end.shutdown(socket.SHUT_RD)


def _in_background(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread
