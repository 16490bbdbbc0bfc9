import filecmp
import os
import posixpath
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from paceline_core.errors import PacelineError
from paceline_core.git.mirror import Mirror
from paceline_core.results import Origin, SideName
from paceline_worker.builds.environments import Build
from paceline_worker.engine.changes import Changes

_SOURCE_FOLDERS = ("", "src/", "python/", "lib/")


class Provenance:
    """Where each side loaded its code from. It refuses two sides that would run the same code."""

    def __init__(self, builds: Mapping[SideName, Build], mirror: Mirror) -> None:
        self.builds = builds
        self._modules: dict[SideName, dict[str, Origin]] = {name: {} for name in builds}
        self._frameworks: set[str] = set()
        self._files = set(mirror.entries(builds["head"].commit))
        self.changes = Changes(builds, mirror)
        self._changed = self.changes.paths
        self._beside = {  # Changed packages elsewhere in a monorepo, by their paths once installed.
            path.removeprefix(f"{home}/"): path
            for path in self._changed
            if path.startswith("../") and (home := self._home_of(path))
        }

    def add(self, reports: Mapping[SideName, Mapping[str, Any]]) -> None:
        """Takes in what set-ups reported. Raises if a change between the commits was missed."""
        fresh = set()
        for side, modules in reports.items():
            for name in modules.keys() - self._modules[side].keys():
                self._modules[side][name] = Origin(**modules[name])
                fresh.add(name)
                if modules[name]["framework"]:
                    self._frameworks.add(name)
        if self._changed:
            for name in sorted(fresh):
                self._refuse_stale(name)

    def refuse_installed_copies(self) -> None:
        """For a case whose imports can't be seen, as they are another process's."""
        head = self.builds["head"]
        for folder in _SOURCE_FOLDERS[1:]:
            sources = (s for s in self._changed if s.startswith(folder) and s.endswith(".py"))
            for source in sorted(sources) if head.root / folder not in head.paths else ():
                copies = [_installed(b, source.removeprefix(folder)) for b in self.builds.values()]
                if all(copies) and self._are_same(*copies):
                    raise _stale(source, f"has an identical copy installed ({copies[-1]})")

    def loaded(self) -> dict[SideName, dict[str, Origin]]:
        """The frameworks, and the top-level modules that the repository provides."""
        return {
            side: {
                name: origin
                for name, origin in sorted(modules.items())
                if name in self._frameworks
                or ("." not in name and (self._is_own(side, origin) or self._source(name, origin)))
            }
            for side, modules in self._modules.items()
        }

    def notes(self) -> list[str]:
        if not self._changed or not self._modules["head"]:
            return []
        base, head = self.builds["base"], self.builds["head"]
        if (
            base.python != head.python
            or self._modules["base"].keys() != self._modules["head"].keys()
        ):
            return []
        if _settings(base) != _settings(head) or not all(map(self._is_same, self._modules["head"])):
            return []
        return ["The sides share an environment, and no Python file that they loaded differs."]

    def _refuse_stale(self, name: str) -> None:
        if any(name not in modules for modules in self._modules.values()):
            return
        origin = self._modules["head"][name]
        source = self._source(name, origin)
        if source in self._changed and not self._is_own("head", origin) and self._is_same(name):
            raise _stale(source, f"imported an identical copy from elsewhere ({origin.path})")

    def _source(self, name: str, origin: Origin) -> str | None:
        """The file of the repository that a module of this name would come from."""
        ending = "/__init__.py" if origin.path.endswith("__init__.py") else ".py"
        relative = name.replace(".", "/") + ending
        own = (f + relative for f in _SOURCE_FOLDERS if f + relative in self._files)
        return next(own, None) or self._beside.get(relative)

    def _home_of(self, path: str) -> str | None:
        """The folder that holds a file's top-level package, if it is in one."""
        home, folder = None, posixpath.dirname(path)
        while folder and f"{folder}/__init__.py" in self._files:
            home = folder = posixpath.dirname(folder)
        return home

    def _is_own(self, side: SideName, origin: Origin) -> bool:
        return PurePosixPath(origin.path).is_relative_to(self.builds[side].top)

    def _is_same(self, name: str) -> bool:
        return self._are_same(*(self._modules[side][name].path for side in self.builds))

    def _are_same(self, base: str, head: str) -> bool:
        if base == head:
            return True
        # The paths come from measured code, which mustn't learn of files that it can't read.
        return all(
            os.path.isfile(path) and build.may_read(Path(path))
            for build, path in zip(self.builds.values(), (base, head), strict=True)
        ) and filecmp.cmp(base, head, shallow=False)


def _stale(source: str | None, what: str) -> PacelineError:
    return PacelineError(
        f"Both sides would run the same code: {source} differs between the commits, but each side "
        f"{what}. In [environment], put its folder on `path`, or install the checkout with "
        '`build = ["pip install ."]`.'
    )


def _installed(build: Build, file: str) -> str:
    sites = build.python.parents[1].glob("lib/*/site-packages")
    return next((str(site / file) for site in sites if (site / file).is_file()), "")


def _settings(build: Build) -> dict[str, str]:
    return {name: value.replace(str(build.top), "") for name, value in build.variables.items()}
