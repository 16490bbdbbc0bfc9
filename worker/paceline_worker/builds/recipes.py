"""A commit's `[environment]`, worked out: what to install, and what identifies the result."""

import hashlib
import json
import os
import platform
import string
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paceline_core.config.assumed import tools_for
from paceline_core.config.benchmark_snapshot import BenchmarkSnapshot, under
from paceline_core.config.project_file import Recipe
from paceline_core.config.recipes import requirements_at
from paceline_core.config.requirements import Requirements
from paceline_core.errors import PacelineError, did_you_mean
from paceline_core.git.mirror import Mirror
from paceline_core.git.repository import Repository, Submodules
from paceline_core.text import short_commit
from paceline_worker.builds.pythons import python_request
from paceline_worker.host.user import User
from paceline_worker.variables import explain_withheld


@dataclass(frozen=True)
class BuildSpec:
    """All that goes into one commit's environment, and the cache keys that follow from it."""

    commit: str
    recipe: Recipe
    python: str
    requirements: Requirements
    tools: Sequence[str] = ()  # What its suites need, in whichever version the rest allows.
    folder: str = "."  # The project's, in the checkout.
    submodules: Submodules = True
    large_files: Mapping[str, bool] = field(default_factory=dict)  # Whether each has its content.

    @property
    def label(self) -> str:
        return short_commit(self.commit)

    @property
    def owns_environment(self) -> bool:
        """Commits share an environment only if nothing of the checkout can go into it."""
        return bool(self.recipe.build) or self.requirements.local

    def key(self, *sources: object) -> str:
        recipe = self.recipe
        inputs: list[object] = [
            platform.machine(),
            self.python,
            self.requirements.texts,
            recipe.build,
        ]
        pointers = sorted(path for path, there in self.large_files.items() if not there)
        checkout = (self.folder, self.submodules, pointers if self.large_files else None)
        if self.owns_environment and checkout != (".", True, None):  # Older keys stay good.
            inputs.append(checkout)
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


def submodules_of(recipe: Recipe, repository: Repository) -> Submodules:
    """By their paths from the top of the repository."""
    wanted = recipe.submodules
    return wanted if isinstance(wanted, bool) else list(map(repository.from_top, wanted))


def build_spec(
    mirror: Mirror,
    commit: str,
    recipe: Recipe,
    benchmarks: BenchmarkSnapshot,
    user: User | None,
) -> BuildSpec:
    submodules = submodules_of(recipe, mirror)
    return BuildSpec(
        commit,
        recipe,
        python_request(recipe.python, user),
        requirements_at(mirror, commit, recipe, benchmarks),
        tools_for(benchmarks.project),
        mirror.folder,
        submodules,
        mirror.large_files(commit, submodules),
    )


def activated(
    inherited: dict[str, str], python: Path, checkout: Path, recipe: Recipe
) -> dict[str, str]:
    """Variables with a Python's environment active, and the recipe's own expanded on top."""
    variables = inherited | {
        "PATH": os.pathsep.join([str(python.parent), inherited.get("PATH", os.defpath)]),
        "VIRTUAL_ENV": str(python.parents[1]),
        "CHECKOUT": str(checkout),
    }
    own = {name: string.Template(text) for name, text in recipe.variables.items()}
    unknown = {name for text in own.values() for name in text.get_identifiers()} - variables.keys()
    # Left as it is written, `$NAME` would pass for the secret itself.
    if unknown and (said := explain_withheld(" ".join(unknown), installing=True)):
        raise PacelineError(f"`variables` in [environment] can't be expanded. {' '.join(said)}")
    return variables | {name: text.safe_substitute(variables) for name, text in own.items()}
