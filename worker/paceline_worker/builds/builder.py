"""Prepares one side of a comparison from the cache, building what is missing."""

import contextlib
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from paceline_core.config.benchmark_snapshot import BenchmarkSnapshot
from paceline_core.errors import PacelineError, UnreachableError, is_disk_full
from paceline_core.git.mirror import Mirror
from paceline_core.settings import Settings
from paceline_worker.builds import trees
from paceline_worker.builds.cache import Cached
from paceline_worker.builds.environments import Build, Environments
from paceline_worker.builds.ownership import give
from paceline_worker.builds.recipes import BuildSpec, activated, build_spec, recipe_at
from paceline_worker.watcher import Watcher


class BuildError(PacelineError):
    """A commit couldn't be built."""

    def __init__(self, commit: str, cause: Exception) -> None:
        super().__init__(f"The build of {commit[:10]} failed: {cause}")
        self.commit = commit


@contextlib.contextmanager
def blaming(commit: str) -> Iterator[None]:
    """Turns what goes wrong into that commit's `BuildError`, if it can be the commit's fault."""
    try:
        yield
    except UnreachableError:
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
    ) -> None:
        super().__init__(settings, watcher, keep)
        self.mirror, self.benchmarks, self.pool = mirror, benchmarks, pool
        self.made: dict[str, Build] = {}  # By commit.

    def build(self, commit: str, *, python: Path | None = None, private: bool = False) -> Build:
        """`python` is used as it is, with nothing installed or built.

        A `private` build is made afresh, shares no writable file with others, and is thrown away.
        """
        folder = self.enter_context(self._cache.scratch())
        root, scratch = folder / "src", self.scratch()
        benchmark_files = self.benchmarks.files(self.mirror)
        inputs = None
        with blaming(commit):
            self.mirror.obtain(commit)
            self.mirror.obtain_submodules(commit)
            recipe = recipe_at(self.mirror, commit, self.benchmarks, self.pool)
            # With nothing built, the checkout of a project that needs building can't be imported.
            unbuilt = python is not None and bool(recipe.build)
            if python is None:
                spec = build_spec(self.mirror, commit, recipe, self.benchmarks, self._user)
                python = self._environment(spec, folder, private)
                inputs = (recipe.build_inputs or ["."]) if spec.owns_environment else None
            if not root.exists():
                self.mirror.check_out(commit, root)
        trees.overlay(self.mirror, root, benchmark_files)
        if self._user:  # Last: from here on, the worker keeps out of it.
            give(root, self._user)
        variables = activated(self._inherited, python, root, recipe)
        paths = [root / path for path in recipe.path]
        build = Build(commit, python, root, paths, variables, scratch, unbuilt, self._user, inputs)
        self.made[commit] = replace(build, shared=benchmark_files, recipe=recipe.model_dump_json())
        return self.made[commit]

    def _environment(self, spec: BuildSpec, folder: Path, private: bool) -> Path:
        """Returns the environment's Python, and puts a built checkout, if any, in `folder/src`."""
        commit = spec.commit
        if private:
            self.mirror.check_out(commit, folder / "src")
            self._install(spec, folder, private=True)
            return folder / "env/bin/python"
        if not spec.owns_environment:
            return self._cached(spec, spec.key()).folder / "env/bin/python"
        cached = self._by_inputs(spec) or self._cached(
            spec, spec.key(commit), self.mirror.check_out
        )
        trees.link_tree(cached.folder / "src", folder / "src")
        if cached.commit != commit:
            changed = trees.differences(self.mirror, cached.commit, commit)
            trees.overlay(self.mirror, folder / "src", changed)
        return cached.folder / "env/bin/python"

    def _by_inputs(self, spec: BuildSpec) -> Cached | None:
        if not spec.recipe.build_inputs:
            return None
        cached = self._cached(spec, spec.inputs_key(self.mirror), self.mirror.check_out)
        if not self.mirror.has(cached.commit):
            return None
        changed = trees.differences(self.mirror, cached.commit, spec.commit)
        if stale := trees.stale_install(cached.folder / "src", cached.folder / "env", changed):
            self._watcher.log(f"That build installed an older {stale}, so it won't do after all.\n")
            return None
        return cached
