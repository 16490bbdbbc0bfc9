"""A Python file as its functions, and the code that its import runs."""

import ast
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

_Def = ast.FunctionDef | ast.AsyncFunctionDef
# These only wrap a function, and tell nobody of it.
_PLAIN_DECORATORS = {"property", "setter", "cached_property", "staticmethod", "classmethod"}


@dataclass(frozen=True)
class Edit:
    """How two versions of a file differ, apart from comments and layout."""

    functions: frozenset[str]  # Changed, added or removed.
    at_import: bool
    adds_or_removes: bool


@dataclass(frozen=True)
class Outline:
    """A function is one at the top of a module, or a method. Those within it are part of it."""

    bodies: dict[str, list[str]]  # By qualified name, which a getter and a setter share.
    lines: list[tuple[range, str]]
    rest: str

    def function_at(self, line: int) -> str | None:
        return next((name for lines, name in self.lines if line in lines), None)

    def edit(self, new: "Outline") -> Edit:
        before, after = self.bodies, new.bodies
        changed = frozenset(name for name in before | after if before.get(name) != after.get(name))
        counts_differ = any(len(before.get(n, ())) != len(after.get(n, ())) for n in changed)
        return Edit(changed, self.rest != new.rest, counts_differ)


def outline(source: bytes) -> Outline | None:
    """None if this Python can't parse it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(source)
        bodies: dict[str, list[str]] = {}
        lines = []
        for name, node in _take_functions(module, ""):
            bodies.setdefault(name, []).append(ast.dump(node))
            first = min(each.lineno for each in (node, *node.decorator_list))
            lines.append((range(first, (node.end_lineno or first) + 1), name))
        return Outline(bodies, lines, ast.dump(module))
    except (SyntaxError, ValueError, RecursionError):
        return None


def _take_functions(parent: ast.AST, prefix: str) -> Iterator[tuple[str, _Def]]:
    """Yields each, and leaves in the tree only what its definition runs."""
    if isinstance(parent, ast.Module | ast.ClassDef) and ast.get_docstring(parent) is not None:
        del parent.body[0]
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        kept: list[ast.AST] = []
        for node in getattr(parent, field, ()):
            if isinstance(node, _Def):
                yield prefix + node.name, node
                kept += _at_definition(node, _is_conditional(parent))
            else:
                inner = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
                yield from _take_functions(node, inner)
                kept.append(node)
        if hasattr(parent, field):
            setattr(parent, field, kept)


def _at_definition(node: _Def, conditional: bool) -> list[ast.AST]:
    name, signature = ast.Name(node.name), [node.args, *filter(None, [node.returns])]
    decorators = {ast.unparse(each).rpartition(".")[2] for each in node.decorator_list}
    if decorators - _PLAIN_DECORATORS:
        return [name, *node.decorator_list, *signature]
    calls = [each for part in signature for each in ast.walk(part) if isinstance(each, ast.Call)]
    # A special method changes how a class behaves just by being there.
    return [name, *calls] if calls or conditional or node.name.endswith("__") else []


def _is_conditional(parent: ast.AST) -> bool:
    return not isinstance(parent, ast.Module | ast.ClassDef)
