"""A commit's `[environment]`, worked out: what to install, and what identifies the result."""

import hashlib
import json
import os
import platform
import string
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paceline_core.config.assumed import recipe_for, tools_for
from paceline_core.config.benchmark_snapshot import BenchmarkSnapshot, under
from paceline_core.config.project_file import FILE_NAME, Recipe, parse_environment
from paceline_core.config.tree import Tree
from paceline_core.errors import PacelineError, did_you_mean
from paceline_core.git.repository import Repository
from paceline_core.text import short_commit
from paceline_worker.builds.pythons import python_request
from paceline_worker.builds.requirements import Requirements, read_requirements
from paceline_worker.host.user import User


@dataclass(frozen=True)
class BuildSpec:
    """All that goes into one commit's environment, and the cache keys that follow from it."""

    commit: str
    recipe: Recipe
    python: str
    requirements: Requirements
    tools: Sequence[str] = ()  # What its suites need, in whichever version the rest allows.

    @property
    def label(self) -> str:
        return short_commit(self.commit)

    @property
    def owns_environment(self) -> bool:
        """Commits share an environment only if nothing of the checkout can go into it."""
        return bool(self.recipe.build) or self.requirements.local

    def key(self, *sources: object) -> str:
        recipe = self.recipe
        inputs = [platform.machine(), self.python, self.requirements.texts, recipe.build]
        digest = hashlib.sha256(
            json.dumps([*inputs, recipe.variables, *sources, *self.tools]).encode()
        )
        return f"{'build' if self.owns_environment else 'env'}-{digest.hexdigest()[:20]}"

    def inputs_key(self, repository: Repository) -> str:
        """The same for all commits that agree on `build_inputs`."""
        entries = repository.entries(self.commit)
        found = under(self.recipe.build_inputs, entries)
        if not found:
            raise PacelineError(
                "`build_inputs` in [environment] matches no file, so no change would ever be "
                f"built.{did_you_mean(self.recipe.build_inputs[0], entries)}"
            )
        return self.key({path: [entry.mode, entry.sha] for path, entry in found.items()})


def recipe_at(
    repository: Repository, commit: str, benchmarks: BenchmarkSnapshot, pool: str
) -> Recipe:
    text = repository.read_text(commit, FILE_NAME)
    own = parse_environment(text, f"{FILE_NAME} at {commit[:10]}") if text else None

    def tree_with(path: str) -> Tree:
        tree = Tree.of_commit(repository, commit)
        return tree if tree.inside(path) else tree.beside(benchmarks.tree(repository), path)

    project = benchmarks.project
    return recipe_for(own or project.environment, pool, project, tree_with)


def requirements_at(
    repository: Repository, commit: str, recipe: Recipe, benchmarks: BenchmarkSnapshot
) -> Requirements:
    def read(path: str) -> str | None:
        text = repository.read_text(commit, path)
        return repository.read_text(benchmarks.commit, path) if text is None else text

    return read_requirements(recipe.requirements, read)


def build_spec(
    repository: Repository,
    commit: str,
    recipe: Recipe,
    benchmarks: BenchmarkSnapshot,
    user: User | None,
) -> BuildSpec:
    requirements = requirements_at(repository, commit, recipe, benchmarks)
    python = python_request(recipe.python, user)
    return BuildSpec(commit, recipe, python, requirements, tools_for(benchmarks.project))


def activated(
    inherited: dict[str, str], python: Path, checkout: Path, recipe: Recipe
) -> dict[str, str]:
    """Variables with a Python's environment active, and the recipe's own expanded on top."""
    variables = inherited | {
        "PATH": os.pathsep.join([str(python.parent), inherited.get("PATH", os.defpath)]),
        "VIRTUAL_ENV": str(python.parents[1]),
        "CHECKOUT": str(checkout),
    }
    own = recipe.variables.items()
    return variables | {
        name: string.Template(text).safe_substitute(variables) for name, text in own
    }
