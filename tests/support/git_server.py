"""Serves repositories over HTTP to those who know a password."""

import base64
import contextlib

import psutil

from paceline_backend.projects import git_http
from tests.support.loopback import running_http_server


class GitServer:
    def __init__(self, login):
        self.login, self.host = login, None
        self.moved_to = None  # Another server's host, to send every request on to.
        self.logins = set()  # All that were tried.
        self.command_lines = set()  # Of the test's child processes, while they asked.


@contextlib.contextmanager
def running_git_server(folder, login):
    """`login` is `USER:PASSWORD`. Each repository in the folder is at /NAME."""
    site = GitServer(login)

    def answer(method, target, headers, sent):
        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                site.command_lines.add(" ".join(child.cmdline()))
        given = base64.b64decode(headers.get("Authorization", "")[6:]).decode()
        site.logins |= {given} - {""}
        repository = folder / target.split("/")[1]
        if site.moved_to:
            return 302, b"", {"Location": f"http://{site.moved_to}{target}"}
        if given != site.login:
            return 401, b"", {"WWW-Authenticate": 'Basic realm="git"'}
        if not repository.is_dir():
            return 404, b"", {}
        if method == "GET":
            kind = {"Content-Type": "application/x-git-upload-pack-advertisement"}
            return 200, git_http.advertise(repository), kind
        gzipped = headers.get("Content-Encoding") == "gzip"
        kind = {"Content-Type": "application/x-git-upload-pack-result"}
        return 200, b"".join(git_http.upload_pack(repository, sent, gzipped)), kind

    with running_http_server(answer) as site.host:
        yield site
