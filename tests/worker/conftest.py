import contextlib

import psutil
import pytest

from tests.support.gpus import StandInGpus
from tests.support.services import wait_for
from tests.support.users import needs_root, open_folder


@pytest.fixture
def as_nobody(settings, paceline):
    """Settings under which measured code runs as `nobody`."""
    with open_folder() as folder:
        yield settings.model_copy(update={"measure_as": "nobody", "measure_dir": folder / "work"})
        # A worker may still be building there, and its installer would outlive it.
        paceline.kill_strays()
        wait_for(lambda: not _kill_all_in(folder))


@pytest.fixture(params=["settings", pytest.param("as_nobody", marks=needs_root)])
def either_user(request):
    """Settings under which measured code runs as the worker's user, and then as another."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def with_cards(tmp_path, monkeypatch):
    """Gives this process stand-in GPUs, and `visible` as its CUDA_VISIBLE_DEVICES."""

    def load(*cards, visible=None):
        return StandInGpus(tmp_path / "driver", cards).load(monkeypatch, visible)

    return load


def _kill_all_in(folder):
    """Returns whether there were any."""
    found = False
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.cwd().startswith(str(folder)):
                process.kill()
                found = True
    return found
