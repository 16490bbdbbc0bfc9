"""Notes on what measured code wasn't given, since a case that lacks it may only skip."""

from collections.abc import Sequence

from paceline_core.model.cases import Case
from paceline_core.results import CaseResult
from paceline_core.text import plural
from paceline_worker.builds.environments import Build
from paceline_worker.host.sandbox import ITS_LIMIT
from paceline_worker.variables import explain_withheld


def withheld_notes(build: Build, cases: Sequence[Case], results: Sequence[CaseResult]) -> list[str]:
    own = {case.key for case in cases if not case.builtin}
    reasons = {
        result.key: result.reason
        for result in results
        if result.key in own and result.verdict in ("failed", "skipped")
        if result.reason and ITS_LIMIT not in result.reason
    }
    notes = explain_withheld(" ".join(reasons.values())) if reasons else []
    if reasons and build.sandbox:
        notes.append(
            f"{plural(len(reasons), 'case')} failed or skipped in the sandbox, which has no "
            "network and hides the host's folders. If that is why, fetch what is needed with a "
            "`build` command, or name its folder in the worker's PACELINE_SANDBOX_FOLDERS."
        )
    return notes
