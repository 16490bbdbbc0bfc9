"""Tells the forge what it hasn't heard yet. Each step is recorded, so a retry repeats none."""

import contextlib
import hashlib
from collections.abc import Callable
from functools import partial

from sqlalchemy import Select, select, update
from sqlalchemy.orm import Session

from paceline_backend.backend import Backend, Start, in_turn
from paceline_backend.db.base import now, retry_time
from paceline_backend.db.events import RunChanged
from paceline_backend.db.models import Project
from paceline_backend.db.models.pulls import Pull, Report
from paceline_backend.projects.lookup import project_path
from paceline_backend.projects.mirrors import ProjectMirror
from paceline_backend.pulls.comment import comment_body
from paceline_backend.pulls.forge import describe_failure, not_paused, using_forge
from paceline_backend.pulls.required import requirement
from paceline_backend.pulls.shared_heads import shared_statuses
from paceline_backend.pulls.status import pull_view, queue_statuses
from paceline_backend.pulls.verdict import Status
from paceline_core.errors import NotFoundError, PacelineError, UnreachableError
from paceline_core.forges.payloads import Comment
from paceline_core.forges.protocol import Forge, RateLimitedError, RefusedError
from paceline_core.report.comment import OWN_MARK

_PLAIN_MARKER = f"{OWN_MARK} -->"
_TRIES = 3  # Of what the forge refuses. A commit may be unknown to it for a moment.
_MOST_TRIES = 100  # About a day, for someone to grant rights or to mend the forge.


def follow_run(session: Session, event: RunChanged) -> None:
    """Makes the report of the run's pull request due."""
    if pull_id := event.run.pull_id:
        session.execute(update(Pull).filter_by(id=pull_id).values(revision=Pull.revision + 1))


def send_reports(backend: Backend, start: Start = in_turn) -> None:
    for project_id in dict.fromkeys(backend.db.fetch(_due().with_only_columns(Project.id))):
        start(project_id, partial(_send_reports_of, backend, project_id))


def _due() -> Select[Report, Pull, Project]:
    due = (Report.revision < Pull.revision, Report.send_at <= now(), Project.forge.is_not(None))
    query = select(Report, Pull, Project).select_from(Report).join(Pull).join(Project).where(*due)
    return query.where(not_paused()).order_by(Report.send_at)


def _send_reports_of(backend: Backend, project_id: int) -> None:
    with backend.db.read() as session:
        rows = session.execute(_due().where(Project.id == project_id).limit(20)).all()
    for report, pull, project in rows:
        paused = False
        try:
            with using_forge(backend, project) as forge:
                _ReportSender(backend, forge, project, pull, report).send()
            report.revision, report.failures, report.error = pull.revision, 0, None
            report.send_at = now()  # To the back of the line.
        except RateLimitedError as error:
            report.error, paused = str(error), True
        except Exception as error:
            report.error, report.send_at = describe_failure(error), retry_time(report.failures)
            report.failures += 1
            if _is_hopeless(error, report.failures):  # Until there is something new to say.
                report.revision, report.failures, report.send_at = pull.revision, 0, now()
        with backend.db.write() as session:
            session.add(report)
        if paused:
            return


def send_refused_again(backend: Backend, project: Project) -> None:
    own = select(Pull.id).filter_by(project_id=project.id, state="open")
    refused = update(Report).where(Report.error.is_not(None), Report.pull_id.in_(own))
    backend.db.change(refused.values(revision=-1, failures=0, send_at=now()))


def _is_hopeless(error: Exception, failures: int) -> bool:
    lacks_rights = isinstance(error, RefusedError) and error.status in (401, 403)
    refused = isinstance(error, RefusedError | NotFoundError) and not lacks_rights
    return failures >= (_TRIES if refused else _MOST_TRIES)


def _usual_pools(backend: Backend, project: Project) -> list[str]:
    try:
        mirror = ProjectMirror(backend.settings, project)
        wanted = requirement(mirror.benchmarks(project.tip or "").text)
        return wanted.pools or wanted.project.measure.pools
    except PacelineError:
        return ["cpu"]


class _ReportSender:
    """Brings one pull request's comment and statuses up to date."""

    def __init__(
        self, backend: Backend, forge: Forge, project: Project, pull: Pull, report: Report
    ) -> None:
        self._forge, self._report, self._project_key = forge, report, project.key
        self._pages = f"{backend.public_url}{project_path(project.name)}/pulls"
        self._why_left = (
            "A newer push came." if pull.state == "open" else "It wasn't measured in time."
        )
        self._link = f"{self._pages}/{pull.number}"
        pools = _usual_pools(backend, project)
        with backend.db.read() as session:
            self._view = pull_view(session, pull, pools)
            self._current = {pull.head: self._view.statuses}  # By commit.
            if pull.queued_head:
                self._current[pull.queued_head] = queue_statuses(session, pull)
            commits = {pull.head, *report.statuses}
            self._shared = {each: shared_statuses(session, pull, each, pools) for each in commits}

    def send(self) -> None:
        view = self._view
        asleep = not view.runs and not view.answer and (view.draft or view.state != "open")
        if asleep and not self._report.statuses:
            return
        steps: list[Callable[[], None]] = []
        if self._report.comment_id or (not asleep and self._worth_a_comment()):
            steps.append(self._comment)
        for commit, statuses in self._current.items():
            if not self._shared.get(commit):
                steps += [partial(self._set, commit, status) for status in statuses]
        for commit, shared in self._shared.items():
            steps += [partial(self._set_shared, commit, *each) for each in shared]
        steps.append(self._end_abandoned_statuses)
        refusals = []
        for step in steps:  # A locked conversation, say, must not keep a status pending.
            try:
                step()
            except UnreachableError:
                raise
            except PacelineError as error:
                refusals.append(error)
        if refusals:
            raise refusals[0]

    def _worth_a_comment(self) -> bool:
        """While all it could say is "measuring", the status says it and nobody gets a mail."""
        view = self._view
        if view.state != "open":
            return bool(self._finished_pools() and view.cases)
        return bool(self._finished_pools() or view.answer or not view.runs)

    def _finished_pools(self) -> set[str]:
        return {status.pool for status in self._view.statuses if status.state != "pending"}

    def _set(self, commit: str, status: Status) -> None:
        told, telling = self._report.statuses.get(commit, {}), [status.state, status.description]
        if told.get(status.pool) != telling:
            self._tell(commit, self._view.number, status)
            self._report.statuses = self._report.statuses | {commit: told | {status.pool: telling}}

    def _set_shared(self, commit: str, number: int, status: Status) -> None:
        """Always, as another pull request may have set it since."""
        self._tell(commit, number, status)
        told = self._report.statuses.get(commit, {}) | {status.pool: [status.state, ""]}
        self._report.statuses = self._report.statuses | {commit: told}

    def _tell(self, commit: str, number: int, status: Status) -> None:
        context, link = f"paceline/{status.pool}", f"{self._pages}/{number}"
        self._forge.set_status(commit, context, status.state, status.description, link, number)

    def _end_abandoned_statuses(self) -> None:
        """Those that would otherwise stay as they are for ever. A forge can't delete one."""
        report = self._report
        current = {(commit, each.pool) for commit, own in self._current.items() for each in own}
        endings = [
            (commit, self._ending(commit, pool, state))
            for commit, told in report.statuses.items()
            for pool, (state, _) in told.items()
            if (commit, pool) not in current and not self._shared.get(commit)
        ]
        for commit, ending in endings:
            try:
                if ending:
                    self._set(commit, ending)
            except UnreachableError:
                raise
            except PacelineError:
                continue  # The forge may have dropped a commit that was pushed over.
        report.statuses = {commit: report.statuses.get(commit, {}) for commit in self._current}

    def _ending(self, commit: str, pool: str, state: str) -> Status | None:
        if commit != self._view.head:
            ending = Status(pool=pool, state="error", description=self._why_left)
            return ending if state == "pending" else None
        if self._view.runs:
            why = "Not required: the project file asks for no case in this pool."
            return Status(pool=pool, state="success", description=why)
        # With no run, nothing says which pools are required, so this one stands as the others do.
        return self._view.statuses[0].model_copy(update={"pool": pool})

    def _comment(self) -> None:
        view, report = self._view, self._report
        body = comment_body(view, _PLAIN_MARKER, self._link)
        digest = hashlib.sha256(body.encode()).hexdigest()
        # Cases arrive one by one, but a regression is news only once its pool is done.
        finished = self._finished_pools()
        regressed = any(case.is_regression and case.pool in finished for case in view.cases)
        if digest != report.comment_digest:
            if not self._edit(body) and self._post():
                report.alarmed = regressed
            report.comment_digest = digest
        if regressed and not report.alarmed and not view.accepted:
            self._alarm()
        report.alarmed = regressed or (report.alarmed and view.verdict != "success")

    def _edit(self, body: str) -> bool:
        with contextlib.suppress(NotFoundError):  # Somebody deleted it.
            if self._report.comment_id is not None:
                self._forge.edit_comment(self._view.number, self._report.comment_id, body)
                return True
        return False

    def _post(self) -> bool:
        """Returns whether people were notified of what it says now."""
        report = self._report
        marker = self._marker(f"the comment after {report.comment_id}")
        body = comment_body(self._view, marker, self._link)
        if earlier := self._find(marker):
            self._forge.edit_comment(self._view.number, earlier.id, body)
            report.comment_id = earlier.id
            return earlier.body == body
        report.comment_id = self._forge.add_comment(self._view.number, body)
        return True

    def _alarm(self) -> None:
        """An edit notifies nobody."""
        head = self._view.head
        marker = self._marker(f"the alarm about {head}")
        if not self._find(marker):
            body = f"{marker}\n{head[:10]} has a [regression]({self._link})."
            self._forge.add_comment(self._view.number, body)

    def _marker(self, purpose: str) -> str:
        """Nobody can guess it before its comment exists, so the first to carry it is ours."""
        secret = f"{self._project_key} {self._view.number} {purpose}"
        return f"{OWN_MARK} {hashlib.sha256(secret.encode()).hexdigest()[:16]} -->"

    def _find(self, marker: str) -> Comment | None:
        """A comment that was posted just before a crash, or whose reply got lost."""
        comments = self._forge.comments(self._view.number)
        return next((comment for comment in comments if comment.body.startswith(marker)), None)
