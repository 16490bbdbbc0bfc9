"""What people decide about an alert, and which of its changes a decision holds for."""

import math
import statistics
from collections.abc import Sequence

from sqlalchemy.orm import Session

from paceline_backend.alerts.queries import get_alert, members
from paceline_backend.db.locks import lock_history
from paceline_backend.db.models.alerts import Alert, Change, Triage
from paceline_backend.history.series import extent
from paceline_backend.schemas import Body
from paceline_core.errors import ConflictError, PacelineError
from paceline_core.model.fields import Note

# A decision holds for a change up to this many times as large, and then this much more: the size
# is an estimate, which moves as points arrive.
_GROWTH, _SLACK = 1.25, 0.015
_NOTHING = 1e-6


class Decision(Body):
    """A triage of an alert. What it leaves out stays as it is."""

    state: Triage | None = None
    note: Note | None = None
    revision: int | None = None  # That of the alert as it was read. A later one is refused.


def triage(session: Session, alert_id: int, decision: Decision, by: str) -> Alert:
    alert = get_alert(session, alert_id)
    lock_history(session, alert.project_id)
    session.refresh(alert)
    if alert.id != alert_id or alert.joined_id:
        raise ConflictError(
            f"Alert {alert_id} has joined alert {alert.joined_id or alert.id}. Triage that one."
        )
    if decision.revision not in (None, alert.revision):
        raise ConflictError(
            f"The alert has changed since you read it, and is now {alert.state}. Nothing was "
            "saved. Look at it again, and repeat this if it still holds."
        )
    noted = "note" in decision.model_fields_set
    if not decision.state and not noted:
        raise PacelineError("Give a `state`, a `note` or both.")
    if (decision.state or alert.state) == "accepted" and not (decision.note or "").strip():
        raise PacelineError("Accepting a slowdown takes a `note` that says why.")
    if decision.state:
        _decide(session, members(session, alert), decision.state)
        alert.state, alert.reason = decision.state, None
    if noted:
        alert.note = decision.note
    alert.triaged_by, alert.revision = by, alert.revision + 1
    return alert


def carry_decisions(standing: Sequence[Change], everything: Sequence[Change]) -> None:
    """Reopens the changes that outgrew their decision, and extends it to newcomers like them."""
    for change in standing:
        if change.decided_ratio is not None and not _is_within(change, change.decided_ratio):
            change.state = "open"
    # That one series' step was no step says nothing about another's, once it has gone.
    decided = [
        c for c in everything if c.state == "accepted" or (c.state == "dismissed" and c in standing)
    ]
    decided.sort(key=lambda change: -_size(change.decided_ratio or 1))
    for change in (
        each for each in standing if each.state == "open" and each.decided_ratio is None
    ):
        like = next((other for other in decided if _about(other) == _about(change)), None)
        if like and like.decided_ratio is not None and _is_within(change, like.decided_ratio):
            change.state, change.decided_ratio = like.state, like.decided_ratio


def _decide(session: Session, changes: Sequence[Change], state: Triage) -> None:
    """It is about what the page shows. A change estimated below its fellows may catch up."""
    shown: dict[str, list[Change]] = {}
    for change in [each for each in changes if each.deserves_alert] or changes:
        shown.setdefault(_about(change), []).append(change)
    for alike in shown.values():
        usual = statistics.median_low(_size(change.ratio) for change in alike)
        for change in alike:
            change.state, change.decided_ratio = state, math.exp(max(_size(change.ratio), usual))
            positions = extent(session, change.series) if state == "fixed" else None
            change.decided_after = positions[-1] if positions else None


def _about(change: Change) -> str:
    return "fidelity" if change.kind == "fidelity" else f"metric {change.metric}"


def _is_within(change: Change, decided_ratio: float) -> bool:
    slack = 0 if change.kind == "fidelity" else _SLACK
    return _size(change.ratio) <= _GROWTH * _size(decided_ratio) + slack


def _size(ratio: float) -> float:
    return abs(math.log(max(ratio, _NOTHING)))
