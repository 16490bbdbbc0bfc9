"""The cases of the built-in suites. The code that they run is in `paceline_worker.suites`."""

from collections.abc import Collection, Iterator
from typing import Annotated, NamedTuple, cast

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from paceline_core.errors import PacelineError, did_you_mean
from paceline_core.model.cases import Case, Device, Params, Size, combinations, spell
from paceline_core.model.fields import Listed

SUITES = ("rnn", "cnn", "quantized", "operators")

Grid = dict[str, list[JsonValue]]

MODES: list[JsonValue] = ["inference", "training"]
STORAGES: list[JsonValue] = ["dense", "csr", "row_sparse"]
CALIBRATIONS: list[JsonValue] = ["none", "naive", "entropy"]
PRECISIONS: dict[str, list[JsonValue]] = {"cnn": ["fp32", "fp16"], "quantized": ["fp32", "int8"]}
# Any other parameter is a count.
CHOICES: Grid = {
    "mode": MODES,
    "bidirectional": [False, True],
    "calibration": CALIBRATIONS,
    "operator": ["dense", "convolution"],
    "storage": STORAGES,
}


class Footprint(NamedTuple):
    """What a network adds to a process at its peak, in MiB."""

    weights: int
    inference: int  # For each sample of the batch.
    training: int  # Likewise.


NETWORKS = {
    "alexnet": Footprint(233, 3, 6),
    "vgg16": Footprint(528, 30, 115),
    "vgg19": Footprint(548, 30, 120),
    "inception-bn": Footprint(43, 10, 54),
    "inception-v3": Footprint(91, 16, 113),
    "resnet18": Footprint(45, 7, 29),
    "resnet50": Footprint(98, 13, 97),
    "resnet152": Footprint(230, 13, 187),
    "mobilenet": Footprint(16, 9, 50),
}
GATES = {"lstm": 4, "gru": 3, "tanh": 1, "relu": 1}
# An operator's batch at the quick size, for a step of a few milliseconds.
OPERATORS = {
    "depthwise": 4,
    "convolution": 2,
    "deconvolution": 2,
    "dense": 64,
    "layernorm": 16,
    "softmax": 16,
    "sparse-dot": 64,
    "sparse": 64,
}
MODELS = {
    "rnn": list(GATES),
    "cnn": list(NETWORKS),
    "quantized": ["resnet18", "resnet50", "mobilenet", "inception-v3"],
    "operators": list(OPERATORS),
}
# Where a size runs fewer than all of a suite's models.
SELECTIONS = {
    ("cnn", "quick"): ["resnet18", "mobilenet"],
    ("cnn", "full"): [name for name in NETWORKS if name != "resnet18"],
    ("quantized", "quick"): ["resnet18"],
    ("operators", "quick"): ["depthwise", "convolution", "layernorm", "sparse"],
}

MIB = 2**20
PROCESS_MIB = 250  # Python with MXNet loaded.


class OwnModel(BaseModel):
    """A user's network to quantise. Paths are absolute, or relative to the checkout."""

    model_config = ConfigDict(extra="forbid")

    name: str = Field(pattern=r"^\w[\w.-]*$", max_length=100)
    symbol: str
    parameters: str
    calibration: str  # Inputs, as .npy or .npz.
    input: str = "data"


class SuiteOptions(BaseModel):
    """The table `[suite.NAME]` of the project file."""

    model_config = ConfigDict(extra="forbid")

    only: list[str] = []
    params: dict[str, Annotated[list[JsonValue], Listed]] = {}
    models: list[OwnModel] = []


def suite_cases(suite: str, size: Size, device: Device, options: SuiteOptions) -> list[Case]:
    _require_known(suite, SUITES, "There is no suite")
    _check(suite, options)
    own = {model.name: model for model in options.models}
    models = options.only or [*SELECTIONS.get((suite, size), MODELS[suite]), *own]
    cases = [
        _case(suite, model, params, device, own.get(model))
        for model in models
        for grid in _grids(suite, model, size, device)
        for params in _expand(grid, options.params)
    ]
    return list({case.key: case for case in cases}.values())


def _grids(suite: str, model: str, size: Size, device: Device) -> list[Grid]:
    full = size == "full"
    modes = MODES if full else MODES[:1]
    if suite == "rnn":
        return [
            {
                "mode": modes,
                "layers": [1, 5] if full else [1],
                "bidirectional": [False, True] if full else [False],
                "batch": [20 if full else 16],
                "sequence": [300 if full else 50],
                "hidden": [800 if full else 256],
            }
        ]
    if suite == "cnn":
        grid: Grid = {
            "mode": modes,
            "batch": [2**power for power in range(9)] if full else [1],
            "precision": PRECISIONS[suite] if device == "gpu" else ["fp32"],
        }
        training: Grid = {**grid, "mode": ["training"], "batch": [2]}
        return [grid, training] if model == "resnet18" and not full else [grid]
    if suite == "quantized":
        return [
            {
                "precision": PRECISIONS[suite],
                "calibration": CALIBRATIONS if full else ["naive"],
                "batch": [1, 32] if full else [1],
            }
        ]
    small = OPERATORS[model]
    batches: list[JsonValue] = [small, 16 * small] if full else [small]
    if model == "sparse-dot":
        return [{"storage": ["dense", "csr"], "batch": batches}]
    if model != "sparse":
        return [{"mode": modes, "batch": batches}]
    grids: list[Grid] = [
        {"operator": ["dense"], "storage": STORAGES, "batch": batches},
        {"operator": ["convolution"], "storage": ["dense", "row_sparse"], "batch": [1, 16]},
    ]
    return grids if full else grids[:1]


def _expand(grid: Grid, overrides: Grid) -> Iterator[Params]:
    for params in combinations({key: overrides.get(key, values) for key, values in grid.items()}):
        if params.get("precision") != "int8":
            params.pop("calibration", None)
        yield params


def _case(suite: str, model: str, params: Params, device: Device, own: OwnModel | None) -> Case:
    arguments: Params = {"model": model}
    function = {"rnn": "recurrent", "operators": "single"}.get(suite, "classifier")
    if own:
        arguments["files"] = own.model_dump(exclude={"name"})
    elif "storage" in params:
        function = "sparse_input"
        arguments = {} if "operator" in params else {"operator": model}
    return Case(
        name=f"{suite}/{model}",
        params=params,
        run=f"{suite}:{function}",
        builtin=True,
        arguments=arguments,
        samples=cast(int, params["batch"]),
        memory=_memory(suite, model, params) if device == "cpu" and not own else None,
        tolerance=_tolerance(suite, model, params),
    )


def _memory(suite: str, model: str, params: Params) -> int:
    """Fitted to the peak resident size under MXNet 1.9.1."""
    counts = {key: value for key, value in params.items() if isinstance(value, int)}
    training = params.get("mode") == "training"
    if suite == "operators":
        weights, sample = 0, (70 if training else 30) * MIB // OPERATORS[model]
    elif suite == "rnn":
        gates, both = GATES[model], counts["bidirectional"]
        row = 4 * counts["layers"] * (1 + both) * counts["hidden"]  # Bytes, in fp32.
        weights = row * gates * counts["hidden"] * (2 + both)
        rows = 4 * gates + 7 + 10 * both if training else gates + 5 * both
        sample = row * rows * counts["sequence"]
    else:
        footprint = NETWORKS[model]
        weights = footprint.weights * MIB
        sample = (footprint.training if training else footprint.inference) * MIB
    # Gradients, momentum, oneDNN's layouts and each stage of a conversion copy the weights.
    copies = 10 if suite == "quantized" else 4 if training else 3
    return PROCESS_MIB * MIB + weights * copies + sample * counts["batch"]


def _tolerance(suite: str, model: str, params: Params) -> float | None:
    if params.get("precision") in ("int8", "fp16"):
        return 0.1
    # Rounding tips a few ReLUs over, and each one switches a whole path of the gradient.
    if params.get("mode") == "training" and (suite == "cnn" or model == "relu"):
        return 0.03
    return None


def _check(suite: str, options: SuiteOptions) -> None:
    table = f"suite.{suite}"
    if options.models and suite != "quantized":
        raise PacelineError(f"{table}.models: only the quantized suite takes your own models.")
    models = list(MODELS[suite])
    for own in options.models:
        if own.name in models:
            raise PacelineError(f"{table}.models: the name {own.name!r} is taken. Choose another.")
        models.append(own.name)
    for name in options.only:
        _require_known(name, models, f"{table}.only: there is no")
    keys = {key for model in models for grid in _grids(suite, model, "full", "cpu") for key in grid}
    for key, values in options.params.items():
        _require_known(key, sorted(keys), f"{table}.params: there is no parameter")
        choices = PRECISIONS[suite] if key == "precision" else CHOICES.get(key)
        _check_values(f"{table}.params.{key}", values, choices)


def _check_values(key: str, values: list[JsonValue], choices: list[JsonValue] | None) -> None:
    if not values:
        raise PacelineError(f"{key}: give at least one value.")
    for value in values:
        # Types count, or true would pass for 1 and 1 for true.
        if choices is None:
            if type(value) is not int or value < 1:
                raise PacelineError(f"{key}: {value!r} is not a whole number of 1 or more.")
        else:
            _require_known(spell(value), [spell(choice) for choice in choices], f"{key}: can't be")
            if value not in choices:
                raise PacelineError(f"{key}: write {value} without quotes.")


def _require_known(word: str, known: Collection[str], complaint: str) -> None:
    if word not in known:
        raise PacelineError(
            f"{complaint} {word!r}.{did_you_mean(word, known)} Choose from {', '.join(known)}."
        )
