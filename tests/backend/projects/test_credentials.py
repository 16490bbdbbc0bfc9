"""A password in a repository's URL is used, and shown nowhere."""

import logging

import pytest
from pydantic import ValidationError

from paceline_backend.projects.lookup import get_project
from paceline_backend.projects.schemas import NewProject
from paceline_backend.tasks.poll import poll
from paceline_core.forges.settings import ForgeSettings
from tests.support.api import ScriptedWorker
from tests.support.furnished import routes_of
from tests.support.git_server import running_git_server
from tests.support.github import SECRET, TOKEN
from tests.support.repos import Repo

on_sqlite = pytest.mark.parametrize("backend", ["sqlite"], indirect=True)


@pytest.fixture
def host(repo):
    repo.start_project()
    with running_git_server(repo.path.parent, "me:hunter2/$ '") as server:
        server.url = f"http://me:hunter2%2F$%20'@{server.host}/repo"
        yield server


@on_sqlite
def test_secrets_are_on_no_page_and_in_no_reply_log_command_line_or_file(
    api, backend, repo, host, github, caplog
):
    caplog.set_level(logging.DEBUG)
    repo.add_submodule(_library(repo), "lib")
    repo.commit({".gitmodules": '[submodule "lib"]\npath = lib\nurl = ../gone\n'})
    notify = [f"json://me:hunter2@{host.host}/"]
    shown = [
        api.post("/api/projects", name="p", url=host.url, forge=github.settings, notify=notify)
    ]
    api.start_run("master")
    api.post_values([1], commits=["master"])
    worker = ScriptedWorker(api)
    order = worker.claim()
    refusal = worker.send(order, f"commits/{order['commit']}").json()["detail"]
    assert f"submodule lib from http://***@{host.host}/gone" in refusal
    worker.send(order, "end", state="returned", error=refusal)

    host.login = "me:changed"
    poll(backend, get_project(backend, "p"))
    assert f"Can't fetch http://***@{host.host}/repo" in api.get("/api/projects/p")["problem"]
    shown += [order, api.http.post("/api/projects/p/runs", json={"commit": "master"}).text]
    shown += [api.http.post("/api/projects", json={"name": "q", "url": host.url}).text]
    for route in routes_of(api.http.app):
        method, path = route.split()
        if method == "GET" and not path.startswith("/api/worker/"):
            url = path.format(name="p", id=1, number=1, digest=0)
            shown += [api.http.get(url + query).text for query in ("", "?format=json")]
    files = [path for path in backend.settings.folder("mirrors").rglob("*") if path.is_file()]
    shown += [caplog.text, *host.command_lines, *(path.read_bytes() for path in files)]

    assert any("remote-http" in line for line in host.command_lines)
    for secret in ("hunter2", TOKEN, SECRET):
        assert [each for each in shown if secret in str(each)] == []


@on_sqlite
def test_a_submodule_on_the_same_server_is_fetched_with_the_password(api, repo, host):
    library = _library(repo)
    repo.add_submodule(library, "lib")
    repo.commit({".gitmodules": '[submodule "lib"]\npath = lib\nurl = ../library\n'})
    api.post("/api/projects", name="p", url=host.url)
    api.start_run("master")
    worker = ScriptedWorker(api)
    order = worker.claim()
    gathered = worker.send(order, f"commits/{order['commit']}").json()
    assert gathered == [library.git("rev-parse", "HEAD")]


@on_sqlite
def test_a_token_may_stand_alone_as_the_user(api, host):
    host.login = "hunter2:"
    project = api.post("/api/projects", name="p", url=f"http://hunter2@{host.host}/repo")
    assert (project["url"], project["branch"]) == (f"http://***@{host.host}/repo", "master")


@on_sqlite
def test_the_password_does_not_follow_a_redirect_to_another_server(api, repo, host):
    with running_git_server(repo.path.parent, host.login) as other:
        host.moved_to = other.host
        reply = api.http.post("/api/projects", json={"name": "p", "url": host.url})
    assert ("Can't fetch" in reply.text, other.logins) == (True, set())


@on_sqlite
def test_the_hosts_own_credential_store_is_not_given_the_password(api, host, tmp_path, monkeypatch):
    store, config = tmp_path / "store", tmp_path / "gitconfig"
    config.write_text(f"[credential]\nhelper = store --file {store}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    api.post("/api/projects", name="p", url=host.url)
    assert not store.exists()


@pytest.mark.parametrize(
    "url",
    [
        "https://me:hun/ter2@a.invalid/p",
        "https://me:hun ter2@a.invalid/p",
        "https://me:hun#ter2@a.invalid/p",
        "https://a.invalid/p?private_token=hunter2",
        "me:hunter2@a.invalid:p",
    ],
)
def test_a_url_whose_password_could_not_be_hidden_is_refused(url):
    with pytest.raises(ValidationError, match="%2F"):
        NewProject(name="p", url=url)


@pytest.mark.parametrize(
    "url",
    ["git@a.invalid:o/p.git", "ssh://git@a.invalid:22/p", "https://a@b:c@a.invalid/p", "a @b"],
)
def test_the_usual_urls_are_taken(url):
    assert NewProject(name="p", url=url).url == url


@pytest.mark.parametrize(
    "rest", [":hunter2@a.invalid", "a.invalid/?token=hunter2", "a..invalid", "a.invalid:99999"]
)
def test_a_forges_address_holds_no_secret_and_names_a_host(rest):
    with pytest.raises(ValidationError, match="must be like"):
        ForgeSettings(kind="gitea", api_url=f"https://{rest}", repository="o/p", token="t")


def _library(repo):
    library = Repo(repo.path.with_name("library"))
    library.commit()
    return library
