"""What each case runs of a repository's code. It is recorded once for a build, and kept."""

import contextlib
import hashlib
import json
import math
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ValidationError

from paceline_core.git.mirror import Mirror
from paceline_core.model.cases import Case
from paceline_core.results import SideName
from paceline_worker.builds.environments import Build
from paceline_worker.builds.products import (
    made_digest,
    made_name,
    released_files,
    released_packages,
)
from paceline_worker.engine.long_rounds import Horizon
from paceline_worker.engine.process import LaunchOptions, Reply
from paceline_worker.engine.process_group import MOST_TURNS, CaseError, ProcessGroup, Resources
from paceline_worker.host import hardware

_FORMAT = 3
# They differ from one shell, build or CI job to the next, and choose no code.
_FLEETING = re.compile(
    r"_|(OLD)?PWD|SHLVL|PATH|VIRTUAL_ENV|CHECKOUT|HOME|TMPDIR|HOSTNAME|COLUMNS|LINES|WINDOWID|.*PID"
    r"|(SSH|TERM|TMUX|XDG|DBUS|VSCODE|CI|GITHUB|GITLAB|RUNNER|ACTIONS|JOURNAL|INVOCATION).*"
)
_KEPT_BUILDS = 100
_HASHES = ("sha1", "sha256")


class Record(BaseModel):
    """What one case ran and read, by path in the repository, from its imports to its teardown."""

    # The first lines of the functions. None where the build had altered the file.
    lines: dict[str, list[int] | None] = {}
    read: set[str] = set()  # Other than by an import.
    made: dict[str, str | None] = {}  # Digests of the files that it used and git doesn't have.
    unseen: str | None = None  # Why nothing is known.


class Records:
    """Those of one build on one machine."""

    def __init__(
        self,
        side: SideName,
        build: Build,
        mirror: Mirror,
        resources: Resources,
        horizon: Horizon,
        folder: Path,
    ) -> None:
        self._side, self._build, self._mirror = side, build, mirror
        self._resources, self._horizon, self._all = resources, horizon, folder
        self._places: dict[str, dict[str, bool]] = {}

    def of(self, cases: Sequence[Case], seconds: float = math.inf) -> Iterator[tuple[Case, Record]]:
        """Those that are at hand come first. Recording the others stops after `seconds`."""
        missing = []
        for case in cases:
            if record := self._known(case):
                yield case, record
            else:
                missing.append(case)
        if not missing:
            return
        with self._resources.process_group() as group:
            self._resources.watcher.activity(f"Recording what the cases run on {self._side}")
            group.deadline, loaded = time.monotonic() + seconds, None
            for case in missing:
                if (file := case.run.partition(":")[0]) != loaded:
                    group.close()
                loaded = file
                yield case, self._record(group, case)

    def _known(self, case: Case) -> Record | None:
        if case.kind in ("command", "google_benchmark"):
            return Record(unseen="it runs code in another process")
        if case.broken:
            return Record(unseen="it fails")
        with contextlib.suppress(OSError, ValidationError):
            return Record.model_validate_json(self._file(case).read_bytes())
        return None

    def _record(self, group: ProcessGroup[SideName], case: Case) -> Record:
        if time.monotonic() > group.deadline:
            return Record(unseen="the time ran out")
        launch = LaunchOptions(self._resources.threads, self._resources.gpu, hash_seed=1)
        group.start({self._side: self._build}, launch)
        horizon = Horizon.of(case.terms.horizon, 0) if case.terms.horizon else self._horizon
        steps = math.ceil(horizon.steps) + MOST_TURNS
        request = {"do": "record", "case": case.model_dump(), "steps": steps}
        request["seconds"] = min(horizon.seconds, 1e9)
        try:
            reply = group.ask({self._side: request}, patience=case.patience + steps)[self._side]
        except CaseError as error:
            group.close()
            return Record(unseen=error.problem.reason if "budget" in error.causes else "it fails")
        if reply["spent"]:
            group.close()
        record = self._in_repository(reply)
        draft = self._folder / uuid.uuid4().hex
        with contextlib.suppress(OSError, ValueError):  # Then it is only recorded again.
            draft.write_text(record.model_dump_json())
            draft.replace(self._file(case))
        return record

    def _in_repository(self, reply: Reply) -> Record:
        if "unseen" in reply:
            return Record(unseen=f"it runs code in {reply['unseen']}")
        record = Record()
        for file, lines in reply["lines"].items():
            for path, same in self._paths(file).items():
                known = record.lines.get(path, [])
                record.lines[path] = known + lines if same and known is not None else None
        record.read = {path for file in reply["opened"] for path in self._paths(file)}
        for file in [*reply["lines"], *reply["opened"]]:
            if not self._paths(file) and (name := made_name(self._build, file, self._released)):
                record.made[name] = made_digest(self._build, name)
        return record

    def _paths(self, file: str) -> dict[str, bool]:
        """The paths that a file may stand for, and whether it still has their content."""
        if file not in self._places:
            real, root = os.path.realpath(self._build.root / file), self._build.root.resolve()
            _, installed, within = real.rpartition("-packages/")
            own = os.path.relpath(real, root)
            paths = [own] if own in self._blobs else []
            paths = paths or (self._by_ending.get(within, []) if installed else [])
            digests = _blob_hashes(real) if paths else set()
            self._places[file] = {path: self._blobs[path] in digests for path in paths}
        return self._places[file]

    @cached_property
    def _blobs(self) -> dict[str, str]:
        entries = {**self._mirror.entries(self._build.commit), **self._build.shared}
        return {path: entry.sha for path, entry in entries.items()}

    @cached_property
    def _released(self) -> set[str]:
        return released_files(self._build)

    @cached_property
    def _by_ending(self) -> dict[str, list[str]]:
        """An installed copy has lost the first folders of its path."""
        found: dict[str, list[str]] = {}
        for path in self._blobs:
            for skip in range(len(parts := path.split("/"))):
                found.setdefault("/".join(parts[skip:]), []).append(path)
        return found

    @cached_property
    def _folder(self) -> Path:
        build, resources = self._build, self._resources
        facts = [
            [
                _FORMAT,
                build.commit,
                build.folder,
                sorted((path, e.sha) for path, e in build.shared.items()),
            ],
            [build.recipe, str(build.python.resolve()), sorted(released_packages(build))],
            [build.installed_first, resources.threads, resources.gpu and resources.gpu.model],
            [hardware.cpu_model(), self._horizon.steps],
            # Code may take another way in a sandbox, and a fork's record is for no other build.
            [bool(build.sandbox), build.private],
            sorted(each for each in build.variables.items() if not _FLEETING.fullmatch(each[0])),
        ]
        folder = self._all / _digest(_without_folders(json.dumps(facts), build))
        folder.mkdir(parents=True, exist_ok=True)
        os.utime(folder)
        with contextlib.suppress(FileNotFoundError):  # Another job is clearing up too.
            for old in sorted(self._all.iterdir(), key=os.path.getmtime)[:-_KEPT_BUILDS]:
                shutil.rmtree(old, ignore_errors=True)
        return folder

    def _file(self, case: Case) -> Path:
        return self._folder / _digest(case.model_dump_json())


def _without_folders(text: str, build: Build) -> str:
    return text.replace(str(build.top), "").replace(str(build.python.parents[1]), "")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _blob_hashes(file: str) -> set[str]:
    """As git would give them, whichever way its lines end."""
    with contextlib.suppress(OSError):
        if file.endswith(".py") and os.path.isfile(file):
            data = Path(file).read_bytes()
            forms = (data, data.replace(b"\r\n", b"\n"))
            blobs = [b"blob %d\0%b" % (len(each), each) for each in forms]
            return {hashlib.new(kind, blob).hexdigest() for kind in _HASHES for blob in blobs}
    return set()
