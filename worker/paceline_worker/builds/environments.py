"""Environments from the cache, made when they are missing."""

import contextlib
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from paceline_core.config.project_file import Recipe
from paceline_core.config.requirements import read_requirements
from paceline_core.git.repository import Entry
from paceline_core.settings import Settings
from paceline_core.text import short_commit
from paceline_core.wire import building
from paceline_worker.builds.cache import Cache, Cached
from paceline_worker.builds.install import install
from paceline_worker.builds.ownership import give, lent
from paceline_worker.builds.pythons import given_python_folders, python_folders, python_request
from paceline_worker.builds.recipes import BuildSpec, activated
from paceline_worker.builds.remote_cache import remote_cache
from paceline_worker.builds.sandboxes import open_sandbox
from paceline_worker.builds.sharing import BUILD_BEGAN
from paceline_worker.host.cores import Host
from paceline_worker.host.sandbox import HOME, Sandbox
from paceline_worker.host.urgency import GivingWay, MakeWayError, urgent_work, wait_for_urgent
from paceline_worker.host.user import User, measuring_user, with_home, work_folder
from paceline_worker.variables import inherited_variables
from paceline_worker.watcher import Watcher


@dataclass(frozen=True)
class Build:
    """A commit, checked out and installed, with the shared benchmark files in place."""

    commit: str
    python: Path
    root: Path  # The project's folder in the checkout.
    paths: list[Path]
    variables: dict[str, str]
    scratch: Path
    installed_first: bool = False  # Whether `paths` come after the interpreter's own packages.
    user: User | None = None  # Who runs it, if not the worker's own user.
    inputs: list[str] | None = None  # What of the checkout its build may read; None if no build.
    shared: Mapping[str, Entry] = field(default_factory=dict)  # The benchmark files.
    recipe: str = ""  # As JSON, with what the project leaves unsaid filled in.
    folder: str = "."  # `root`, from the top of the checkout.
    ready_made: bool = False  # Whether it installed wheels that were built from this commit.
    pointers: Sequence[str] = ()  # Files in LFS that the checkout has no content for.
    private: bool = False  # Whether it is thrown away, as a fork's is.
    sandbox: Sandbox | None = None

    @property
    def top(self) -> Path:
        return Path(*self.root.parts[: len(self.root.parts) - len(Path(self.folder).parts)])

    def path_of(self, file: str) -> str | None:
        """What the repository calls a file, if it lies in the checkout."""
        path = Path(os.path.normpath(self.root / file))
        return os.path.relpath(path, self.root) if path.is_relative_to(self.top) else None

    def may_read(self, path: Path) -> bool:
        """Whether measured code can be told of a file without learning anything new."""
        if self.user and not path.resolve().is_relative_to(self.user.folder):
            return False
        return not self.sandbox or self.sandbox.shows(path)


class Environments(contextlib.ExitStack):
    """A source of cached environments, which stay safe from eviction until it is closed."""

    def __init__(
        self,
        settings: Settings,
        watcher: Watcher,
        keep: Collection[str] = (),
        *,
        background: bool = False,
        urgent: bool = True,
    ) -> None:
        """A `background` build gives way to `urgent` work on the host, and is never that."""
        super().__init__()
        self._watcher, self._keep, self._background = watcher, keep, background
        self._starts_urgent, self._urgency = urgent, self.enter_context(contextlib.ExitStack())
        self._fork_ccache = settings.fork_ccache
        self._host = Host(settings.lock_dir)
        self._user = measuring_user(settings)
        self._sandbox = open_sandbox(settings, self._user)
        self._cache = Cache(work_folder(settings, "cache"), settings.cache_gb * 1e9)
        self._ccache = (
            self._user.folder / "ccache"
            if self._user
            else Path(os.environ.get("CCACHE_DIR") or settings.folder("ccache"))
        ).absolute()
        self._uv_cache = settings.home / "uv"  # In a sandbox. The user's own serves other work too.

    def __enter__(self) -> Self:
        self.callback(self._cache.evict, self._keep)
        self.set_urgent(self._starts_urgent)
        return self

    def set_urgent(self, urgent: bool) -> None:
        """Not while waiting for a wheel: each look for it would stop a background build."""
        if not urgent:
            self._urgency.close()
        elif not self._background:
            self._urgency.enter_context(urgent_work(self._host))

    def scratch(self) -> Path:
        """An empty folder that measured code may write to."""
        folder = self.enter_context(self._cache.scratch()) / "tmp"
        folder.mkdir()
        if self._user:
            give(folder, self._user)
        return folder

    def without_checkout(self, name: str, recipe: Recipe, python: Path | None = None) -> Build:
        """A list of requirements, installed; or `python` as it is. `name` stands for the commit."""
        needed = given_python_folders(python) if python else []
        if python is None:
            requirements = read_requirements(recipe.requirements, lambda _path: None)
            spec = BuildSpec(name, recipe, python_request(recipe.python, self._user), requirements)
            python = self._cached(spec, spec.key()).folder / "env/bin/python"
            needed = [python.parents[2], *python_folders(spec.python)]
        folder = self.scratch()
        variables = activated(self._inherited, python, folder, recipe)
        sandbox = self._measuring_sandbox(needed, [folder])
        return Build(name, python, folder, [], variables, folder, user=self._user, sandbox=sandbox)

    def _measuring_sandbox(self, readable: list[Path], writable: list[Path]) -> Sandbox | None:
        """Each build has a home of its own, so that a fork can leave nothing there for its base."""
        if not self._sandbox:
            return None
        return replace(self._sandbox, home=self.scratch()).reading(*readable).writing(*writable)

    @cached_property
    def _inherited(self) -> dict[str, str]:
        variables = inherited_variables()
        if self._sandbox:
            return (self._user.at_home if self._user else with_home)(variables, HOME)
        return self._user.at_home(variables, self.scratch()) if self._user else variables

    def _cached(
        self, spec: BuildSpec, key: str, check_out: Callable[[BuildSpec, Path], None] | None = None
    ) -> Cached:
        def make(folder: Path) -> None:
            self._cache.evict(self._keep)
            if check_out:
                check_out(spec, folder / "src")
            (folder / BUILD_BEGAN).touch()
            self._install(spec, folder)

        # One made outside may lack its bytecode, or lean on files that the sandbox doesn't show.
        key += "-sandbox" if self._sandbox else ""
        cached = None
        while cached is None:
            try:
                entry = self._cache.use(key, spec.commit, make, self._watcher.check)
                cached = self.enter_context(entry)
            except MakeWayError:  # Waits without the entry's lock, which the other may need.
                wait_for_urgent(self._host, self._watcher)
        if cached.reused:
            what = "build" if spec.owns_environment else "environment"
            self._watcher.log(f"{spec.label} reuses the {what} of {short_commit(cached.commit)}.\n")
        return cached

    def _install(self, spec: BuildSpec, folder: Path, *, private: bool = False) -> None:
        """A `private` build only reads ccache, and has other caches to itself."""
        variables, sandbox = {"CCACHE_DIR": str(self._ccache)}, self._sandbox
        watcher = GivingWay(self._watcher, self._host) if self._background else self._watcher
        watcher.check()
        with self._host.whole(watcher), contextlib.ExitStack() as stack:
            if private:
                variables |= _private_caches(folder / "home", self._fork_ccache)
            else:
                variables |= stack.enter_context(remote_cache(folder / "home", watcher))
            if self._user and not private:
                # No other measured code runs on the host meanwhile.
                for name, variable in (("ccache", "CCACHE_DIR"), ("uv", "UV_CACHE_DIR")):
                    stack.enter_context(lent(self._user.folder / name, folder / name, self._user))
                    variables[variable] = str(folder / name)
            if sandbox and private:
                sandbox = sandbox.reading(self._ccache)
            elif sandbox:
                variables.setdefault("UV_CACHE_DIR", str(self._uv_cache))
                caches = [Path(variables[name]) for name in ("CCACHE_DIR", "UV_CACHE_DIR")]
                for cache in caches:
                    cache.mkdir(parents=True, exist_ok=True)
                sandbox = sandbox.reading(Path("/etc/ccache.conf")).writing(*caches)
            self._watcher.activity(building(spec.commit))
            install(spec, folder, variables, watcher, self._user, sandbox)


def _private_caches(folder: Path, remote: str | None) -> dict[str, str]:
    """A commit can undo any of these. What stops it is that it never learns a writable `remote`."""
    return {
        "CCACHE_REMOTE_STORAGE": remote or "",
        "UV_CACHE_DIR": str(folder / "uv"),
        "PIP_CACHE_DIR": str(folder / "pip"),
        "CCACHE_READONLY": "1",
        "CCACHE_NOSTATS": "1",
        "CCACHE_TEMPDIR": str(folder / "ccache"),
    }
