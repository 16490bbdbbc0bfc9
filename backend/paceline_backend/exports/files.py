"""Where an export's bytes go and come from: a private file, perhaps compressed, or a pipe."""

import contextlib
import gzip
import io
import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from paceline_backend.exports.lines import FORMAT, Reader
from paceline_core.errors import PacelineError
from paceline_core.text import encoding_of

PIPE = "-"

_GZIP = b"\x1f\x8b"
_BAD_GZIP = (EOFError, zlib.error, gzip.BadGzipFile)


@contextlib.contextmanager
def writing(name: str) -> Iterator[IO[bytes]]:
    """A file appears whole or not at all, so a failure never costs the export before it."""
    if name == PIPE:
        if sys.stdout.isatty():
            raise PacelineError("An export holds secrets. Send it to a pipe or a file.")
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    path = Path(os.path.realpath(name))
    try:
        if path.exists() and not _replaceable(path):
            raise PacelineError(
                f"{name} exists and isn't an export, so it won't be replaced. Name another file."
            )
        # Only its owner can read what `mkstemp` makes.
        descriptor, draft = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
        try:
            with open(descriptor, "wb") as file:
                packing = _compressing if name.endswith(".gz") else contextlib.nullcontext
                with packing(file) as stream:
                    yield stream
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise PacelineError(
            f"Can't write {name}: {error.strerror}. Name a file in a folder that you can write, "
            "and that has room."
        ) from error


@contextlib.contextmanager
def reading(name: str) -> Iterator[Reader]:
    shown = "Standard input" if name == PIPE else name
    try:
        with open(sys.stdin.fileno() if name == PIPE else name, "rb", closefd=name != PIPE) as file:
            yield Reader(_text(file), shown)
    except _BAD_GZIP as error:
        what = "cut short" if isinstance(error, EOFError) else f"damaged ({error})"
        raise PacelineError(
            f"{shown} is {what}. Nothing was restored. Copy the file again, or use another export."
        ) from error
    except OSError as error:
        raise PacelineError(f"Can't read {shown}: {error.strerror}. Check its name.") from error


def _text(file: Any) -> IO[str]:
    if file.peek(2).startswith(_GZIP):
        file = gzip.GzipFile(fileobj=file)
    # What is replaced fails the checksum.
    return io.TextIOWrapper(file, encoding_of(file.peek(8)[:8]), errors="replace")


def _replaceable(path: Path) -> bool:
    """A slip of the hand must not put an export in the place of, say, the database."""
    if not path.is_file():
        return False
    with path.open("rb") as file, contextlib.suppress(*_BAD_GZIP):
        start = _text(file).read(100)
        return not start or start.startswith(f'{{"format":"{FORMAT}"')
    return False


def _compressing(file: IO[bytes]) -> io.BufferedWriter:
    # Without a name or a time in it, the same data gives the same bytes.
    packed: Any = gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0)
    return io.BufferedWriter(packed, 2**18)
