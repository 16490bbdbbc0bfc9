"""Serves repositories over HTTP to those who know a password."""

import base64
import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil

from paceline_backend.projects import git_http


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

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            for child in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    site.command_lines.add(" ".join(child.cmdline()))
            given = base64.b64decode(self.headers.get("Authorization", "")[6:]).decode()
            site.logins |= {given} - {""}
            repository = folder / self.path.split("/")[1]
            if site.moved_to:
                self.reply(302, {"Location": f"http://{site.moved_to}{self.path}"})
            elif given != site.login:
                self.reply(401, {"WWW-Authenticate": 'Basic realm="git"'})
            elif not repository.is_dir():
                self.reply(404, {})
            elif self.command == "GET":
                kind = {"Content-Type": "application/x-git-upload-pack-advertisement"}
                self.reply(200, kind, git_http.advertise(repository))
            else:
                gzipped = self.headers.get("Content-Encoding") == "gzip"
                kind = {"Content-Type": "application/x-git-upload-pack-result"}
                self.reply(200, kind, b"".join(git_http.upload_pack(repository, sent, gzipped)))

        def reply(self, status, headers, body=b""):
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield site
        finally:
            server.shutdown()
