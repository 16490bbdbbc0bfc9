"""Which cases can run the changed code, and which changed functions no case runs."""

import functools
import re
from collections.abc import Iterable, Mapping, Sequence

from paceline_core.model.cases import Case
from paceline_core.results import SideName
from paceline_core.text import plural
from paceline_worker.builds import products
from paceline_worker.builds.environments import Build
from paceline_worker.builds.not_built import is_document, named
from paceline_worker.engine.changes import Changes, Function
from paceline_worker.engine.records import Record, Records

_TEST_OR_DOC = re.compile(r"test_[^/]*\.py|((.*/)?tests?|docs?|examples)/.*\.py")
_NAMED = 10


class EveryCaseError(Exception):
    """A change may reach any case. The message says which."""


def unaffected(
    cases: Sequence[Case],
    changes: Changes,
    builds: Mapping[SideName, Build],
    records: Mapping[SideName, Records],
) -> set[str]:
    """Their keys. Until a case runs changed code it does the same on both sides, so base tells."""
    _refuse_other_than_python(changes, builds)
    if not changes.paths:
        return {case.key for case in cases}
    recorded = list(records["base"].of(cases))
    seen = [(case, record) for case, record in recorded if not record.unseen]
    if recorded and not seen:
        why = "; ".join(sorted({str(record.unseen) for _, record in recorded}))
        raise EveryCaseError(f"none could be recorded ({why})")
    loaded = {path for _, record in seen for path in record.lines}
    code = {path for path in changes.edits if path in loaded or not _TEST_OR_DOC.fullmatch(path)}
    if early := sorted(path for path in code if changes.edits[path].at_import):
        raise EveryCaseError(f"code that runs on import changed in {named(early)}")
    idle = {path for path in code - loaded if changes.edits[path].functions}
    if used := products.may_have_used(builds["head"], idle):
        raise EveryCaseError(f"the build may have run or compiled {named(sorted(used))}")
    on_head = functools.cache(functools.partial(products.made_digest, builds["head"]))
    left = {
        case.key: (case, record)
        for case, record in seen
        if not _touches(changes, "base", record)
        if all(on_head(name) == digest for name, digest in record.made.items())
    }
    # But a new method may override another, and a new file be found by an import or a search.
    if any(changes.edits[path].adds_or_removes for path in code) or changes.on_one_side:
        for case, record in records["head"].of([case for case, _ in left.values()]):
            if _touches(changes, "head", record) or _goes_elsewhere(
                changes, left[case.key][1], record
            ):
                del left[case.key]
    return set(left)


class NotRun:
    """The changed functions that no case has been seen to run on head."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._unseen = changes, dict[str, str]()
        self._left = {each for each in changes.on_head if not _TEST_OR_DOC.fullmatch(each.path)}

    def look_at(self, records: Iterable[tuple[Case, Record]]) -> None:
        """Takes no more of them than it needs."""
        for case, record in records if self._left else ():
            self._left -= _functions_run(self._changes, "head", record)
            self._unseen |= {case.key: record.unseen} if record.unseen else {}
            if not self._left:
                return

    def notes(self) -> list[str]:
        if not self._left:
            return []
        count = plural(len(self._left), "changed function")
        names = named(sorted(map(str, self._left)), _NAMED)
        if not self._unseen:
            return [f"No case runs {count}, so no verdict speaks for {names}."]
        why = "; ".join(sorted(set(self._unseen.values())))
        unseen = f"What {plural(len(self._unseen), 'case')} ran isn't known ({why})."
        return [f"No case was seen to run {count}: {names}. {unseen}"]


def _refuse_other_than_python(changes: Changes, builds: Mapping[SideName, Build]) -> None:
    if own := sorted(changes.paths & builds["head"].shared.keys()):
        raise EveryCaseError(f"the benchmarks changed ({named(own)})")
    if others := sorted(p for p in changes.paths - changes.edits.keys() if not is_document(p)):
        raise EveryCaseError(f"there is no telling which cases use {named(others)}")
    if difference := products.difference(builds["base"], builds["head"], changes.paths):
        raise EveryCaseError(difference)


def _touches(changes: Changes, side: SideName, record: Record) -> bool:
    """Whether it ran changed code, read a changed file, or may have."""
    files = changes.paths & record.lines.keys()
    # Base has been checked for what an import runs, but head may import more.
    whole = any(record.lines[p] is None or changes.is_new_at_import(p) for p in files)
    ran = _functions_run(changes, side, record)
    return bool(record.unseen or whole or ran or changes.paths & record.read)


def _functions_run(changes: Changes, side: SideName, record: Record) -> set[Function]:
    return {
        function
        for path in changes.edits.keys() & record.lines.keys()
        for function in changes.functions_in(side, path, record.lines[path])
    }


def _goes_elsewhere(changes: Changes, base: Record, head: Record) -> bool:
    """Code may look for a function by its name, and take another way if it is there."""

    def ran(side: SideName, record: Record) -> dict[str, object]:
        return {
            path: changes.names_in(side, path, lines or ()) if path in changes.edits else lines
            for path, lines in record.lines.items()
        }

    return ran("base", base) != ran("head", head)
