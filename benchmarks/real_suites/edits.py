"""Small changes to another project's source."""

import ast
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from projects import _git


class Edit(NamedTuple):
    """Replaces the first `old` after the start of a function's definition, or of the file."""

    file: str
    function: str
    old: str
    new: str

    def applied(self, text: str) -> str:
        line = _definition(text, self.function).lineno if self.function else 1
        start = text.index(self.old, _offset(text, line))
        return text[:start] + self.new + text[start + len(self.old) :]


class Insert(NamedTuple):
    """Puts a statement before the last one of a function."""

    file: str
    function: str
    statement: str

    def applied(self, text: str) -> str:
        last = _definition(text, self.function).body[-1]
        start = _offset(text, last.lineno)
        return f"{text[:start]}{' ' * last.col_offset}{self.statement}\n{text[start:]}"


def commit_on_branch(root: Path, branch: str, edits: Iterable[Edit | Insert]) -> None:
    _git(root, "switch", "--quiet", f"--force-create={branch}", "main")
    for edit in edits:
        file = root / edit.file
        file.write_text(edit.applied(file.read_text() if file.exists() else ""))
    _git(root, "add", "--all")
    _git(root, "commit", "--quiet", f"--message={branch}")
    _git(root, "switch", "--quiet", "main")


def _definition(text: str, path: str) -> ast.AST:
    """The last of that name, as earlier ones are overloads."""
    node = ast.parse(text)
    for name in path.split("."):
        *_, node = (each for each in node.body if getattr(each, "name", None) == name)
    return node


def _offset(text: str, line: int) -> int:
    return sum(len(each) + 1 for each in text.split("\n")[: line - 1])
