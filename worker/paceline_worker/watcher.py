"""How building and measuring report to whoever asked for them."""

from paceline_core.results import CaseResult


class StoppedError(Exception):
    """The work is no longer wanted."""


class Watcher:
    """Hears of progress and can stop the work. This one ignores everything."""

    def check(self) -> None:
        """Called often while waiting. Raises to stop the work."""

    def expect(self, results: int) -> None:
        """How many results there will be."""

    def advance(self) -> None:
        """One of the expected results is in hand, though it is no case's."""

    def activity(self, text: str) -> None:
        """A few words on what is going on now."""

    def log(self, text: str) -> None:
        """Detail for the log, ending in a new line."""

    def result(self, result: CaseResult) -> None:
        """A case is finished."""
