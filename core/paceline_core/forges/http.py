"""Calls to a forge's REST API, with its refusals in words."""

import functools
import time
from collections.abc import Iterator
from email.utils import mktime_tz, parsedate_tz
from typing import Any, ClassVar, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from paceline_core.errors import NotFoundError, PacelineError, UnreachableError
from paceline_core.forges.protocol import RateLimitedError, RefusedError
from paceline_core.forges.settings import ForgeSettings
from paceline_core.model.fields import explain
from paceline_core.text import printable
from paceline_core.waiting import within

Model = TypeVar("Model", bound=BaseModel)

_MOST_PAGES = 200
_MOST_REDIRECTS = 5
_SECONDS = 30  # For the whole of a reply.

# Reading the certificates takes longer than most requests do.
_tls = functools.cache(httpx.create_ssl_context)


class RestClient:
    """The HTTP half of a forge. Paths start at the repository's `root`; `~` is the API's."""

    headers: ClassVar[dict[str, str]] = {}
    page_size: ClassVar[dict[str, int]] = {}

    def __init__(self, settings: ForgeSettings, root: str) -> None:
        self._settings, self._root = settings, settings.api_url + root

    @functools.cached_property
    def _http(self) -> httpx.Client:
        """Made on first use: reading a webhook needs none, and mustn't fail on a proxy setting."""
        return httpx.Client(
            headers=self.headers | {"Authorization": f"Bearer {self._settings.token}"},
            timeout=httpx.Timeout(_SECONDS, connect=5),
            verify=_tls(),
        )

    def close(self) -> None:
        if "_http" in vars(self):
            self._http.close()

    def _pages(self, path: str, **query: Any) -> Iterator[Any]:
        """Counts pages itself: links name the forge as it sees itself, which may be unreachable."""
        previous = None
        for page in range(1, _MOST_PAGES + 1):
            reply = self._request("GET", path, params=query | self.page_size | {"page": page})
            items = self._json(reply)
            if not items or items == previous:
                return
            if not isinstance(items, list):
                raise PacelineError(f"The forge's reply to {path} isn't a list. Check `api_url`.")
            yield from items
            if "next" not in reply.links:
                return
            previous = items
        raise PacelineError(f"The forge's list {path} has more than {_MOST_PAGES} pages.")

    def _own(self, field: str) -> str | None:
        try:
            user = self._call("GET", "~/user")
        except (RefusedError, NotFoundError):
            return None
        return str(user.get(field) or "") or None if isinstance(user, dict) else None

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
            reply = within(_SECONDS, lambda: self._following(method, path, options))
        except (TimeoutError, httpx.ReadTimeout) as error:
            raise UnreachableError(
                f"Can't reach {self._settings.api_url}: it didn't answer within {_SECONDS} s. "
                "Check that the forge is up."
            ) from error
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
        if reply.is_server_error or reply.status_code in (408, 409):
            raise UnreachableError(message)
        advice = "Check the repository's name, and the token and its rights."
        if reply.status_code in (404, 410):
            raise NotFoundError(f"{message} {advice}")
        raise RefusedError(f"{message} {advice}", reply.status_code)

    def _following(self, method: str, path: str, options: dict[str, Any]) -> httpx.Response:
        """A renamed repository redirects. httpx would turn a write into a GET, and so lose it."""
        start = self._settings.api_url + path[1:] if path[:1] == "~" else self._root + path
        reply = self._http.request(method, start, **options)
        for _ in range(_MOST_REDIRECTS):
            if not reply.has_redirect_location:
                break
            old, new = reply.url, reply.url.join(reply.headers["location"])
            secure = new.scheme == "https" and new.port is None
            if new.host != old.host or (
                (new.scheme, new.port) != (old.scheme, old.port) and not secure
            ):
                raise RefusedError(  # The token goes to no other server.
                    f"The forge has moved to {new.scheme}://{new.netloc.decode()}. Set `api_url`.",
                    reply.status_code,
                )
            reply = self._http.request(
                method,
                new if new.query else new.copy_with(params=old.params),
                json=options.get("json"),
            )
        return reply


def _rate_limit(reply: httpx.Response) -> float | None:
    """Seconds to wait, if this refusal is a rate limit."""
    after, reset = reply.headers.get("retry-after", ""), reply.headers.get("x-ratelimit-reset", "")
    if after.isdigit():
        return int(after)
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        # By the forge's own clock, as ours may be wrong.
        sent = parsedate_tz(reply.headers.get("date"))
        return int(reset) - (mktime_tz(sent) if sent else time.time())
    return 60 if reply.status_code == 429 or "rate limit" in reply.text.lower() else None


def parse(model: type[Model], data: object) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise PacelineError(
            f"The forge's reply makes no sense: {explain(error.errors())}"
        ) from error
