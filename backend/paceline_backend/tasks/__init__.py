"""The server's own periodic work."""

from datetime import timedelta
from functools import partial

from paceline_backend.alerts.bisection import investigate
from paceline_backend.alerts.detection import Retries, detect
from paceline_backend.alerts.notify import notify
from paceline_backend.history.imports import clear_abandoned
from paceline_backend.notifications.outbox import send_notices
from paceline_backend.projects.removal import finish_removals
from paceline_backend.pulls.reports import send_reports
from paceline_backend.runs import leases
from paceline_backend.tasks.parts import InParts
from paceline_backend.tasks.periodic import PeriodicTask
from paceline_backend.tasks.poll import watch
from paceline_backend.tasks.retention import delete_expired

_CALM = timedelta(seconds=2)

# The names are stored, and are labels at /metrics.
TASKS = (
    PeriodicTask("expire leases", 3, leases.expire_leases, after_outage=leases.extend_leases),
    PeriodicTask("watch repositories", 0.5, InParts(watch)),
    PeriodicTask("report to forges", 1, InParts(send_reports)),
    PeriodicTask("detect changes", 1, partial(detect, calm=_CALM, retries=Retries())),
    PeriodicTask("investigate changes", 2, InParts(investigate)),
    PeriodicTask("announce alerts", 3, notify),
    PeriodicTask("send notices", 3, InParts(send_notices)),
    PeriodicTask("fail deserted jobs", 600, leases.fail_deserted_jobs, after_outage=lambda _: None),
    PeriodicTask("clear abandoned imports", 3600, clear_abandoned),
    PeriodicTask("finish removals", 300, finish_removals),
    PeriodicTask("tidy", 6 * 3600, delete_expired),
)
