"""What Paceline asks of a forge, over the REST dialect that GitHub and Gitea share."""

import contextlib
import functools
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, ClassVar, Literal, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from paceline_core.errors import NotFoundError, PacelineError, UnreachableError
from paceline_core.forges.payloads import Comment, Posted, PullInfo, Rights, TimelineEvent
from paceline_core.forges.settings import ForgeSettings
from paceline_core.model.fields import explain
from paceline_core.text import printable

StatusState = Literal["pending", "success", "failure", "error"]
Model = TypeVar("Model", bound=BaseModel)

COMMENT_CHARACTERS = 65_536
_DESCRIPTION_CHARACTERS = 140
_MOST_PAGES = 200

# Reading the certificates takes longer than most requests do.
_tls = functools.cache(httpx.create_ssl_context)


class RateLimitedError(UnreachableError):
    def __init__(self, seconds: float) -> None:
        self.until = datetime.fromtimestamp(time.time() + min(max(seconds, 1), 7200), UTC)
        super().__init__(f"The forge's rate limit is reached until {self.until:%H:%M:%S} UTC.")


class Forge(ABC):
    headers: ClassVar[dict[str, str]] = {}
    page_size: ClassVar[dict[str, int]] = {}

    def __init__(self, settings: ForgeSettings) -> None:
        self._settings = settings
        self._root = f"{settings.api_url}/repos/{settings.repository}"
        self._http = httpx.Client(
            headers=self.headers | {"Authorization": f"Bearer {settings.token}"},
            timeout=httpx.Timeout(30, connect=5),
            verify=_tls(),
            follow_redirects=True,  # A renamed repository. The token never follows to another host.
        )

    def close(self) -> None:
        self._http.close()

    def pull(self, number: int) -> PullInfo:
        return _parse(PullInfo, self._call("GET", f"/pulls/{number}"))

    def open_pulls(self) -> list[PullInfo]:
        pulls = []
        for item in self._pages("/pulls", state="open"):
            with contextlib.suppress(ValidationError):  # A broken one mustn't hide the others.
                pulls.append(PullInfo.model_validate(item))
        return pulls

    @abstractmethod
    def force_pushes(self, number: int) -> list[datetime]:
        """When the pull request's head was rewritten."""

    def comments(self, number: int) -> list[Comment]:
        return [_parse(Comment, item) for item in self._pages(f"/issues/{number}/comments")]

    def add_comment(self, number: int, body: str) -> int:
        return _parse(Posted, self._call("POST", f"/issues/{number}/comments", {"body": body})).id

    def edit_comment(self, comment_id: int, body: str) -> None:
        self._call("PATCH", f"/issues/comments/{comment_id}", {"body": body})

    def set_status(
        self, commit: str, context: str, state: StatusState, description: str, url: str
    ) -> None:
        # GitHub also refuses characters of four bytes here.
        text = "".join(c for c in " ".join(description.split()) if ord(c) < 0x10000)
        if len(text) > _DESCRIPTION_CHARACTERS:
            text = text[: _DESCRIPTION_CHARACTERS - 1] + "…"
        status = {"state": state, "context": context, "description": text, "target_url": url}
        self._call("POST", f"/statuses/{commit}", status)

    def can_write(self, login: str) -> bool:
        try:
            reply = self._call("GET", f"/collaborators/{quote(login, safe='')}/permission")
        except NotFoundError:
            return False
        return _parse(Rights, reply).permission in ("write", "admin", "owner")

    def missing_rights(self) -> list[str]:
        """What the token can't do that it should, each with the cure."""
        try:
            permissions = _parse(Rights, self._call("GET", "")).permissions or {}
            self._call("GET", "/pulls")
        except PacelineError as error:
            return [str(error)]
        return self._missing(permissions)

    def _missing(self, permissions: dict[str, bool]) -> list[str]:
        if permissions.get("push") is False:
            return ["The token can't set commit statuses. Give its user write permission."]
        return []

    def _timeline(self, path: str, *, linked: bool = True) -> list[TimelineEvent]:
        try:
            return [_parse(TimelineEvent, item) for item in self._pages(path, linked=linked)]
        except NotFoundError:
            return []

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


def _parse(model: type[Model], data: object) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise PacelineError(
            f"The forge's reply makes no sense: {explain(error.errors())}"
        ) from error
