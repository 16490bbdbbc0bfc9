"""Decides which of a series' changes for the worse have been fixed."""

import itertools
import operator
from collections.abc import Sequence

from paceline_backend.alerts.reconcile import SPEED_KINDS
from paceline_backend.alerts.window import Window
from paceline_backend.db.models.alerts import UNDECIDED, Change
from paceline_core.metrics.fidelity import fidelity_dropped
from paceline_core.results import Fidelity
from paceline_core.statistics.changes import has_recovered

_POINTS_ON_TRUST = 3


def mark_fixed(changes: Sequence[Change], window: Window) -> None:
    """It takes a later change to fix one, since a few lucky points are no recovery.

    `changes` are all of the series'. One is open again when what fixed it is withdrawn.
    """
    standing = [c for c in changes if not c.is_withdrawn and not c.is_only_a_seam]
    standing.sort(key=_position)
    for change in standing:
        if change.worse and change.state in ("open", "fixed") and not _is_on_trust(change, window):
            fixed = _has_recovered(change, standing, window)
            if fixed != (change.state == "fixed"):
                change.state = "fixed" if fixed else "open"
                change.decided_ratio, change.grouped = None, False
            change.decided_after = None


def _is_on_trust(change: Change, window: Window) -> bool:
    """A person's word that it is fixed holds until new points can bear it out."""
    if change.state != "fixed" or (after := change.decided_after) is None:
        return False
    return sum(position > after for position in window.positions) < _POINTS_ON_TRUST


def _has_recovered(change: Change, standing: Sequence[Change], window: Window) -> bool:
    if change.kind == "fidelity":
        return _has_its_fidelity_back(change, window)
    if change.confirmation in UNDECIDED:
        return False
    kinds = SPEED_KINDS if change.kind in SPEED_KINDS else (change.kind,)
    alike = [each for each in standing if each.kind in kinds and each.metric == change.metric]
    later = [each for each in alike if _position(each) > _position(change)]
    meanings = {(c.details.get("sustained"), c.details.get("meaning_changed")) for c in alike}
    if change.kind != "metric" and len(meanings) == 1 and len(window.tracks()) <= 1:
        levels = [each.after for each in later]
    else:  # Their levels are in other terms than its own.
        ratios = itertools.accumulate((each.ratio for each in later), operator.mul)
        levels = [change.after * ratio for ratio in ratios]
    # One that is being compared again keeps what it had fixed, but fixes nothing new.
    return any(
        has_recovered(change.before, change.after, level)
        for each, level in zip(later, levels, strict=True)
        if not each.worse and (each.confirmation not in UNDECIDED or change.state == "fixed")
    )


def _has_its_fidelity_back(change: Change, window: Window) -> bool:
    before = Fidelity(**change.details["fidelity_before"])
    later = [each.details for each in window.samples if each.position > _position(change)]
    known = [Fidelity(**details["fidelity"]) for details in later if "fidelity" in details]
    unseen = _position(change) < window.start or not window.at_tip
    back = any(not fidelity_dropped(before, each) for each in known)
    return back or (unseen and change.state == "fixed")


def _position(change: Change) -> int:
    return change.commit.position or 0
