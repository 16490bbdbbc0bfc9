"""What a search is asked for, checked before any work starts."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FilePath, ValidationError

from paceline_core.errors import PacelineError, did_you_mean
from paceline_core.model.fields import Bytes, Milliseconds, Seconds
from paceline_worker.builds.pythons import existing_python
from paceline_worker.search.backends import environments

Goal = Literal["throughput", "latency"]
Count = Annotated[int, Field(ge=1, le=65536)]

_KINDS = "a Gluon zoo name such as resnet18_v1, a NAME-symbol.json file or an ONNX file"


class Request(BaseModel):
    """The options of `paceline search`, each in the field of its name."""

    model_config = ConfigDict(frozen=True)

    model: str
    params: FilePath | None = None
    shape: list[str] = []
    inputs: FilePath | None = None
    labels: FilePath | None = None
    goal: Goal = "throughput"
    min_fidelity: float = Field(0.95, ge=0, le=1)
    max_latency: Milliseconds | None = None
    max_memory: Bytes | None = None
    batch: list[Count] = []
    threads: list[Count] = []
    precision: Literal["fp32", "int8"] | None = None
    environment: list[str] = []
    python: list[str] = []
    budget: Seconds = 600
    exhaustive: bool = False

    def pythons(self) -> dict[str, Path]:
        pairs = [text.partition("=") for text in self.python]
        if not all(path for _, _, path in pairs):
            raise PacelineError("Write --python like mxnet=/path/to/python.")
        return {_environment(name): existing_python(Path(path)) for name, _, path in pairs}

    def source(self) -> dict[str, Any]:
        """The input model's kind and files, for an environment to read."""
        path, params = Path(self.model).expanduser().absolute(), self.params
        if path.is_file() and path.suffix.lower() == ".json":
            kind, params = "symbol", params or _parameters_beside(path)
        elif path.is_file() and path.suffix.lower() != ".params":
            kind = "onnx"
            if params:
                raise PacelineError("An ONNX file holds its own weights. Leave --params out.")
        elif re.fullmatch(r"[\w-]+(\.\d+)?", self.model):
            kind = "zoo"
        else:
            fault = "isn't a model" if path.exists() else "doesn't exist"
            raise PacelineError(f"{self.model} {fault}. Give {_KINDS}.")
        name = self.model.lower() if kind == "zoo" else str(path)
        return {"kind": kind, "name": name, "params": params and str(params.absolute())}

    def files(self) -> list[Path]:
        """The input model's, with those named after it, where ONNX keeps large weights."""
        if (source := self.source())["kind"] == "zoo":
            return [Path(source["params"])] if source["params"] else []
        model = Path(source["name"])
        beside = [file for file in model.parent.iterdir() if file.name.startswith(model.stem)]
        return [*filter(Path.is_file, beside), *map(Path, filter(None, [source["params"]]))]


def make_request(**options: object) -> Request:
    try:
        request = Request.model_validate({k: v for k, v in options.items() if v is not None})
    except ValidationError as error:
        first = error.errors()[0]
        option = str(first["loc"][0]).replace("_", "-")
        fault = first["msg"].removeprefix("Value error, ")
        raise PacelineError(f"--{option} {first['input']}: {fault}.") from error
    if request.labels and not request.inputs:
        raise PacelineError("--labels needs the --inputs that they belong to.")
    for name in request.environment:
        _environment(name)
    request.pythons()
    request.source()
    return request


def unknown_name(name: str, known: list[str]) -> PacelineError:
    hint = did_you_mean(name, known) or f" The names are {', '.join(known)}."
    return PacelineError(f"There is no file or zoo model {name!r}.{hint}")


def _environment(name: str) -> str:
    if name not in (known := environments()):
        raise PacelineError(f"There is no environment {name!r}. There are {', '.join(known)}.")
    return name


def _parameters_beside(symbol: Path) -> Path:
    """The latest epoch of a checkpoint."""
    prefix = symbol.stem.removesuffix("-symbol")
    pattern = re.compile(rf"{re.escape(prefix)}(-\d+)?\.params")
    found = sorted(file for file in symbol.parent.iterdir() if pattern.fullmatch(file.name))
    if not found:
        raise PacelineError(f"There is no {prefix}-0000.params beside {symbol}. Give --params.")
    return found[-1]
