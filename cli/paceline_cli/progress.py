"""Progress on standard error: a live line on a terminal, plain lines anywhere else."""

import contextlib
import sys
from collections.abc import Iterator

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)

from paceline_core.report.tables import result_line
from paceline_core.results import CaseResult
from paceline_core.text import printable
from paceline_worker.watcher import Watcher


class _Lines(Watcher):
    """Prints progress as plain lines."""

    def __init__(self, verbose: bool) -> None:
        self._verbose = verbose

    def activity(self, text: str) -> None:
        self._say(text)

    def log(self, text: str) -> None:
        if self._verbose:
            self._say(text.removesuffix("\n"))

    def result(self, result: CaseResult) -> None:
        self._say(result_line(result))

    def _say(self, text: str) -> None:
        print(printable(text), file=sys.stderr, flush=True)


class _Live(_Lines):
    """Shows progress as a bar."""

    def __init__(self, verbose: bool, progress: Progress) -> None:
        super().__init__(verbose)
        self._progress = progress
        self._task = progress.add_task("Starting", total=None)

    def expect(self, results: int) -> None:
        self._progress.update(self._task, total=results, completed=0)

    def activity(self, text: str) -> None:
        self._progress.update(self._task, description=printable(text))

    def result(self, result: CaseResult) -> None:
        super().result(result)
        self.advance()

    def advance(self) -> None:
        self._progress.advance(self._task)


@contextlib.contextmanager
def showing_progress(verbose: bool = False) -> Iterator[Watcher]:
    if not sys.stderr.isatty():
        yield _Lines(verbose)
        return
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    # Drawing takes CPU time from the machine being measured, so it is done sparingly.
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, refresh_per_second=2) as progress:
        yield _Live(verbose, progress)
