"""The fetching half of git's HTTP protocol, by way of `git upload-pack`."""

import subprocess
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from paceline_core import limits
from paceline_core.errors import PacelineError
from paceline_core.git.command import git, git_variables

# Version 2 lets a worker ask for any commit by its hash.
_PROTOCOL = {"GIT_PROTOCOL": "version=2"}


def advertise(repository: Path) -> bytes:
    return git(
        repository, "upload-pack", "--stateless-rpc", "--advertise-refs", ".", variables=_PROTOCOL
    )


def upload_pack(repository: Path, request: bytes, gzipped: bool) -> Iterator[bytes]:
    try:
        plain = (
            zlib.decompressobj(31).decompress(request, limits.REQUEST_BYTES) if gzipped else request
        )
    except zlib.error as error:
        raise PacelineError("The request says that it is compressed, but it isn't.") from error
    return _stream(repository, plain)


def _stream(repository: Path, request: bytes) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as stdin:
        stdin.write(request)
        stdin.seek(0)
        command = ["git", "upload-pack", "--stateless-rpc", str(repository)]
        with subprocess.Popen(
            command,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=git_variables() | _PROTOCOL,
            bufsize=0,
        ) as process:
            assert process.stdout
            try:
                while data := process.stdout.read(1 << 16):
                    yield data
            finally:
                process.terminate()  # Once a worker has left, the event loop would wait for it.
