"""The unprivileged user that measured code runs as, if `PACELINE_MEASURE_AS` names one."""

import os
import pwd
import stat
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from uv import find_uv_bin

from paceline_core.errors import PacelineError
from paceline_core.settings import Settings

_PACKAGE = Path(__file__).parents[1]
# These lead to the worker's own files.
_PERSONAL = ("XDG_", "SSH_AUTH_SOCK", "UV_CACHE_DIR", "PIP_CACHE_DIR", "CCACHE_DIR")


@dataclass(frozen=True)
class User:
    """An account that measured code runs as, in place of the worker's own."""

    name: str
    uid: int
    gid: int
    groups: tuple[int, ...]
    folder: Path  # Sources and builds. The user can read it, and the worker's home not at all.

    def may(self, right: Literal["r", "w", "x"], path: Path | str) -> bool:
        """Asks the kernel, as modes don't tell all."""
        return not subprocess.call(["/bin/sh", "-c", f'test -{right} "$0"', path], **self.options())

    def options(self) -> dict[str, Any]:
        """For `subprocess`, to run a command of Paceline's own."""
        identity = {"user": self.uid, "group": self.gid, "extra_groups": self.groups}
        return {"cwd": "/", "env": {}, **identity}

    def at_home(self, variables: dict[str, str], home: Path) -> dict[str, str]:
        """The worker's variables, made this user's."""
        folders = variables.get("PATH", os.defpath).split(os.pathsep)
        return with_home(variables, home) | {
            "PATH": os.pathsep.join(folder for folder in folders if self.may("x", folder)),
            **dict.fromkeys(("USER", "LOGNAME"), self.name),
        }


def with_home(variables: dict[str, str], home: Path) -> dict[str, str]:
    """For code that can't get into the worker's own folders."""
    kept = {name: value for name, value in variables.items() if not name.startswith(_PERSONAL)}
    return kept | dict.fromkeys(("HOME", "TMPDIR"), str(home))


def measuring_user(settings: Settings) -> User | None:
    """Raises unless the user can do the work, and can be kept from the worker's own files."""
    if (name := settings.measure_as) is None:
        return None
    try:
        entry = pwd.getpwnam(name)
    except KeyError:
        raise PacelineError(
            f"PACELINE_MEASURE_AS is {name!r}, but there is no such user. Add one, as with "
            "`useradd --system NAME`, or unset it."
        ) from None
    if entry.pw_uid in (0, os.geteuid()):
        raise PacelineError(
            f"PACELINE_MEASURE_AS is {name!r}, who can do all that Paceline itself can. "
            "Name another, unprivileged user, or unset it."
        )
    groups = tuple(os.getgrouplist(name, entry.pw_gid))
    user = User(name, entry.pw_uid, entry.pw_gid, groups, settings.measure_dir)
    if not _can_control(user):
        raise PacelineError(
            f"Paceline may not run and control processes of {name!r}, as PACELINE_MEASURE_AS "
            "asks. Start it as root, on Linux; in a container, with the capabilities CHOWN, "
            "DAC_OVERRIDE, FOWNER, KILL, SETGID, SETUID and SYS_NICE."
        )
    os.umask(0o022)  # The user has to read what is made for it, and mustn't write to it.
    _check_own_files(user, settings.folder())
    _prepare_folder(user)
    return user


def work_folder(settings: Settings, name: str) -> Path:
    """A folder of local state that measured code has to read."""
    if not (user := measuring_user(settings)):
        return settings.folder(name)
    (user.folder / name).mkdir(exist_ok=True)
    return user.folder / name


def _can_control(user: User) -> bool:
    if sys.platform != "linux" or os.geteuid() != 0:
        return False
    try:
        with subprocess.Popen(
            ["/bin/sh", "-c", "read _"], stdin=subprocess.PIPE, **user.options()
        ) as trial:
            assert trial.stdin
            os.fchown(trial.stdin.fileno(), user.uid, user.gid)
            os.fchmod(trial.stdin.fileno(), 0o600)
            os.sched_setaffinity(trial.pid, os.sched_getaffinity(0))
            trial.kill()
    except OSError:
        return False
    return True


def _check_own_files(user: User, home: Path) -> None:
    if user.may("x", home):
        raise PacelineError(
            f"{user.name!r} can get into {home}, where Paceline keeps its secrets. Close it with "
            "`chmod 700`, or set PACELINE_HOME to another folder."
        )
    for path in (_PACKAGE, Path(find_uv_bin())):
        if not user.may("x", path) or _can_replace(user, path):
            raise PacelineError(
                f"{user.name!r} has to read {path}, and mustn't be able to change it. "
                "Install Paceline as root, in a folder such as /opt/paceline."
            )


def _prepare_folder(user: User) -> None:
    cure = "Set PACELINE_MEASURE_DIR to a folder of root's that all can read, outside the home."
    try:
        user.folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise PacelineError(f"Can't make {user.folder}: {error.strerror}. {cure}") from error
    if not user.may("x", user.folder):
        raise PacelineError(f"{user.name!r} can't get into {user.folder}. {cure}")
    if _can_replace(user, user.folder):
        raise PacelineError(f"{user.name!r} could change the builds in {user.folder}. {cure}")


def _can_replace(user: User, path: Path) -> bool:
    for each in (path, *path.parents):
        facts = each.stat()
        guarded = each != path and facts.st_mode & stat.S_ISVTX  # As /tmp is.
        if facts.st_uid == user.uid or (not guarded and user.may("w", each)):
            return True
    return False
