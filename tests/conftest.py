"""Fixtures for every folder: real services and MXNet builds, repositories, a private home."""

import contextlib
import gc
import os
import shutil
import subprocess

import hypothesis
import pytest
from hypothesis.configuration import set_hypothesis_home_dir
from uv import find_uv_bin

from paceline_backend.access.tokens import provide_tokens
from paceline_backend.app import create_app
from paceline_backend.context import open_backend, open_database
from paceline_core.settings import Settings
from tests.support import order, reuse, slow
from tests.support.api import ADMIN_TOKEN, Api
from tests.support.in_process import Client, routes_run_directly
from tests.support.processes import Paceline, running_fork_server
from tests.support.repos import Repo
from tests.support.services import running_postgres, running_redis

hypothesis.settings.register_profile(
    "seeded", derandomize=True, max_examples=50, deadline=None, database=None
)
hypothesis.settings.load_profile("seeded")


def pytest_configure(config):
    # Its tables take seconds to make, and it would keep them in whichever folder is current.
    set_hypothesis_home_dir(config.rootpath / ".hypothesis")
    gc.set_threshold(50_000)  # The default spends a tenth of the time on collecting garbage.


@pytest.hookimpl(tryfirst=True)  # Before `-m` and xdist read the marks.
def pytest_collection_modifyitems(config, items):
    for item in filter(slow.is_slow, items):
        item.add_marker("slow")
    if hasattr(config, "workerinput"):
        order.share_out(items)
    gc.freeze()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    slow.note_running(item)


@pytest.fixture(autouse=True)
def _no_installs_in_quick_tests(request, monkeypatch, tmp_path_factory):
    """A test that fails because uv's "network was disabled" needs `@pytest.mark.slow`."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setenv("UV_OFFLINE", "1")
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "empty-uv-cache"))


def _python_with(tmp_path_factory, *requirements):
    folder = tmp_path_factory.mktemp("python")
    python = folder / "bin" / "python"
    uv = find_uv_bin()
    subprocess.run([uv, "venv", "-q", "--python", "3.11", folder], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--python", python, *requirements], check=True)
    return python


@pytest.fixture(scope="session")
def mxnet_python(tmp_path_factory):
    return _python_with(tmp_path_factory, "mxnet==1.9.1", "numpy==1.23.5")


@pytest.fixture(scope="session")
def mxnet2_python(tmp_path_factory):
    return _python_with(tmp_path_factory, "mxnet==2.0.0b1", "numpy==1.23.5")


@pytest.fixture(scope="session")
def torch_python(tmp_path_factory):
    """pip, unlike uv, takes a CPU build where its settings offer one. The CUDA build is huge."""
    python = _python_with(tmp_path_factory, "pip")
    install = ("-m", "pip", "install", "--quiet", "--no-compile", "torch==2.13.0")
    subprocess.run([python, *install], check=True)
    return python


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def redis_url():
    with running_redis() as url:
        yield url


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "repo")


@pytest.fixture(scope="session")
def forked():
    with running_fork_server() as command:
        yield command


@pytest.fixture
def paceline(tmp_path, forked):
    with contextlib.closing(Paceline(tmp_path, forked=forked)) as command:
        yield command


@pytest.fixture
def settings(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PACELINE_")]:
        monkeypatch.delenv(name)
    return Settings(home=tmp_path / "home", lock_dir=tmp_path / "locks", admin_token=ADMIN_TOKEN)


def _migrate(settings):
    db = open_database(settings)
    db.migrate()
    db.close()


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("migrated") / "home"
    _migrate(Settings(home=home, database_url=None))
    return home


@pytest.fixture(scope="session")
def migrated_postgres(postgres):
    url = postgres.new_database()
    _migrate(Settings(database_url=url))
    return url


@pytest.fixture(scope="session")
def shared_statements():
    with reuse.shared_statements():
        yield


@pytest.fixture(params=["sqlite", "postgres"])
def backend(request, settings, migrated_home, shared_statements):
    """Its periodic tasks don't run by themselves: a test calls those that it is about."""
    if request.param == "postgres":
        template = request.getfixturevalue("migrated_postgres")
        settings.database_url = request.getfixturevalue("postgres").new_database(template)
    else:
        shutil.copytree(migrated_home, settings.folder(), dirs_exist_ok=True)
    with contextlib.closing(open_backend(settings, "http://testserver")) as opened:
        provide_tokens(opened)
        yield opened


@pytest.fixture(scope="session")
def shared_routers(tmp_path_factory):
    own = Settings(home=tmp_path_factory.mktemp("model"), database_url=None, broker_url=None)
    with contextlib.closing(open_backend(own)) as backend, routes_run_directly():
        yield reuse.SharedRouters(create_app(backend))


@pytest.fixture
def api(backend, shared_routers):
    return Api(Client(shared_routers.lend_to(create_app(backend))))
