import asyncio
import gc
import signal
from collections.abc import Callable
from types import FrameType

import uvicorn

from paceline_backend.app import create_app
from paceline_backend.backend import Backend

_FETCH_GRACE = 3  # Seconds for which a request may still wait for another host, once told to stop.


class Server(uvicorn.Server):
    """Listens and serves.

    `on_ready` is called once requests are answered, and `on_stopping` while they still are.
    """

    def __init__(
        self, backend: Backend, on_ready: Callable[[], None], on_stopping: Callable[[], None]
    ) -> None:
        config = uvicorn.Config(
            create_app(backend),
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=20,
            # Longer than workers keep a connection, so that none is closed as they send on it.
            timeout_keep_alive=30,
        )
        super().__init__(config)
        self._backend, self._on_ready, self._on_stopping = backend, on_ready, on_stopping

    async def main_loop(self) -> None:
        try:
            await asyncio.to_thread(self._on_ready)
            # Else a large request makes the collector walk every imported module, several times.
            gc.freeze()
            gc.set_threshold(120_000)  # More objects than the largest chart holds at once.
            if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
                signal.signal(signal.SIGHUP, self.handle_exit)
            await super().main_loop()
        finally:
            await asyncio.to_thread(self._on_stopping)
            asyncio.get_running_loop().call_later(_FETCH_GRACE, self._backend.stopping.set)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's own, it doesn't raise the signal again: a clean stop exits with 0."""
        self.force_exit, self.should_exit = self.should_exit, True
