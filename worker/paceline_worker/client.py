import contextlib
import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import httpx
from pydantic import BaseModel

from paceline_core.errors import ConflictError, PacelineError, UnreachableError
from paceline_core.wire import KEY_HEADER, PROTOCOL, PROTOCOL_HEADER

_LATER = (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_EARLY, httpx.codes.TOO_MANY_REQUESTS)


class Client:
    """Calls a Paceline server's API, and puts its refusals into words."""

    def __init__(self, url: str, token: str | None) -> None:
        self.url = url.rstrip("/")
        if not self.url.startswith(("http://", "https://")):
            raise PacelineError(
                f"{url!r} isn't a server's address. Write it like http://HOST:8000."
            )
        if token and not (token.isascii() and token.isprintable()):
            raise PacelineError("PACELINE_TOKEN has characters that no token has. Copy it again.")
        self.headers = {PROTOCOL_HEADER: str(PROTOCOL)}
        if token:
            self.headers["Authorization"] = f"Bearer {token.strip()}"
        self._http = httpx.Client()

    def with_key(self, key: str) -> Self:
        """For calls about the job that was claimed with that key."""
        keyed = copy.copy(self)
        keyed.headers = self.headers | {KEY_HEADER: key}
        return keyed

    def call(self, method: str, path: str, body: object = None, timeout: float = 30) -> Any:
        """The reply's JSON, or None if it has no body."""
        data = body.model_dump(mode="json") if isinstance(body, BaseModel) else body
        waits = httpx.Timeout(timeout, connect=5)
        try:
            reply = self._http.request(
                method, self.url + path, json=data, headers=self.headers, timeout=waits
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise UnreachableError(
                f"Can't reach {self.url} ({error}). Check the address, and that the server is up."
            ) from error
        if reply.is_success:
            with contextlib.suppress(ValueError):
                return reply.json() if reply.content else None
        raise self._error(reply)

    def download(self, path: str, file: Path, check: Callable[[], None]) -> bool:
        """False if there is no such thing. `check` is called as it arrives, and may raise."""
        try:
            with self._http.stream(
                "GET", self.url + path, headers=self.headers, timeout=60
            ) as reply:
                if not reply.is_success:
                    reply.read()
                    if reply.status_code == httpx.codes.NOT_FOUND and _detail(reply):
                        return False
                    raise self._error(reply)
                with file.open("wb") as stream:
                    for data in reply.iter_bytes():
                        check()
                        stream.write(data)
        except httpx.HTTPError as error:
            raise UnreachableError(f"A download from {self.url} failed ({error}).") from error
        return True

    def _error(self, reply: httpx.Response) -> PacelineError:
        """Only the server can refuse, and it gives a detail. Any other answer is a proxy's."""
        status = reply.status_code
        if not (detail := _detail(reply)):
            if status == httpx.codes.REQUEST_ENTITY_TOO_LARGE:
                return PacelineError(f"A proxy before {self.url} answered 413. Raise its limit.")
            return UnreachableError(f"{self.url} answered {status}. Is it a Paceline server?")
        if reply.is_server_error or status in _LATER:
            return UnreachableError(detail)
        return (ConflictError if status == httpx.codes.CONFLICT else PacelineError)(detail)


def _detail(reply: httpx.Response) -> str | None:
    with contextlib.suppress(ValueError, TypeError, KeyError):
        return str(reply.json()["detail"])
    return None
