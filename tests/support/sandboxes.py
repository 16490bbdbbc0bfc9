"""Builds in the real sandbox."""

import contextlib

from paceline_worker.builds.builder import Builder
from paceline_worker.local import Selection, Workspace
from paceline_worker.watcher import Watcher
from tests.support.services import require


def sandboxed(settings, **changes):
    """Skips the test where there is no bubblewrap, except in CI."""
    require("bwrap", "bubblewrap")
    return settings.model_copy(update={"sandbox": True, **changes})


class Log(Watcher):
    text = ""

    def log(self, text):
        self.text += text


@contextlib.contextmanager
def builder_of(settings, repo, watcher=None):
    workspace = Workspace(settings, repo.path, Selection())
    arguments = (workspace.mirror, workspace.benchmarks, "cpu", watcher or Watcher())
    with Builder(settings, *arguments) as builder:
        yield builder
