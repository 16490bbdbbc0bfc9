"""A client for an application in this process, at a third of the cost of Starlette's.

That one hands each request between threads a dozen times. Here each calling thread has an event
loop of its own, in which routes run directly, so callers in several threads still run at once.
"""

import asyncio
import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import anyio.to_thread
import httpx

_own = threading.local()


class Client(httpx.Client):
    def __init__(self, app, headers=None, follow_redirects=True, **options):
        """`options` are those of `httpx.ASGITransport`."""
        self.app = app
        super().__init__(
            base_url="http://testserver",
            headers=headers,
            follow_redirects=follow_redirects,
            transport=_Transport(app, **options),
        )


class _Transport(httpx.BaseTransport):
    def __init__(self, app, **options):
        self._asgi = httpx.ASGITransport(app, **options)

    def handle_request(self, request):
        request.read()
        # Not in the caller's own thread, where Playwright may keep a loop running.
        if not hasattr(_own, "helper"):
            _own.helper = ThreadPoolExecutor(1, initializer=_start_loop)
        return _own.helper.submit(
            lambda: _own.loop.run_until_complete(self._send(request))
        ).result()

    async def _send(self, request):
        reply = await self._asgi.handle_async_request(request)
        body = b"".join([part async for part in reply.stream])
        return httpx.Response(
            reply.status_code, headers=reply.headers, stream=httpx.ByteStream(body)
        )


def _start_loop():
    _own.loop = asyncio.new_event_loop()


@contextlib.contextmanager
def routes_run_directly():
    """Only in this client's loops. A real server in this process keeps its threads."""
    in_thread = anyio.to_thread.run_sync

    async def run_sync(function, *arguments, **options):
        if hasattr(_own, "loop"):
            return function(*arguments)
        return await in_thread(function, *arguments, **options)

    with mock.patch.object(anyio.to_thread, "run_sync", run_sync):
        yield
