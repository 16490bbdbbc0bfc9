"""Takes in a webhook's delivery, and reads it afterwards."""

import hashlib
import hmac
from collections.abc import Mapping
from urllib.parse import parse_qs

from pydantic import ValidationError

from paceline_backend.context import Backend
from paceline_backend.db.base import now
from paceline_backend.db.database import insert
from paceline_backend.db.models.projects import Project
from paceline_backend.db.models.pulls import Delivery
from paceline_backend.pulls.commands import command_in
from paceline_core.errors import PacelineError
from paceline_core.forges.payloads import Event
from paceline_core.model.fields import explain
from paceline_core.text import printable

_PULL_ACTIONS = {
    "opened",
    "reopened",
    "synchronize",
    "synchronized",
    "ready_for_review",
    "converted_to_draft",
    "edited",
    "closed",
}


class IrrelevantError(PacelineError):
    """A delivery that asks nothing of Paceline."""


def is_signed(project: Project, body: bytes, headers: Mapping[str, str]) -> bool:
    secret = (project.forge or {}).get("webhook_secret")
    if not secret:
        return False
    expected = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    given = headers.get("x-hub-signature-256") or f"sha256={headers.get('x-gitea-signature', '')}"
    return hmac.compare_digest(given.encode(errors="replace"), f"sha256={expected}".encode())


def store_delivery(
    backend: Backend, project: Project, body: bytes, headers: Mapping[str, str]
) -> None:
    """A repeat changes nothing, unless the first one failed: then it is a way to try again."""

    def header(name: str) -> str:
        value = headers.get(f"x-github-{name}") or headers.get(f"x-gitea-{name}") or ""
        return printable(value)[:100]

    guid = header("delivery") or hashlib.sha256(body).hexdigest()
    with backend.db.write() as session:
        statement = insert(session, Delivery).values(
            project_id=project.id, guid=guid, event=header("event"), body=body
        )
        session.execute(
            statement.on_conflict_do_update(
                index_elements=["project_id", "guid"],
                set_={"state": "waiting", "failures": 0, "try_at": now()},
                where=Delivery.state == "failed",
            )
        )


def read_delivery(project: Project, name: str, body: bytes) -> tuple[int | None, Event]:
    """The number of the pull request that it is about, or None for a push to the branch."""
    if name not in ("push", "pull_request", "issue_comment"):
        raise IrrelevantError(
            "The webhook works." if name == "ping" else f"{name!r} events aren't used."
        )
    event = _parse(body)
    ours = (project.forge or {}).get("repository", "")
    if event.repository and event.repository.full_name.lower() not in ("", ours.lower()):
        raise IrrelevantError(f"It is about {event.repository.full_name}, not {ours}.")
    if name == "push":
        if event.ref != f"refs/heads/{project.branch}" and not event.ref.startswith("refs/tags/"):
            raise IrrelevantError(f"{event.ref} isn't the tracked branch.")
        return None, event
    if name == "pull_request" and event.pull_request and event.action in _PULL_ACTIONS:
        return event.pull_request.number, event
    if event.issue and event.comment and event.action == "created":
        if event.issue.pull_request is None:
            raise IrrelevantError("The comment isn't on a pull request.")
        if not command_in(event.comment):
            raise IrrelevantError("The comment holds no command.")
        return event.issue.number, event
    raise IrrelevantError(f"{name} {event.action} asks for nothing.")


def _parse(body: bytes) -> Event:
    if body.startswith(b"payload="):
        body = parse_qs(body.decode(errors="replace")).get("payload", [""])[0].encode()
    try:
        return Event.model_validate_json(body)
    except ValidationError as error:
        raise PacelineError(f"Its body can't be read: {explain(error.errors())}") from error
