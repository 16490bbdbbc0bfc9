"""Makes an environment with uv and runs a project's build commands in it."""

import posixpath
import re
import time
from dataclasses import replace
from pathlib import Path

from uv import find_uv_bin

from paceline_core.errors import PacelineError
from paceline_worker.builds.ownership import handed_over
from paceline_worker.builds.pythons import python_folders
from paceline_worker.builds.recipes import BuildSpec, activated
from paceline_worker.builds.trees import clear, is_editable, real_folder
from paceline_worker.host.sandbox import Sandbox
from paceline_worker.host.user import User, with_home
from paceline_worker.processes import CommandError, run_logged
from paceline_worker.variables import explain_withheld, inherited_variables
from paceline_worker.watcher import Watcher

# S3 answers 403 for a file that isn't there.
_ABSENT = re.compile(r"\(40[34] |not found|no version of|No such file|does not exist")
_NO_FILE = re.compile(r"No such file|: (command )?not found|Read-only file system")
_HIDDEN_FILES = (
    "In the sandbox, a build sees only the system and its own folders, and writes only to those. "
    "To let it read another, name that in the worker's PACELINE_SANDBOX_FOLDERS."
)


class NoWheelError(PacelineError):
    """What `$COMMIT` in the requirements names isn't there, or not yet."""

    def __init__(self, output: str, patience: float) -> None:
        super().__init__(
            "its wheel isn't there. Check that CI has built it, and the address in `requirements`; "
            f"`wheel_timeout` in [environment] says how long to wait.\n{output}"
        )
        self.patience = patience


def install(
    spec: BuildSpec,
    folder: Path,
    extra: dict[str, str],
    watcher: Watcher,
    user: User | None,
    sandbox: Sandbox | None,
) -> None:
    """Fills `folder/env`. `folder/src` holds the checkout, if the environment is to see one.

    A `user` does the work, and owns what is in `folder` only meanwhile.
    """
    recipe, uv = spec.recipe, find_uv_bin()
    (folder / "src").mkdir(exist_ok=True)
    source, python = real_folder(folder / "src", spec.folder), folder / "env/bin/python"
    for name, text in spec.requirements.texts.items():
        if name in spec.requirements.per_commit or not (source / name).is_file():
            clear(folder / "src", posixpath.normpath(f"{spec.folder}/{name}")).write_text(text)

    defaults = {
        "UV_PYTHON_PREFERENCE": "system",
        "UV_NO_WRAP": "1",
        # Paths under the build's folder look the same to ccache for every commit.
        "CCACHE_BASEDIR": str(folder),
        "CCACHE_NOHASHDIR": "1",
    }
    if spec.owns_environment or user or sandbox:
        # A build may write to installed files; as hard links they would change everywhere.
        extra = extra | {"UV_LINK_MODE": "copy"}
    inherited = inherited_variables(installing=True)
    if user or sandbox:
        # The environment is read-only afterwards, and needs its Python for as long as it lasts.
        defaults |= {"UV_COMPILE_BYTECODE": "1", "UV_PYTHON_INSTALL_DIR": str(folder / "python")}
        inherited = (user.at_home if user else with_home)(inherited, folder / "home")
    # Not `folder` itself, where the worker keeps what it knows of the build.
    own = [folder / name for name in ("src", "env", "python", "home")]
    if sandbox:
        for each in own:
            each.mkdir(exist_ok=True)
        sandbox = replace(sandbox, network=True).reading(*python_folders(spec.python)).writing(*own)
    variables = activated(defaults | inherited | extra, python, source, recipe)
    deadline = time.monotonic() + recipe.build_timeout

    def run(what: str, *command: str | Path) -> None:
        try:
            run_logged(command, what, source, variables, deadline, watcher, user, sandbox)
        except CommandError as error:
            hints = explain_withheld(str(error), installing=True)
            hints += [_HIDDEN_FILES] if sandbox and _NO_FILE.search(str(error)) else []
            raise CommandError("\n".join([str(error), *hints])) from error

    seed = ["--seed"] if recipe.build else []
    wanted = f"Python {recipe.python}" if recipe.python else "Python"
    venv = ("venv", "--quiet", "--no-project", "--python", spec.python, *seed, f"{folder}/env")
    with handed_over(own, user):
        run(f"Making an environment with {wanted} (is it installed?): uv", uv, *venv)
        run("Linking uv", "/bin/sh", "-c", 'ln -s "$0" "$1"', uv, python.parent / "uv")
        if file := spec.requirements.file:
            options = [f"--python={python}", f"--requirements={file}"]
            options += ["--refresh"] if spec.requirements.per_commit else []
            try:
                run("Installing the requirements: uv", uv, "pip", "install", *options)
            except CommandError as error:
                if _lacks_wheel(spec, said := str(error).partition("\n")[2]):
                    raise NoWheelError(said, recipe.wheel_timeout) from error
                raise
        if spec.tools:
            run(
                "Installing a suite's tools: uv",
                uv,
                "pip",
                "install",
                f"--python={python}",
                *spec.tools,
            )
        for command in recipe.build:
            watcher.log(f"$ {command}\n")
            run(f"`{command}`", "/bin/sh", "-ec", command)
        if (user or sandbox) and is_editable(folder / "src", folder / "env"):
            # Or a cached build would compile its imports in every round, and seem slower to start.
            run("Compiling", "/bin/sh", "-c", '"$0" -I -m compileall -qq . || true', python)


def _lacks_wheel(spec: BuildSpec, output: str) -> bool:
    return bool(spec.requirements.per_commit and spec.commit in output and _ABSENT.search(output))
