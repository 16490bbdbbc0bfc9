"""What a command can see and do under bubblewrap. Whatever isn't named here isn't there."""

import glob
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from paceline_core import figures
from paceline_core.errors import PacelineError

# Short, as the names of multiprocessing's sockets begin with TMPDIR, and can't pass 107 bytes.
HOME = Path("/sandbox")
ITS_LIMIT = "the sandbox's limit"

_PROGRAMS = ("/usr", "/bin", "/sbin", "/lib*")
# Not all of /etc: a worker that is root owns the keys and the passwords there.
_SYSTEM_SETTINGS = """
    alternatives fonts group hosts ld.so.* locale.alias localtime mime.types nsswitch.conf OpenCL
    os-release passwd protocols python3* services timezone debian_version
    ca-certificates crypto-policies pki/ca-trust pki/tls/cert* ssl/cert* ssl/openssl.cnf
"""
_INSTALL_SETTINGS = "gai.conf host.conf resolv.conf pip.conf uv"
# Frameworks size their thread pools and blocks by these, and CUDA finds its cards.
_HARDWARE = "bus class devices module fs/cgroup kernel/mm"
_GPUS = ("/dev/nvidia*", "/dev/dxg")
_NOBODY = "65534"
_CURES = {
    "Unknown option": "Install bubblewrap 0.8 or later.",
    "setuid": "Install a bubblewrap that isn't setuid, and allow user namespaces.",
    "execvp|shared libraries|source path": (
        "Name what is missing in PACELINE_SANDBOX_FOLDERS, and let measured code's user read it."
    ),
}
_ANY_CURE = (
    "Let the user make namespaces and mount in them: see `user.max_user_namespaces`, an AppArmor "
    "profile for bwrap on Ubuntu, and a container's security options, in docs/sandbox.md."
)


class SandboxError(PacelineError):
    """The sandbox can't start, through no fault of a commit's."""

    @classmethod
    def of_bwrap(cls, output: bytes) -> Self:
        said = " ".join(output.decode(errors="replace").split())[-500:] or "bwrap said nothing"
        cure = next((cure for sign, cure in _CURES.items() if re.search(sign, said)), _ANY_CURE)
        return cls(f"The sandbox can't start ({said}). {cure}")


@dataclass(frozen=True)
class Sandbox:
    """One command's view of the host, and its limits."""

    program: str  # bwrap.
    python: str  # Runs the supervisor, as the first process inside.
    memory: int  # Bytes.
    processes: int  # With their threads.
    private: tuple[Path, ...]  # Only parts of these may be shown.
    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    home: Path | None = None  # Shown at HOME.
    network: bool = False

    def reading(self, *paths: Path) -> Self:
        return replace(self, readable=(*self.readable, *paths))

    def writing(self, *paths: Path) -> Self:
        return replace(self, writable=(*self.writable, *paths))

    def shows(self, path: Path) -> bool:
        """Wherever links lead."""
        shown = (*_found(*_PROGRAMS), *self.readable, *self.writable)
        return any(path.resolve().is_relative_to(each.resolve()) for each in shown)

    def describe_limit(self, name: str) -> str:
        limit, setting = {
            "memory": (f"{figures.size(self.memory)} of memory", "MEMORY_GB"),
            "processes": (f"{self.processes} processes and threads", "PROCESSES"),
        }[name]
        return f"{ITS_LIMIT} of {limit} (PACELINE_SANDBOX_{setting})"

    def options(self, uid: int) -> list[str]:
        """bwrap's, when that user starts it."""
        options = ["--unshare-user", "--disable-userns", "--cap-drop", "ALL"]
        options += ["--unshare-pid", "--as-pid-1", "--unshare-ipc", "--unshare-uts"]
        options += [] if self.network else ["--unshare-net"]
        options += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm", "--tmpfs", "/tmp"]
        if uid == 0:
            # Root needs no capability to write to /proc/sys. And tar, as root, expects some.
            options += ["--ro-bind", "/proc/sys", "/proc/sys", "--uid", _NOBODY, "--gid", _NOBODY]
        for device in map(str, _found(*_GPUS)):
            options += ["--dev-bind", device, device]
        options += self._mounts()
        options += ["--bind", str(self.home), str(HOME)] if self.home else []
        return [*options, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/"]

    def _mounts(self) -> list[str]:
        settings = f"{_SYSTEM_SETTINGS} {_INSTALL_SETTINGS if self.network else ''}"
        programs = _found(*_PROGRAMS)
        system = _found(*(f"/etc/{name}" for name in settings.split()))
        system += _found(*(f"/sys/{name}" for name in _HARDWARE.split()))
        readable, options = {*programs, *system, *self.readable}, []
        for path in sorted({*readable, *self.writable}):  # A folder before what is in it.
            self._check_private(path)
            if path in self.writable:
                options += ["--bind", str(path), str(path)]
            elif path in programs and path.is_symlink():
                options += ["--symlink", os.readlink(path), str(path)]
            elif readable.isdisjoint(path.parents):
                options += ["--ro-bind-try", str(path), str(path)]
        return options

    def _check_private(self, shown: Path) -> None:
        real = shown.resolve()
        if folder := next((each for each in self.private if each.is_relative_to(real)), None):
            raise SandboxError(
                f"The sandbox would show {shown}, and so Paceline's own {folder}. Move that "
                "elsewhere, or name a smaller folder in PACELINE_SANDBOX_FOLDERS."
            )


def _found(*patterns: str) -> list[Path]:
    return [Path(name) for pattern in patterns for name in glob.glob(pattern)]
