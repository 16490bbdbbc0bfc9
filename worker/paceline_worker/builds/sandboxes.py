"""The sandbox that `PACELINE_SANDBOX` asks for, before any build's folders are added to it."""

import os
import shutil
import sys
import time
from pathlib import Path

from uv import find_uv_bin

from paceline_core.settings import Settings
from paceline_worker.builds.pythons import python_folders, python_request
from paceline_worker.host import hardware
from paceline_worker.host.sandbox import Sandbox, SandboxError
from paceline_worker.host.user import User
from paceline_worker.processes import CommandError, run_logged
from paceline_worker.watcher import Watcher

_PACKAGE = Path(__file__).parents[1]
_TRIAL_SECONDS = 60


def open_sandbox(settings: Settings, user: User | None) -> Sandbox | None:
    """Raises unless a command can really be run in it."""
    if not settings.sandbox:
        return None
    if sys.platform != "linux":
        raise SandboxError("PACELINE_SANDBOX needs Linux. Use a Linux machine, or unset it.")
    if not (program := shutil.which("bwrap")):
        raise SandboxError(
            "PACELINE_SANDBOX needs bubblewrap 0.8 or later, and `bwrap` isn't on the path. "
            "Install it, as with `apt-get install bubblewrap`."
        )
    python, gigabytes = python_request(None, user), settings.sandbox_memory_gb
    sandbox = Sandbox(
        program,
        python,
        memory=int(gigabytes * 1e9) if gigabytes else hardware.most_memory(),
        processes=settings.sandbox_processes,
        private=(settings.home, settings.lock_dir, *([user.folder] if user else [])),
    ).reading(_PACKAGE, Path(find_uv_bin()), *python_folders(python), *_added(settings, user))
    deadline, command = time.monotonic() + _TRIAL_SECONDS, ["/bin/sh", "-c", ":"]
    try:
        run_logged(command, "A trial", Path("/"), {}, deadline, Watcher(), user, sandbox)
    except CommandError as error:
        raise SandboxError(f"The sandbox doesn't work. {error}") from error
    return sandbox


def _added(settings: Settings, user: User | None) -> list[Path]:
    names = filter(None, (settings.sandbox_folders or "").split(os.pathsep))
    paths = [Path(os.path.normpath(os.path.expanduser(name))) for name in names]
    for path in paths:
        if not (path.is_absolute() and os.path.exists(path) and (not user or user.may("r", path))):
            raise SandboxError(
                f"PACELINE_SANDBOX_FOLDERS names {path}, which measured code can't read. Give "
                "full paths that exist and are open to its user, with a colon between them."
            )
    return paths
