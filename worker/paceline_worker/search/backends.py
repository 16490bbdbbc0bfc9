"""The backends' modules, read as text: only a measured environment can import them."""

import ast
from dataclasses import dataclass
from pathlib import Path

from paceline_core.model.cases import Device

_FOLDER = Path(__file__).parents[1] / "suites" / "search" / "backends"


@dataclass(frozen=True)
class Environment:
    """A set of packages that one backend runs in, on one kind of device."""

    name: str
    backend: str
    reads: str
    device: Device
    requirements: list[str]


def environments() -> dict[str, Environment]:
    found = {}
    for file in sorted(_FOLDER.glob("[!_]*.py")):
        constants = {
            ast.unparse(node.targets[0]): node.value
            for node in ast.parse(file.read_text()).body
            if isinstance(node, ast.Assign)
        }
        reads = ast.literal_eval(constants["READS"])
        for name, (device, requirements) in ast.literal_eval(constants["ENVIRONMENTS"]).items():
            found[name] = Environment(name, file.stem, reads, device, requirements)
    return found


def load_source(backend: str) -> str:
    """The very function that was timed, without annotations that name the module's types."""
    text = (_FOLDER / f"{backend}.py").read_text()
    (load,) = (
        n for n in ast.parse(text).body if isinstance(n, ast.FunctionDef) and n.name == "load"
    )
    body = text.splitlines()[load.body[0].lineno - 1 : load.end_lineno]
    return "\n".join(
        ["def load(folder, settings):", *(line.split("  # type:")[0] for line in body)]
    )
