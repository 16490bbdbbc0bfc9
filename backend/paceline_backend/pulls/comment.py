"""The comment on a pull request."""

from collections.abc import Sequence

from paceline_backend.pulls.status import PullView
from paceline_core.forges.protocol import COMMENT_CHARACTERS
from paceline_core.report import markdown
from paceline_core.report.markdown import escape
from paceline_core.report.summary import worst_first
from paceline_core.report.tables import main_tables
from paceline_core.results import CaseResult
from paceline_core.text import plural

_ICONS = {"success": "✅", "failure": "❌", "error": "⚠️", "pending": "⏳"}
_ERROR_CHARACTERS = 2000
_REASON_CHARACTERS = 500
_LISTED = 5


def comment_body(pull: PullView, marker: str, link: str) -> str:
    """Worst first, with as many cases as the forge has room for."""
    cases = [_shortened(case) for case in worst_first(pull.cases)]
    shown = len(cases)
    while True:
        blocks = [marker, *_heading(pull), *_tables(cases[:shown])]
        if shown < len(cases):
            blocks.append(f"{plural(len(cases) - shown, 'more case')} didn't fit here.")
        blocks += [f"> {escape(note[:500])}" for note in pull.notes[:_LISTED]]
        body = "\n\n".join([*blocks, f"[Charts and details in Paceline]({link})"])
        size = len(body.encode())  # Never fewer than its characters, however those are counted.
        if size <= COMMENT_CHARACTERS or shown == 0:
            return body
        shown = min(shown - 1, int(shown * 0.98 * COMMENT_CHARACTERS / size))


def _shortened(case: CaseResult) -> CaseResult:
    """One long traceback mustn't crowd out all the other cases."""
    if not case.reason or len(case.reason) <= _REASON_CHARACTERS:
        return case
    return case.model_copy(update={"reason": f"{case.reason[:_REASON_CHARACTERS]}…"})


def _heading(pull: PullView) -> list[str]:
    verdict = f"**{pull.summary}**" if pull.cases else escape(pull.summary[:1000])
    against = f" against master {pull.base[:10]}, its merge base" if pull.base else ""
    blocks = [f"{_ICONS[pull.verdict]} {verdict}", f"PR {pull.head[:10]}{against}."]
    if pull.accepted:
        blocks.append(f"Accepted by {escape(pull.accepted.by)}: {escape(pull.accepted.reason)}")
    if pull.answer:
        blocks.append(escape(pull.answer[:1000]))
    if len(pull.statuses) > 1 or (pull.cases and pull.verdict in ("pending", "error")):
        lines = (
            f"- {_ICONS[s.state]} {escape(s.pool)}: {escape(s.description[:300])}"
            for s in pull.statuses
        )
        blocks.append("\n".join(lines))
    return blocks + [
        markdown.code_block(error[:_ERROR_CHARACTERS]) for error in pull.errors[:_LISTED]
    ]


def _tables(cases: Sequence[CaseResult]) -> list[str]:
    calm = [c for c in cases if c.verdict in ("unchanged", "skipped") and not c.is_regression]
    notable = [c for c in cases if c.verdict not in ("unchanged", "skipped") or c.is_regression]
    blocks = [markdown.table(table) for table in main_tables(notable)]
    if calm:
        tables = map(markdown.table, main_tables(calm))
        what = " or ".join(sorted({case.verdict for case in calm}, reverse=True))
        blocks.append(markdown.folded(f"{len(calm):,} {what}", "\n\n".join(tables)))
    return blocks
