"""Logs of MXNet's `benchmark_score.py`."""

import re

from paceline_core.importers.cells import NumberReader
from paceline_core.importers.findings import Findings
from paceline_core.importers.source import Source
from paceline_core.model.cases import Params
from paceline_core.model.units import THROUGHPUT

TITLE = "benchmark_score log"

_SCORE = re.compile(
    r"batch size\s+(\d{1,9}),\s*(?:dtype\s+(\w+),\s*)?(?:images?|imgs?)/sec:\s*(\S+)", re.IGNORECASE
)
_CONTEXT = re.compile(r"\b(network|device):\s*(\S+)", re.IGNORECASE)


def fits(source: Source) -> bool:
    return bool(_SCORE.search(source.head))


def read(source: Source, found: Findings) -> None:
    options = source.options
    numbers = NumberReader(
        lambda: (score[2] for line in source.lines() for score in _SCORE.findall(line)),
        options.decimal,
    )
    context = {"network": options.name or "", "device": ""}
    for number, line in enumerate(source.lines(), 1):
        context |= {key.lower(): value for key, value in _CONTEXT.findall(line)}
        for batch, dtype, speed in _SCORE.findall(line):
            if not context["network"]:
                raise source.refusal("no `network:` line comes before it. Give --name.", number)
            named = {"device": context["device"].lower(), "dtype": dtype.lower()}
            params: Params = {"batch": int(batch)}
            params |= {key: value for key, value in named.items() if value}
            with source.at(number):
                series = found.series(context["network"], params, THROUGHPUT, options.machine)
                found.add(series, numbers.read(speed)[0], options.commit)
