import json
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from paceline_core.errors import PacelineError
from paceline_core.text import decode, plural

_LARGEST = 1e150  # So that any ratio of two values is finite.


def detect(
    file: Annotated[
        Path, Argument(help='JSON Lines of {"id", "values"}, or - for standard input.')
    ],
) -> None:
    """Find steps and drift in series, as the server does. Prints JSON Lines."""
    text = decode(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes(), str(file))
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise PacelineError(f"{file} is empty. Put one series on each line.")
    # All of it is checked first, so that a bad line leaves no half-written output.
    for series in [_read(line, f"{file}, line {number}") for number, line in lines]:
        print(json.dumps(_examine(series["id"], series["values"])))


def _examine(name: object, values: list[float | None]) -> dict[str, object]:
    from paceline_core.statistics.steps import find_steps

    # What can't go on a log scale is a gap. Indices still count it.
    usable = {i: v for i, v in enumerate(values) if v is not None and 1 / _LARGEST < v < _LARGEST}
    if passed := len(values) - len(usable):
        what = plural(passed, "value")
        print(f"{name!r}: passed over {what}: missing, not positive or not finite", file=sys.stderr)
    steps, indices = find_steps(list(usable.values())), list(usable)
    return {
        "id": name,
        "changes": [indices[step.index] for step in steps if step.kind == "step"],
        "drifts": [
            {"start": indices[step.index], "end": indices[step.end], "change": step.change}
            for step in steps
            if step.end is not None
        ],
    }


def _read(line: str, place: str) -> dict[str, Any]:
    try:
        series = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise PacelineError(
            f"{place}: not valid JSON ({error}). Put one series on each line."
        ) from error
    fields = series.items() if isinstance(series, dict) else ()
    series = {key.strip().lower(): value for key, value in fields}
    if "id" not in series or not isinstance(series.get("values"), list):
        raise PacelineError(
            f'{place}: expected an object like {{"id": "lstm", "values": [812.4, 809.1]}}.'
        )
    for index, value in enumerate(series["values"]):
        if value is not None and type(value) not in (int, float):
            raise PacelineError(
                f"{place}: values[{index}] is {value!r}. Write a number, or null for a gap."
            )
    return series
