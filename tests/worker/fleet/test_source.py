import socket

import pytest

from paceline_core.errors import UnreachableError
from paceline_worker.fleet import patience, source
from paceline_worker.watcher import Watcher


class RestartingServer:
    """Away for its first calls. Its git address is a folder."""

    def __init__(self, repo, folder, away):
        self.url, self.headers, self._away = str(folder), {}, away
        repo.git("clone", "--quiet", "--bare", ".", str(folder / "job/git/project"))

    def call(self, *_, **__):
        self._away -= 1
        if self._away >= 0:
            raise UnreachableError("Can't reach it.")
        return []


def test_a_fetch_waits_for_a_server_that_is_restarting(repo, tmp_path):
    sha, server = repo.commit(), RestartingServer(repo, tmp_path, away=1)
    mirror = source.ServerMirror(tmp_path / "mirror.git", server, "/job", Watcher())
    mirror.obtain(sha)
    assert mirror.has(sha)


def test_a_fetch_does_not_wait_for_ever(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(patience, "_PATIENCE_SECONDS", 0)
    sha, server = repo.commit(), RestartingServer(repo, tmp_path, away=1000)
    with pytest.raises(UnreachableError):
        source.ServerMirror(tmp_path / "mirror.git", server, "/job", Watcher()).obtain(sha)


@pytest.mark.slow
def test_a_fetch_that_stalls_is_given_up(repo, tmp_path, monkeypatch):
    monkeypatch.setattr(patience, "_PATIENCE_SECONDS", 0)
    sha, server = repo.commit(), RestartingServer(repo, tmp_path, away=0)
    mirror = source.ServerMirror(tmp_path / "mirror.git", server, "/job", Watcher())
    monkeypatch.setattr(source, "_STALL_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        server.url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(UnreachableError, match="next to nothing"):
            mirror.obtain(sha)
