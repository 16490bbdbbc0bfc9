"""The shape of one sample for each of a model's inputs, and where its batch goes."""

import re
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from paceline_core.errors import PacelineError

BATCH = "N"
Sizes = list[int | str]  # A text is the name of a free dimension.


class DeclaredInput(BaseModel):
    """What the model says of an input."""

    name: str
    dtype: str
    shape: Sizes | None = None
    usual: list[int] | None = None  # Of a sample, where the model takes others too.
    rows: int | None = None  # Of the table that its values are looked up in.


class Input(BaseModel):
    """One of a model's inputs, with the shape of one sample."""

    name: str
    dtype: str
    shape: list[int]
    axis: int | None  # None if the whole batch shares one value.
    rows: int | None = None

    def batched(self, batch: int) -> list[int]:
        at = self.axis
        return self.shape if at is None else [*self.shape[:at], batch, *self.shape[at:]]


class InputLayout(BaseModel):
    """All of a model's inputs."""

    inputs: list[Input]
    batch: int | None  # If the model takes only one size.


def lay_out(
    declared: Sequence[DeclaredInput], options: Sequence[str], samples: Mapping[str, Sequence[int]]
) -> InputLayout:
    """From the model, `--shape`, and the shape of one of the user's samples."""
    if not declared:
        raise PacelineError("The model has no inputs, so there is nothing to time.")
    given = dict(_parse(text, [each.name for each in declared]) for text in options)
    # Inputs that the model declares alike, such as tokens and their mask, need one --shape.
    alike = {
        tuple(each.shape): given[each.name]
        for each in declared
        if each.shape and each.name in given
    }
    given = {
        each.name: alike[key]
        for each in declared
        if (key := tuple(each.shape or ())) in alike and all(key)
    } | given
    first, axis = declared[0], _batch_axis(declared[0], given.get(declared[0].name))
    if axis is None:
        raise PacelineError(f"The input {first.name!r} has no batch. Mark it with N in --shape.")
    size = first.shape[axis] if first.shape and axis < len(first.shape) else None
    batch = size if isinstance(size, int) else None
    inputs = [
        _input(each, given.get(each.name), samples.get(each.name), batch) for each in declared
    ]
    return InputLayout(inputs=inputs, batch=batch)


def _parse(text: str, names: Sequence[str]) -> tuple[str, Sizes]:
    name, _, sizes = text.rpartition("=")
    name = name or names[0]
    if name not in names:
        raise PacelineError(f"The model has no input {name!r}. It has {', '.join(names)}.")
    parts = re.split("[,X]", sizes.upper().replace(" ", "").strip("()[]"))
    if parts.count(BATCH) > 1 or not all(re.fullmatch(r"N|[1-9]\d{0,8}", part) for part in parts):
        raise PacelineError(f"Can't read --shape {text}. Write it like {name}=N,3,224,224.")
    return name, [part if part == BATCH else int(part) for part in parts]


def _batch_axis(declared: DeclaredInput, given: Sizes | None) -> int | None:
    if given:
        return given.index(BATCH) if BATCH in given else None
    names = [str(size).lower() for size in declared.shape or []]
    marked = (axis for axis, name in enumerate(names) if name == "n" or "batch" in name)
    return next(marked, None if declared.shape == [] else 0)


def _input(
    declared: DeclaredInput, given: Sizes | None, sample: Sequence[int] | None, batch: int | None
) -> Input:
    name, own, axis = declared.name, declared.shape, _batch_axis(declared, given)
    if own and not given and axis is not None and isinstance(own[axis], int) and own[axis] != batch:
        axis = None
    known = {
        "the model": None if own is None else _without(own, axis),
        "--shape": _without(given, axis) if given else None,
        "--inputs": None if sample is None else list[int | str](sample),
    }
    sources = {source: sizes for source, sizes in known.items() if sizes is not None}
    whole = [s for s in sources.values() if all(isinstance(size, int) for size in s)]
    shape = [int(size) for size in whole[0]] if whole else declared.usual
    if shape is None:
        example = [size if isinstance(size, int) else 128 for size in own or [1, 3, 224, 224]]
        sizes = ",".join(BATCH if at == axis else str(size) for at, size in enumerate(example))
        raise PacelineError(
            f"The model doesn't say how large its input {name!r} is. "
            f"Give --inputs, or its shape with N for the batch, like --shape {name}={sizes}."
        )
    if not all(_fits(sizes, shape) for sizes in sources.values()):
        told = " and ".join(f"{tuple(sizes)} by {source}" for source, sizes in sources.items())
        raise PacelineError(f"A sample of {name!r} has the shape {told}. Make them agree.")
    return Input(name=name, dtype=declared.dtype, shape=shape, axis=axis, rows=declared.rows)


def _without(sizes: Sizes, axis: int | None) -> Sizes:
    return [size for at, size in enumerate(sizes) if at != axis]


def _fits(sizes: Sizes, shape: list[int]) -> bool:
    pairs = zip(sizes, shape, strict=False)
    return len(sizes) == len(shape) and all(isinstance(a, str) or a == b for a, b in pairs)
