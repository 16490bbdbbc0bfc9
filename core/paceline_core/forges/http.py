"""Calls to a forge's REST API, with its refusals in words."""

import functools
import time
from collections.abc import Iterator
from typing import Any, ClassVar, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from paceline_core.errors import NotFoundError, PacelineError, UnreachableError
from paceline_core.forges.protocol import RateLimitedError
from paceline_core.forges.settings import ForgeSettings
from paceline_core.model.fields import explain
from paceline_core.text import printable

Model = TypeVar("Model", bound=BaseModel)

_MOST_PAGES = 200

# Reading the certificates takes longer than most requests do.
_tls = functools.cache(httpx.create_ssl_context)


class RestClient:
    """The HTTP half of a forge. Paths are relative to `root`, the repository's own."""

    headers: ClassVar[dict[str, str]] = {}
    page_size: ClassVar[dict[str, int]] = {}

    def __init__(self, settings: ForgeSettings, root: str) -> None:
        self._settings, self._root = settings, settings.api_url + root

    @functools.cached_property
    def _http(self) -> httpx.Client:
        """Made on first use: reading a webhook needs none, and mustn't fail on a proxy setting."""
        return httpx.Client(
            headers=self.headers | {"Authorization": f"Bearer {self._settings.token}"},
            timeout=httpx.Timeout(30, connect=5),
            verify=_tls(),
            follow_redirects=True,  # A renamed repository. The token never follows to another host.
        )

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    def _pages(self, path: str, *, linked: bool = True, state: str | None = None) -> Iterator[Any]:
        """Counts pages itself: links name the forge as it sees itself, which may be unreachable.

        A list that isn't `linked` doesn't say whether it goes on, so it is read until it ends.
        """
        query, previous = {"state": state} if state else {}, None
        for page in range(1, _MOST_PAGES + 1):
            reply = self._request("GET", path, params=query | self.page_size | {"page": page})
            items = self._json(reply)
            if not items or items == previous:
                return
            if not isinstance(items, list):
                raise PacelineError(f"The forge's reply to {path} isn't a list. Check `api_url`.")
            yield from items
            if linked and "next" not in reply.links:
                return
            previous = items
        raise PacelineError(f"The forge's list {path} has more than {_MOST_PAGES} pages.")

    def _call(self, method: str, path: str, body: object = None) -> Any:
        return self._json(self._request(method, path, json=body))

    def _json(self, reply: httpx.Response) -> Any:
        try:
            return reply.json()
        except ValueError as error:
            raise PacelineError(
                f"{self._settings.api_url} doesn't answer with JSON. Check `api_url`."
            ) from error

    def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            reply = self._http.request(method, self._root + path, **options)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise UnreachableError(
                f"Can't reach {self._settings.api_url}: {type(error).__name__}."
            ) from error
        if reply.is_success:
            return reply
        said = printable(reply.text.replace(self._settings.token, "***"))[:200]
        if reply.status_code in (403, 429) and (seconds := _rate_limit(reply)) is not None:
            raise RateLimitedError(seconds)
        asked = f"{method} {self._settings.repository}{path}"
        message = f"The forge answered {reply.status_code} to {asked}: {said}"
        if reply.is_server_error:
            raise UnreachableError(message)
        advice = "Check the repository's name, and the token and its rights."
        raise (NotFoundError if reply.status_code == 404 else PacelineError)(f"{message} {advice}")


def _rate_limit(reply: httpx.Response) -> float | None:
    """Seconds to wait, if this refusal is a rate limit."""
    after, reset = reply.headers.get("retry-after", ""), reply.headers.get("x-ratelimit-reset", "")
    if after.isdigit():
        return int(after)
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        return int(reset) - time.time()
    return 60 if reply.status_code == 429 or "rate limit" in reply.text.lower() else None


def parse(model: type[Model], data: object) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise PacelineError(
            f"The forge's reply makes no sense: {explain(error.errors())}"
        ) from error
