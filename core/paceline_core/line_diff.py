"""Which lines of two versions of a Python file correspond, and which an edit can have affected."""

import ast
import difflib
import warnings
from collections.abc import Iterator
from functools import cached_property

from paceline_core.outline import outline
from paceline_core.results import SideName

_Def = ast.FunctionDef | ast.AsyncFunctionDef


class LineDiff:
    """Lines are counted from 1."""

    def __init__(self, base: bytes, head: bytes) -> None:
        self._sources: dict[SideName, bytes] = {"base": base, "head": head}
        self._edited: dict[SideName, set[int]] = {"base": set(), "head": set()}
        self._kept: dict[int, int] = {}  # From base's number to head's.
        self._replaced: dict[int, int] = {}
        matcher = difflib.SequenceMatcher(None, base.splitlines(), head.splitlines())
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            old, new = range(old_start + 1, old_end + 1), range(new_start + 1, new_end + 1)
            if tag == "equal":
                self._kept |= zip(old, new, strict=True)
                continue
            self._edited["base"].update(old)
            self._edited["head"].update(new)
            last = max(new_start + 1, new_end)
            self._replaced |= {line: min(new_start + 1 + i, last) for i, line in enumerate(old)}

    def on_head(self, side: SideName, line: int) -> int:
        """A line's number in head's version, or that of the line which took its place."""
        return line if side == "head" else self._kept.get(line) or self._replaced.get(line, line)

    def is_affected(self, side: SideName, line: int) -> bool:
        """Whether it was edited, or an edit in its function decides if it runs or on what."""
        return line in self._affected[side]

    @cached_property
    def added_or_removed(self) -> set[str]:
        """The functions that only one version has."""
        base, head = map(outline, self._sources.values())
        return base.bodies.keys() ^ head.bodies.keys() if base and head else set()

    @cached_property
    def _affected(self) -> dict[SideName, set[int]]:
        base, head = (set(_reach(self._sources[s], self._edited[s])) for s in ("base", "head"))
        shared = {old: new for old, new in self._kept.items() if old in base or new in head}
        return {"base": base | shared.keys(), "head": head | set(shared.values())}


def _reach(source: bytes, edited: set[int]) -> Iterator[int]:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return
    lines = enumerate(source.splitlines(), 1)
    code = edited - {number for number, text in lines if text.strip()[:1] in (b"", b"#")}
    for function in ast.walk(module):
        if isinstance(function, _Def) and not code.isdisjoint(_lines(function)):
            yield from _reach_within(function, code)


def _reach_within(function: _Def, edited: set[int]) -> Iterator[int]:
    statements = [node for node in ast.walk(function) if isinstance(node, ast.stmt)]
    assigned: set[str] = set()
    for statement in sorted(statements, key=lambda node: node.lineno):
        header, parts = _header(statement), list(ast.walk(statement))
        names = [node for node in parts if isinstance(node, ast.Name)]
        is_edited = not edited.isdisjoint(header)
        if is_edited or any(name.id in assigned and name.lineno in header for name in names):
            yield from _lines(statement)
            assigned |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        if is_edited and any(isinstance(n, ast.Return | ast.Break | ast.Continue) for n in parts):
            yield from range(statement.lineno, _lines(function).stop)


def _lines(statement: ast.stmt) -> range:
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first, (statement.end_lineno or first) + 1)


def _header(statement: ast.stmt) -> range:
    """Its lines without those of its body."""
    lines, body = _lines(statement), getattr(statement, "body", None)
    return range(lines.start, max(_lines(body[0]).start, statement.lineno + 1)) if body else lines
