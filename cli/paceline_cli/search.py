import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from paceline_cli import options
from paceline_cli.options import taking
from paceline_cli.output import print_json
from paceline_cli.progress import showing_progress
from paceline_core.errors import PacelineError
from paceline_core.report import markdown
from paceline_core.report.terminal import print_tables
from paceline_core.settings import load_settings
from paceline_core.text import printable

if TYPE_CHECKING:
    from paceline_worker.search.report import Report


def search(
    model: Annotated[str, Argument(help="A Gluon zoo name, a NAME-symbol.json or an ONNX file.")],
    params: Annotated[
        Path | None, taking("FILE", "MXNet parameters. Default: those beside the symbol.")
    ] = None,
    shape: Annotated[
        list[str] | None,
        taking("NAME=SIZES", "An input's shape, like data=N,3,224,224. May be repeated."),
    ] = None,
    inputs: Annotated[
        Path | None, taking("FILE", "Your samples, as .npy or .npz. Default: synthetic.")
    ] = None,
    labels: Annotated[
        Path | None, taking("FILE", "Their class numbers, as .npy, for accuracy.")
    ] = None,
    goal: Annotated[
        Literal["throughput", "latency"], Option(help="The most throughput, or the least latency.")
    ] = "throughput",
    min_fidelity: Annotated[
        float | None, taking("X", "The floor, from 0 to 1. Default: 0.95.")
    ] = None,
    max_latency: Annotated[
        str | None, taking("TIME", "A cap on a batch's median time, like 20ms.")
    ] = None,
    max_memory: Annotated[str | None, taking("SIZE", "A cap on peak memory, like 500MB.")] = None,
    batch: Annotated[list[int] | None, taking("N", "A batch size to try. May be repeated.")] = None,
    threads: Annotated[
        list[int] | None, taking("N", "A thread count to try. May be repeated.")
    ] = None,
    precision: Annotated[
        Literal["fp32", "int8"] | None, Option(help="Try only this precision.")
    ] = None,
    environment: Annotated[
        list[str] | None, taking("NAME", "Try only this one, like openvino. May be repeated.")
    ] = None,
    python: Annotated[
        list[str] | None, taking("NAME=PYTHON", "Use this interpreter as that environment.")
    ] = None,
    budget: Annotated[
        str | None, taking("TIME", "About how long it may take. Default: 10m.")
    ] = None,
    exhaustive: Annotated[
        bool, Option("--exhaustive", help="Time every candidate fully; drop none early.")
    ] = False,
    out: Annotated[Path | None, taking("FILE.zip", "Write the winner here, ready to run.")] = None,
    html: Annotated[
        Path | None, taking("FILE", "The report's page. Default: search.html in PACELINE_HOME.")
    ] = None,
    verbose: options.Verbose = False,
    format_name: options.Format = "table",
) -> None:
    """Find the fastest backend, precision, batch size and threads for a model on this machine.

    Exits with 1 if no candidate meets the constraints.
    """
    given = dict(locals())
    from paceline_worker.search import page, run
    from paceline_worker.search.bundle import write_bundle
    from paceline_worker.search.report import make_report
    from paceline_worker.search.request import make_request

    request, settings = make_request(**given), load_settings()
    html = html or settings.folder() / "search.html"
    for file in filter(None, [out, html]):
        _check_writable(file)
    with (
        showing_progress(verbose) as watcher,
        run.search(settings, request, watcher) as found,
    ):
        report = make_report(found)
        text = page.render(report)
        html.write_text(text, encoding="utf-8")
        if out and found.final:
            write_bundle(out, found.context, found.final.winner, report, text)
    _print(report, format_name)
    written = [html, out] if out and report.best else [html]
    print(f"Wrote {printable(' and '.join(map(str, written)))}.", file=sys.stderr)
    raise typer.Exit(0 if report.best else 1)


def _check_writable(file: Path) -> None:
    """Now, and not after minutes of work."""
    folder = file.absolute().parent
    if (
        (file.exists() and not file.is_file())
        or not folder.is_dir()
        or not os.access(folder, os.W_OK)
    ):
        raise PacelineError(f"Can't write {file}. Name a file in a folder that you can write to.")


def _print(report: "Report", format_name: options.FormatName) -> None:
    from paceline_worker.search import tables

    sentence = tables.sentence(report)
    shown = [each for each in (tables.every_candidate(report), tables.side_by_side(report)) if each]
    if format_name == "json":
        print_json({"summary": sentence} | report.model_dump(mode="json"))
    elif format_name == "markdown":
        notes = (f"> {markdown.escape(note)}" for note in report.notes)
        blocks = [f"**{markdown.escape(sentence)}**", *map(markdown.table, reversed(shown)), *notes]
        print("\n\n".join(blocks))
    else:
        # The answer comes last, where a long table can't push it off the screen.
        print_tables(shown)
        print(printable("\n".join([sentence, *(f"Note: {note}" for note in report.notes)])))
