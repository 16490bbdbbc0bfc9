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
        if b"__doc__" not in source:
            _drop_docstrings(module)
        for name, node in _take_functions(module, "", _rebound(module)):
            bodies.setdefault(name, []).append(ast.dump(node))
            first = min(each.lineno for each in (node, *node.decorator_list))
            lines.append((range(first, (node.end_lineno or first) + 1), name))
        return Outline(bodies, lines, ast.dump(module))
    except (SyntaxError, ValueError, RecursionError):
        return None


def _outside_functions(parent: ast.AST) -> Iterator[ast.AST]:
    yield parent
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, _Def):
            yield from _outside_functions(node)


def _drop_docstrings(module: ast.Module) -> None:
    for node in list(_outside_functions(module)):
        if isinstance(node, ast.Module | ast.ClassDef) and ast.get_docstring(node) is not None:
            del node.body[0]


def _rebound(module: ast.Module) -> set[str]:
    """The names that are bound other than by `def`. With `*`, any may be."""
    nodes = list(_outside_functions(module))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return names | {node.asname or node.name for node in nodes if isinstance(node, ast.alias)}


def _take_functions(parent: ast.AST, prefix: str, rebound: set[str]) -> Iterator[tuple[str, _Def]]:
    """Yields each, and leaves in the tree only what its definition runs."""
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        kept: list[ast.AST] = []
        for node in getattr(parent, field, ()):
            if isinstance(node, _Def):
                yield prefix + node.name, node
                contested = node.name in rebound or (not prefix and "*" in rebound)
                kept += _at_definition(node, contested or _is_conditional(parent))
            else:
                inner = f"{prefix}{node.name}." if isinstance(node, ast.ClassDef) else prefix
                yield from _take_functions(node, inner, rebound)
                kept.append(node)
        if hasattr(parent, field):
            setattr(parent, field, kept)


def _at_definition(node: _Def, place_matters: bool) -> list[ast.AST]:
    name, signature = ast.Name(node.name), [node.args, *filter(None, [node.returns])]
    decorators = {ast.unparse(each).rpartition(".")[2] for each in node.decorator_list}
    if decorators - _PLAIN_DECORATORS:
        return [name, *node.decorator_list, *signature]
    calls = [each for part in signature for each in ast.walk(part) if isinstance(each, ast.Call)]
    # A special method changes how a class behaves just by being there.
    return [name, *calls] if calls or place_matters or node.name.endswith("__") else []


def _is_conditional(parent: ast.AST) -> bool:
    return not isinstance(parent, ast.Module | ast.ClassDef)
