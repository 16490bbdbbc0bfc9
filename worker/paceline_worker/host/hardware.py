"""Facts about this host's processors and memory."""

import contextlib
import os
import platform
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import psutil

_USABLE_MEMORY = 0.9


@dataclass(frozen=True)
class Core:
    """A physical core, and those of its hardware threads that this process may use."""

    socket: int
    name: str
    cpus: tuple[int, ...]


def cpu_model() -> str:
    if sys.platform == "darwin":
        return (
            subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"]).decode().strip()
        )
    return parse_cpu_model(_read("/proc/cpuinfo")) or platform.machine()


def parse_cpu_model(cpuinfo: str) -> str:
    facts = dict(re.findall(r"^(.+?)[ \t]*: *(.*)$", cpuinfo.split("\n\n")[0], re.MULTILINE))
    name = re.sub(r"\((R|TM)\)| CPU\b| @ .*| \d+-Core| Processor", "", facts.get("model name", ""))
    name = " ".join(name.split())
    if "CPU part" in facts:
        return f"Arm {facts.get('CPU implementer')}/{facts['CPU part']}"
    if name and not re.search(r"\d{3}", name):
        # Hypervisors give generations of processors one name, such as "AMD EPYC".
        return f"{name} (family {facts.get('cpu family')} model {facts.get('model')})"
    return name


def cores() -> list[Core]:
    allowed = os.sched_getaffinity(0) if sys.platform == "linux" else range(os.cpu_count() or 1)
    found: dict[tuple[int, str], list[int]] = {}
    for cpu in sorted(allowed):
        topology = f"/sys/devices/system/cpu/cpu{cpu}/topology"
        socket = int(_read(f"{topology}/physical_package_id") or 0)
        siblings = _read(f"{topology}/thread_siblings_list") or str(cpu)
        found.setdefault((socket, siblings), []).append(cpu)
    return [Core(socket, name, tuple(cpus)) for (socket, name), cpus in found.items()]


def socket_cores() -> int:
    return max(Counter(core.socket for core in cores()).values())


def usable_memory() -> int:
    """Bytes that measuring can take without endangering the worker, inside a container too."""
    return _share_of(psutil.virtual_memory().available)


def most_memory() -> int:
    """As `usable_memory`, if nothing else were running."""
    return _share_of(psutil.virtual_memory().total)


def _share_of(available: int) -> int:
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):
        if (text := _read(f"/sys/fs/cgroup/{limit}")).isdigit():
            available = min(available, int(text) - psutil.Process().memory_info().rss)
    return int(available * _USABLE_MEMORY)


def _read(path: str) -> str:
    with contextlib.suppress(OSError):
        return Path(path).read_text().strip()
    return ""
