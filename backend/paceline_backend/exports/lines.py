"""The format of an export: JSON Lines, in ASCII. Every later release must read version 1.

    {"format":"paceline-export","version":1,"revision":"0001","release":"0.1.0"}
    {"table":"tokens","columns":["id","name",...]}
    [1,"first admin",...]
    {"sha256":"..."}

`revision` is the migration that the tables are at. Times are ISO 8601 in UTC, bytes are Base64,
and a JSON column is a string. The digest is of all lines before it, without their line ends.
"""

import base64
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from importlib.metadata import version
from typing import IO, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from paceline_core.errors import PacelineError

FORMAT = "paceline-export"
VERSION = 1

_HEADER_CHARACTERS = 10_000
_ANOTHER = "Nothing was restored. Copy the file again, or use another export."


class _Envelope(BaseModel):
    """What the first line has in every version."""

    format: Literal["paceline-export"]
    version: int
    release: str = Field(max_length=50)


class _Header(_Envelope):
    """The first line, in this version."""

    revision: str = Field(pattern=r"^\w{1,32}$")


class Section(BaseModel):
    """The line that starts a table."""

    table: str
    columns: list[str]


class Writer:
    """Writes an export line by line, and its digest last."""

    def __init__(self, stream: IO[bytes], revision: str) -> None:
        self._stream, self._digest = stream, hashlib.sha256()
        self._encode = json.JSONEncoder(separators=(",", ":"), default=_as_text).encode
        release = version("paceline")
        self._put({"format": FORMAT, "version": VERSION, "revision": revision, "release": release})

    def table(self, section: Section, rows: Iterable[Sequence[Any]]) -> int:
        self._put(section.model_dump())
        count = 0
        for row in rows:
            self._put(tuple(row))
            count += 1
        return count

    def finish(self) -> None:
        self._put({"sha256": self._digest.hexdigest()})

    def _put(self, item: object) -> None:
        line = self._encode(item).encode()
        self._digest.update(line)
        self._stream.write(line + b"\n")


class Reader:
    """The digest comes last, so nothing that it gave may be kept until `sections` has ended."""

    def __init__(self, stream: IO[str], name: str) -> None:
        self.name, self._stream, self._number = name, stream, 1
        first = stream.readline(_HEADER_CHARACTERS).strip()
        self._digest = hashlib.sha256(first.encode())
        self._ahead: Any = None  # The line that ended a section's rows,
        self._before = ""  # and the digest of all before it.
        try:
            envelope = _Envelope.model_validate_json(first)
            self._release = envelope.release
            if envelope.version > VERSION:
                raise self.too_new()
            self.revision = _Header.model_validate_json(first).revision
        except ValidationError:
            if FORMAT in first:
                raise self.damaged("it isn't the first line of an export") from None
            what = "isn't an export" if first else "is empty"
            raise PacelineError(
                f"{name} {what}. Give a file that `paceline export` wrote."
            ) from None

    def sections(self) -> Iterator[Section]:
        while True:
            for _ in self.rows():
                pass
            if isinstance(self._ahead, dict) and "sha256" in self._ahead:
                break
            try:
                section, self._ahead = Section.model_validate(self._ahead), None
            except ValidationError:
                raise self.damaged("it is neither a row nor the start of a table") from None
            yield section
        if self._ahead["sha256"] != self._before:
            raise PacelineError(
                f"{self.name} has changed since it was written: its checksum is wrong. {_ANOTHER}"
            )
        if self._line():
            raise self.damaged("it comes after the end of the export")

    def rows(self) -> Iterator[list[Any]]:
        """What is left of the present section."""
        while self._ahead is None:
            line = self._line()
            try:
                item = json.loads(line)
            except (ValueError, RecursionError):
                if line.endswith("\n"):
                    raise self.damaged("it isn't valid JSON") from None
                raise PacelineError(
                    f"{self.name} is cut short at line {self._number:,}. {_ANOTHER}"
                ) from None
            if isinstance(item, list):
                self._digest.update(line.strip().encode())
                yield item
            else:
                self._ahead, self._before = item or {}, self._digest.hexdigest()
                self._digest.update(line.strip().encode())

    def damaged(self, why: str) -> PacelineError:
        return PacelineError(f"{self.name} is damaged at line {self._number:,}: {why}. {_ANOTHER}")

    def too_new(self) -> PacelineError:
        return PacelineError(
            f"{self.name} was written by a newer Paceline ({self._release}) than this one "
            f"({version('paceline')}). Upgrade this one, and restore again."
        )

    def _line(self) -> str:
        """The next that isn't blank, or nothing at the end."""
        while line := self._stream.readline():
            self._number += 1
            if not line.isspace():
                break
        return line


def parsers(kinds: Sequence[type]) -> list[tuple[int, Callable[[str], Any]]]:
    """For the columns that JSON has no type for: each one's place, and what reads its text."""
    known: dict[type, Callable[[str], Any]] = {
        datetime: datetime.fromisoformat,
        bytes: base64.b64decode,
    }
    return [(place, known[kind]) for place, kind in enumerate(kinds) if kind in known]


def _as_text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    raise TypeError(f"An export has no form for a {type(value).__name__}.")
