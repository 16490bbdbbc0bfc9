"""What can be told about a machine without timing anything."""

import ctypes
import os
import platform
import re
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from paceline_core import figures
from paceline_core.errors import PacelineError
from paceline_core.git.command import git
from paceline_core.settings import Settings
from paceline_core.text import plural
from paceline_worker.builds.mxnet_wheels import usual_wheel_obstacle
from paceline_worker.builds.sandboxes import open_sandbox
from paceline_worker.doctor.network_disks import on_network_disks
from paceline_worker.doctor.sandbox import try_walls
from paceline_worker.host import hardware
from paceline_worker.host.gpus import Gpu, GpuSurvey, survey_gpus
from paceline_worker.host.user import measuring_user, work_folder
from paceline_worker.variables import secret_variables

_LITTLE_DISK = 5e9


@dataclass(frozen=True)
class Finding:
    """The result of one check."""

    check: str
    state: Literal["ok", "warning", "problem"]
    detail: str
    figures: dict[str, float] = field(default_factory=dict)


def inspect(settings: Settings) -> list[Finding]:
    obstacle = mxnet_obstacle()
    return [
        _processor(),
        Finding("Memory", "ok", f"{figures.size(hardware.usable_memory())} usable"),
        _disk(settings),
        *_network_disks(settings),
        _git(),
        _user(settings),
        _sandbox(settings),
        _secrets(),
        Finding(
            "MXNet", "warning" if obstacle else "ok", obstacle or "its released builds can run"
        ),
        *_gpus(),
    ]


def mxnet_obstacle() -> str | None:
    """Why MXNet's released builds can't run here, and the cure."""
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return "most MXNet releases were built only for Linux on x86-64; use such a machine"
    for library, package in (("libgomp.so.1", "libgomp1"), ("libquadmath.so.0", "libquadmath0")):
        try:
            ctypes.CDLL(library)
        except OSError:
            return f"MXNet needs {library}; install it, as with `apt-get install {package}`"
    return None


def _processor() -> Finding:
    cores = hardware.cores()
    detail = f"{hardware.cpu_model()}, {plural(len(cores), 'core')}"
    governors = {
        file.read_text().strip()
        for file in Path("/sys/devices/system/cpu").glob("cpu*/cpufreq/scaling_governor")
    }
    if (load := os.getloadavg()[0]) > len(cores):
        return Finding("Processor", "warning", f"{detail}; a load of {load:.1f} will cost rounds")
    if governors - {"performance"}:
        advice = "`cpupower frequency-set -g performance` would steady its clock"
        return Finding("Processor", "warning", f"{detail}; {advice}")
    return Finding("Processor", "ok", detail)


def _disk(settings: Settings) -> Finding:
    try:
        cache = work_folder(settings, "cache")
    except PacelineError as error:
        return Finding("Disk", "problem", str(error))
    free = shutil.disk_usage(cache).free
    detail = f"{figures.size(free)} free in {cache.parent}"
    if free < _LITTLE_DISK:
        setting = "PACELINE_MEASURE_DIR" if settings.measure_as else "PACELINE_HOME"
        return Finding("Disk", "warning", f"{detail}; free some, or move {setting}")
    return Finding("Disk", "ok", detail)


def _network_disks(settings: Settings) -> list[Finding]:
    advice = "locks and SQLite aren't safe there, so move it to a local disk"
    return [Finding("Disk", "warning", f"{each}; {advice}") for each in on_network_disks(settings)]


def _git() -> Finding:
    try:
        version = git(Path("/"), "--version").decode().strip()
    except PacelineError as error:
        return Finding("git", "problem", str(error))
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < (2, 31):  # For settings in variables.
        return Finding("git", "problem", f"{version}; Paceline needs 2.31 or newer, so upgrade it")
    return Finding("git", "ok", version)


def _user(settings: Settings) -> Finding:
    try:
        user = measuring_user(settings)
    except PacelineError as error:
        return Finding("User", "problem", str(error))
    if user:
        return Finding("User", "ok", f"measured code runs as {user.name}, in {user.folder}")
    detail = "measured code runs as you; PACELINE_MEASURE_AS names a user for it"
    return Finding("User", "ok", detail)


def _sandbox(settings: Settings) -> Finding:
    if not settings.sandbox:
        detail = "off, so measured code can do all that its user can; see PACELINE_SANDBOX"
        return Finding("Sandbox", "ok", detail)
    try:
        sandbox = open_sandbox(settings, user := measuring_user(settings))
        assert sandbox
        try_walls(settings, sandbox, user)
    except PacelineError as error:
        return Finding("Sandbox", "problem", str(error))
    detail = f"holds, up to {figures.size(sandbox.memory)} and {sandbox.processes} processes"
    if not user and os.geteuid() == 0:
        advice = "code in it still owns root's files and devices, so set PACELINE_MEASURE_AS too"
        return Finding("Sandbox", "warning", f"{detail}; {advice}")
    return Finding("Sandbox", "ok", detail)


def _secrets() -> Finding:
    names = ", ".join(secret_variables()) or "none"
    detail = f"withheld from benchmarks: {names}; PACELINE_HIDE_VARIABLES names more"
    return Finding("Secrets", "ok", detail)


def _gpus() -> list[Finding]:
    try:
        survey = survey_gpus()
    except PacelineError:
        survey = GpuSurvey([], [])
    gpus, warnings = survey.gpus, list(survey.obstacles)
    if any(gpu.exclusive for gpu in gpus):
        warnings.append(
            "In exclusive mode a GPU holds one process, so the sides alternate as fresh processes, "
            "which is noisier. `nvidia-smi -c DEFAULT`, as root, lets them take turns."
        )
    warnings += dict.fromkeys(filter(None, map(usual_wheel_obstacle, gpus)))
    return [_gpus_found(gpus), *(Finding("GPU", "warning", warning) for warning in warnings)]


def _gpus_found(gpus: list[Gpu]) -> Finding:
    if not gpus:
        return Finding("GPU", "ok", "none to use; this machine can serve CPU pools")
    models = ", ".join(gpu.model + (" (exclusive)" if gpu.exclusive else "") for gpu in gpus)
    detail = f"{models}; driver {gpus[0].driver or 'unknown'}"
    if any(gpu.tenants() for gpu in gpus):
        return Finding("GPU", "warning", f"{detail}; other processes are using it")
    return Finding("GPU", "ok", detail)
