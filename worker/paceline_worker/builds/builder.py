"""Prepares one side of a comparison from the cache, building what is missing."""

import contextlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from paceline_core.config.benchmark_snapshot import BenchmarkSnapshot
from paceline_core.config.ignored import Ignored
from paceline_core.config.project_file import Recipe
from paceline_core.config.recipes import recipe_at
from paceline_core.errors import PacelineError, UnreachableError, is_disk_full
from paceline_core.git import lfs
from paceline_core.git.mirror import Mirror
from paceline_core.git.repository import Entry
from paceline_core.settings import Settings
from paceline_worker.builds import trees
from paceline_worker.builds.cache import Cached
from paceline_worker.builds.environments import Build, Environments
from paceline_worker.builds.install import NoWheelError
from paceline_worker.builds.ownership import give
from paceline_worker.builds.pythons import given_python_folders, python_folders
from paceline_worker.builds.recipes import BuildSpec, activated, build_spec, submodules_of
from paceline_worker.host.sandbox import SandboxError
from paceline_worker.watcher import Watcher


class BuildError(PacelineError):
    """A commit couldn't be built."""

    def __init__(self, commit: str, cause: Exception) -> None:
        super().__init__(f"The build of {commit[:10]} failed: {cause}")
        self.commit = commit
        # For how many seconds it is worth trying again.
        self.patience = cause.patience if isinstance(cause, NoWheelError) else 0


@contextlib.contextmanager
def blaming(commit: str) -> Iterator[None]:
    """Turns what goes wrong into that commit's `BuildError`, if it can be the commit's fault."""
    try:
        yield
    except (UnreachableError, SandboxError):
        raise
    except PacelineError as error:
        if is_disk_full(error):  # No fault of the commit, which may be a series' reference.
            raise
        raise BuildError(commit, error) from error


class Builder(Environments):
    """A source of builds of one project's commits, for one pool."""

    def __init__(
        self,
        settings: Settings,
        mirror: Mirror,
        benchmarks: BenchmarkSnapshot,
        pool: str,
        watcher: Watcher,
        keep: Collection[str] = (),
        *,
        background: bool = False,
        urgent: bool = True,
    ) -> None:
        super().__init__(settings, watcher, keep, background=background, urgent=urgent)
        self._ignored = Ignored(mirror, benchmarks)
        self.mirror, self.benchmarks, self.pool = mirror, benchmarks, pool
        self.made: dict[str, Build] = {}  # By commit.
        # Checkouts borrow the mirror's objects, and builds ask git for their version.
        self._sandbox = self._sandbox and self._sandbox.reading(mirror.path / "objects")

    def build(self, commit: str, *, python: Path | None = None, private: bool = False) -> Build:
        """`python` is used as it is, with nothing installed or built.

        A `private` build is made afresh, shares no writable file with others, and is thrown away.
        """
        mirror, folder = self.mirror, self.enter_context(self._cache.scratch())
        top, scratch = folder / "src", self.scratch()
        benchmark_files = self._benchmark_files()
        inputs, ready_made = None, False
        needed = given_python_folders(python) if python else []
        with blaming(commit):
            recipe = self._obtain(commit)
            submodules = submodules_of(recipe, mirror)
            # With nothing built, the checkout of a project that needs building can't be imported.
            unbuilt = python is not None and bool(recipe.build)
            if python is None:
                spec = build_spec(mirror, commit, recipe, self.benchmarks, self._user)
                python = self._own_or_stand_ins(spec, folder, private)
                needed = [python.parents[2], *python_folders(spec.python)]
                inputs = (recipe.build_inputs or ["."]) if spec.owns_environment else None
                ready_made = bool(spec.requirements.per_commit)
            if not top.exists():
                mirror.check_out(commit, top, submodules)
        root = trees.real_folder(top, mirror.folder)
        trees.overlay(mirror, top, benchmark_files)
        if self._user:  # Last: from here on, the worker keeps out of it.
            give(top, self._user)
        large_files = mirror.large_files(commit, submodules).items()
        self.made[commit] = Build(
            commit,
            python,
            root,
            [Path(os.path.normpath(root / path)) for path in recipe.path],
            activated(self._inherited, python, root, recipe),
            scratch,
            installed_first=unbuilt,
            user=self._user,
            inputs=inputs,
            shared=benchmark_files,
            recipe=recipe.model_dump_json(),
            folder=mirror.folder,
            ready_made=ready_made,
            pointers=[mirror.from_folder(path) for path, there in large_files if not there],
            private=private,
            sandbox=self._measuring_sandbox(needed, [top, scratch]),
        )
        return self.made[commit]

    def _own_or_stand_ins(self, spec: BuildSpec, folder: Path, private: bool) -> Path:
        commit = spec.commit
        if private or (other := self._ignored.stand_in(commit)) == commit:
            return self._environment(spec, commit, folder, private)
        if spec.requirements.per_commit:  # CI may have built either of the two, and not the other.
            with contextlib.suppress(NoWheelError):
                return self._environment(spec, commit, folder, private)
        spec = build_spec(self.mirror, other, self._obtain(other), self.benchmarks, self._user)
        return self._environment(spec, commit, folder, private)

    def _obtain(self, commit: str) -> Recipe:
        """Fetches a commit and what its recipe needs of it."""
        self.mirror.obtain(commit)
        recipe = recipe_at(self.mirror, commit, self.benchmarks, self.pool)
        self.mirror.obtain_parts(commit, submodules_of(recipe, self.mirror))
        return recipe

    def _benchmark_files(self) -> dict[str, Entry]:
        files = self.benchmarks.files(self.mirror)
        missing = lfs.missing(self.mirror, self.benchmarks.commit)
        if files.keys() & map(self.mirror.from_folder, missing):
            self.mirror.obtain_parts(self.benchmarks.commit, False)
        return files

    def _environment(self, spec: BuildSpec, commit: str, folder: Path, private: bool) -> Path:
        """Returns the environment's Python, and puts a built checkout, if any, in `folder/src`."""
        if private:
            self._check_out(spec, folder / "src")
            self._install(spec, folder, private=True)
            return folder / "env/bin/python"
        if not spec.owns_environment:
            return self._cached(spec, spec.key()).folder / "env/bin/python"
        cached = self._by_inputs(spec) or self._cached(spec, spec.key(spec.commit), self._check_out)
        # Only another user is kept from writing through a link, into the finished build.
        linking = bool(self._user) or not self._sandbox
        trees.copy_tree(cached.folder / "src", folder / "src", linking=linking)
        if cached.commit != commit:
            changed = trees.differences(self.mirror, cached.commit, commit)
            trees.overlay(self.mirror, folder / "src", changed, spec.submodules)
        return cached.folder / "env/bin/python"

    def _by_inputs(self, spec: BuildSpec) -> Cached | None:
        if not spec.recipe.build_inputs:
            return None
        cached = self._cached(spec, spec.inputs_key(self.mirror), self._check_out)
        if not self.mirror.has(cached.commit):
            return None
        paths = trees.differences(self.mirror, cached.commit, spec.commit)
        changed = list(map(self.mirror.from_top, paths))
        if stale := trees.stale_install(cached.folder / "src", cached.folder / "env", changed):
            self._watcher.log(f"That build installed an older {stale}, so it won't do after all.\n")
            return None
        return cached

    def _check_out(self, spec: BuildSpec, folder: Path) -> None:
        self.mirror.check_out(spec.commit, folder, spec.submodules)
