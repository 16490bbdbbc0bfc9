import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from paceline_backend.projects.lookup import get_project
from paceline_backend.projects.mirrors import ProjectMirror
from paceline_backend.tasks.poll import poll
from paceline_core.errors import PacelineError
from paceline_core.wire import Parts
from tests.support.git_server import running_git_server
from tests.support.repos import Repo
from tests.support.services import wait_for
from tests.support.stalling import running_proxy

only_sqlite = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)


@pytest.fixture
def remote(repo, tmp_path):
    repo.start_project()
    with running_git_server(tmp_path, "user:secret") as site, running_proxy(site.host) as proxy:
        proxy.url = f"http://user:secret@{proxy.host}/repo"
        yield proxy


@only_sqlite
def test_a_repository_that_trickles_gives_no_stale_commit_and_recovers(api, backend, repo, remote):
    repo.git("branch", "cafe")
    old = repo.git("rev-parse", "master")
    api.post("/api/projects", name="p", url=remote.url)
    new = repo.commit({"new": "file"})
    remote.mode, backend.settings.git_stall_seconds = "trickle", 1

    reply = api.http.post("/api/projects/p/runs", json={"commit": "master"})
    assert reply.status_code == 502
    assert "next to nothing for 1 s. Check that it is up" in reply.text
    assert "secret" not in reply.text
    assert api.http.post("/api/projects/p/runs", json={"commit": "cafe"}).status_code == 502
    result = {"commit": "master", "name": "lstm", "unit": "ms", "value": 1}
    posting = {"machine": "box", "results": [result]}
    assert api.http.post("/api/projects/p/results", json=posting).status_code == 502
    poll(backend, get_project(backend, "p"))
    assert "next to nothing" in api.get("/api/projects/p")["problem"]
    assert old in str(api.run(api.start_run(old[:10]))["commit"])

    remote.mode, backend.settings.git_stall_seconds = "pass", 30

    def recovered():
        poll(backend, get_project(backend, "p"))
        return api.get("/api/projects/p")["problem"] is None

    wait_for(recovered)
    assert new in str(api.run(api.start_run("master"))["commit"])


@only_sqlite
def test_a_submodule_that_hangs_is_named_after_one_try(api, backend, repo, remote):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},part")
    repo.write({".gitmodules": f'[submodule "part"]\npath = part\nurl = {remote.url}\n'})
    repo.git("add", ".gitmodules")
    repo.git("commit", "-m", "Add a submodule")
    api.add_project(repo)
    remote.mode, backend.settings.git_stall_seconds = "hang", 1
    project = get_project(backend, "p")
    with pytest.raises(PacelineError, match=r"submodule part .* next to nothing for 1 s"):
        ProjectMirror(backend.settings, project).gather(project.tip, Parts())
    assert remote.held <= 1


def test_requests_for_a_project_that_hangs_hold_up_no_other_and_no_stop(paceline, remote, tmp_path):
    server = paceline.serve(
        "--no-worker", PACELINE_POLL_SECONDS="0.5", PACELINE_GIT_STALL_SECONDS="600"
    )
    api, other = server.api, Repo(tmp_path / "other")
    other.start_project()
    api.post("/api/projects", name="hung", url=remote.url)
    api.add_project(other)
    remote.mode = "hang"
    wait_for(lambda: remote.held)
    with ThreadPoolExecutor(60) as pool:
        # A client each, as threads that share one may close each other's connections.
        url, body = f"{server.url}/api/projects/hung/runs", {"commit": "master"}
        options = {"json": body, "headers": api.http.headers, "timeout": 300, "verify": False}
        replies = [pool.submit(httpx.post, url, **options) for _ in range(60)]
        try:
            pushed = other.commit({"new": "file"})
            wait_for(lambda: pushed in str(api.items("/api/projects/p/runs")))
            for path in ("/healthz", "/", "/projects/p", "/projects/hung"):
                assert api.http.get(path).status_code == 200
            assert api.start_run("master")
            assert not any(reply.done() for reply in replies)
        finally:
            server.send_signal(signal.SIGTERM)
    assert {reply.result().json()["detail"] for reply in replies} == {
        "The server is stopping. Try again when it is back."
    }
    assert server.wait(60) == 0
    wait_for(lambda: not paceline.strays())
