"""The comment on a pull request."""

from collections.abc import Sequence
from dataclasses import replace

from paceline_backend.pulls.status import PullView
from paceline_core.forges.protocol import COMMENT_CHARACTERS
from paceline_core.report import markdown
from paceline_core.report.gaps import gap_of
from paceline_core.report.markdown import escape
from paceline_core.report.summary import worst_first
from paceline_core.report.table import Table
from paceline_core.report.tables import latency_table, main_tables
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
        blocks = [marker, *_heading(pull), *_tables(pull, cases[:shown])]
        if shown < len(cases):
            blocks.append(f"{plural(len(cases) - shown, 'more case')} didn't fit here.")
        blocks += [f"> {escape(note[:500])}" for note in pull.notes[:_LISTED]]
        body = "\n\n".join([*blocks, f"[Charts and details in Paceline]({link})"])
        size = len(body.encode())  # Never fewer than its characters, however those are counted.
        if size <= COMMENT_CHARACTERS or shown == 0:
            return body
        shown = min(shown - 1, int(shown * 0.98 * COMMENT_CHARACTERS / size))


def pull_markdown(pull: PullView) -> str:
    """The whole report, to paste elsewhere."""
    tables = [_table(pull, table) for table in main_tables(pull.cases)]
    if (latency := _named(pull, latency_table(pull.cases))).rows:
        tables.append(markdown.folded(latency.title, markdown.table(latency, titled=False)))
    notes = (f"> {escape(note)}" for note in pull.notes)
    return "\n\n".join([*_heading(pull), *tables, *notes]) + "\n"


def _shortened(case: CaseResult) -> CaseResult:
    """One long traceback mustn't crowd out all the other cases."""
    if not case.reason or len(case.reason) <= _REASON_CHARACTERS:
        return case
    return case.model_copy(update={"reason": f"{case.reason[:_REASON_CHARACTERS]}…"})


def _heading(pull: PullView) -> list[str]:
    verdict = (markdown.bold if pull.cases else escape)(pull.summary[:1000])
    target = escape(pull.target[:300])
    against = f" against {target} {pull.base[:10]}, its merge base" if pull.base else ""
    blocks = [f"{_ICONS[pull.verdict]} {verdict}", f"PR {pull.head[:10]}{against}."]
    if pull.accepted:
        blocks.append(f"Accepted by {escape(pull.accepted.by)}: {escape(pull.accepted.reason)}")
    if pull.answer:
        blocks.append(escape(pull.answer[:1000]))
    if len(pull.statuses) > 1:
        lines = (
            f"- {_ICONS[s.state]} {escape(s.pool)}: {escape(s.description[:300])}"
            for s in pull.statuses
        )
        blocks.append("\n".join(lines))
    if pull.errors and pull.verdict == "success":
        blocks.append("A later run failed, which leaves this verdict standing:")
    return blocks + [
        markdown.code_block(error[:_ERROR_CHARACTERS]) for error in pull.errors[:_LISTED]
    ]


def _named(pull: PullView, table: Table) -> Table:
    """Tables call the base master, which misleads where the target is some other branch."""
    if pull.target == pull.tracked_branch:
        return table
    columns = [column.replace("Master", "Base") for column in table.columns]
    return replace(table, columns=columns, title=table.title.replace("/ master)", "/ base)"))


def _table(pull: PullView, table: Table) -> str:
    return markdown.table(_named(pull, table))


def _is_calm(case: CaseResult) -> bool:
    quiet = case.verdict in ("unchanged", "skipped", "unaffected")
    return quiet and not case.is_regression and not gap_of(case)


def _tables(pull: PullView, cases: Sequence[CaseResult]) -> list[str]:
    calm, notable = list(filter(_is_calm, cases)), [case for case in cases if not _is_calm(case)]
    blocks = [_table(pull, table) for table in main_tables(notable)]
    if calm:
        tables = (_table(pull, table) for table in main_tables(calm))
        what = " or ".join(sorted({case.verdict for case in calm}, reverse=True))
        blocks.append(markdown.folded(f"{len(calm):,} {what}", "\n\n".join(tables)))
    return blocks
