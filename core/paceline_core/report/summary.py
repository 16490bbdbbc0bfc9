"""A report in one sentence, and in one word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, TypeVar

from paceline_core import figures
from paceline_core.results import CaseResult
from paceline_core.statistics.verdicts import LOOKS
from paceline_core.text import plural

Outcome = Literal["regression", "clean", "undecided"]
Result = TypeVar("Result", bound=CaseResult)

_ORDER = ("slower", "failed", "inconclusive", "faster", "unchanged", "new", "measured", "skipped")


def outcome(results: Sequence[CaseResult]) -> Outcome:
    """Never `clean` by default: some case has to have been compared and decided."""
    if any(result.is_regression for result in results):
        return "regression"
    decided = any(result.verdict in ("faster", "unchanged") for result in results)
    return "clean" if decided else "undecided"


def worst_first(results: Iterable[Result]) -> list[Result]:
    def badness(result: CaseResult) -> tuple[bool, int, float]:
        size = abs(result.change or 0) if result.verdict in ("slower", "faster") else 0
        return not result.is_regression, _ORDER.index(result.verdict), -size

    return sorted(results, key=badness)


def sentence(results: Sequence[CaseResult]) -> str:
    if not results:
        return "No case was measured."
    counts: Counter[str] = Counter(result.verdict for result in results)
    parts = []
    for verdict in filter(counts.__contains__, _ORDER):
        part = f"{counts[verdict]:,} {verdict}"
        if verdict in ("slower", "faster"):
            sizes = [r.change or 0 for r in results if r.verdict == verdict]
            most = figures.percent(max(sizes, key=abs), 1)
            part += f" ({most})" if len(sizes) == 1 else f" (up to {most})"
        parts.append(part)
    text = f"Of {plural(len(results), 'case')}, {_joined(parts)}"
    if set(counts) == {"inconclusive"}:
        cause = why_inconclusive(min(result.rounds for result in results))
        text = f"No verdict on {plural(len(results), 'case')}: {cause}"
    if changed := sum(result.output == "changed" for result in results):
        text += f"; {plural(changed, 'output')} changed"
    if dropped := sum(result.fidelity_dropped for result in results):
        text += f"; fidelity dropped in {plural(dropped, 'case')}"
    return f"{text}."


def why_inconclusive(rounds: int) -> str:
    return "the time budget ran out" if rounds < LOOKS[-1] else "too noisy, or too small to call"


def _joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
