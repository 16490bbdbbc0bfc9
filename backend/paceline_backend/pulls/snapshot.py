"""Reads a pull request from its forge, since deliveries come late and out of order.

A comment doesn't say which commit it is about, and forges give times in whole seconds. So a command
counts as being about the head only when that can be shown, in one of two ways:

- The head was already known, and the comment wasn't there when the head was first seen.
- A delivery says that the head was pushed in an earlier second than the comment was written.

A force-push since the comment spoils both: the head may have gone away and come back.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from paceline_backend.db.models import Project
from paceline_backend.db.models.pulls import Pull
from paceline_backend.pulls.commands import Command, command_in
from paceline_core.errors import PacelineError, UnreachableError
from paceline_core.forges.payloads import Comment, PullInfo
from paceline_core.forges.protocol import Event, Forge


@dataclass(frozen=True)
class CheckedCommand:
    """A command, with what decides whether it is obeyed."""

    command: Command
    allowed: bool | None  # Whether its author may write. None if the forge wouldn't say.
    about_head: bool  # Whether it was surely written while the present head was the head.


@dataclass(frozen=True)
class PullSnapshot:
    """A pull request and its new commands, as the forge has them now."""

    info: PullInfo
    ref: str  # Where git finds its head.
    head_since: datetime
    commands: Sequence[CheckedCommand] = ()
    outdated: Sequence[int] = ()  # Comments with commands from before the project was made.


def read_pull(
    forge: Forge, project: Project, number: int, known: Pull | None, events: Sequence[Event]
) -> PullSnapshot:
    """`events` are deliveries about it. They can add a command, or tell when a commit came."""
    info = forge.pull(number)
    listed = _new_commands(forge.comments(number), known)
    delivered = _new_commands([event.comment for event in events if event.comment], known)
    commands = [command for _, command in sorted((delivered | listed).items())]
    began = project.created_at.replace(microsecond=0)
    outdated = [c.comment_id for c in commands if not known and c.written_at < began]
    commands = [command for command in commands if command.comment_id not in outdated]

    pushed_at = _time_of_push(info.head.sha, events)
    watched = known is not None and known.head == info.head.sha
    if known and watched:
        since = max(known.head_since, pushed_at or known.head_since)
    else:
        since = pushed_at or info.updated_at
    if not commands:
        return PullSnapshot(info, forge.head_ref(number), since, outdated=outdated)

    forced_at = max(forge.force_pushes(number), default=None)
    if forge.pull(number).head.sha != info.head.sha:
        raise UnreachableError(f"Pull request {number} was pushed to while it was being read.")

    def about_head(command: Command) -> bool:
        if forced_at and forced_at >= command.written_at:
            return False
        if watched and command.comment_id in listed:
            return command.written_at >= since
        return (watched or pushed_at is not None) and command.written_at > since

    allowed = {author: _may_write(forge, author) for author in {c.author for c in commands}}
    checked = [
        CheckedCommand(command, allowed[command.author], about_head(command))
        for command in commands
    ]
    return PullSnapshot(info, forge.head_ref(number), since, checked, outdated)


def _new_commands(comments: Sequence[Comment], known: Pull | None) -> dict[int, Command]:
    done = set(known.obeyed if known else ())
    commands = filter(None, map(command_in, comments))
    return {command.comment_id: command for command in commands if command.comment_id not in done}


def _time_of_push(head: str, events: Sequence[Event]) -> datetime | None:
    pushes = [event.pushed for event in events if event.pushed]
    return max((push.updated_at for push in pushes if push.head.sha == head), default=None)


def _may_write(forge: Forge, author: str) -> bool | None:
    try:
        return forge.can_write(author)
    except UnreachableError:
        raise
    except PacelineError:
        return None
