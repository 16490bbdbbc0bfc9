"""NVIDIA GPUs, as NVML reports them."""

import contextlib
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pynvml

from paceline_core.errors import PacelineError
from paceline_worker.host.cores import Host
from paceline_worker.watcher import Watcher


@dataclass(frozen=True)
class Gpu:
    """One NVIDIA GPU."""

    uuid: str
    model: str
    driver: str
    memory_bytes: int
    exclusive: bool = False  # Its compute mode admits one process at a time.

    def tenants(self) -> dict[int, int]:
        """Bytes that each process holds on this GPU, by process ID."""
        with contextlib.suppress(pynvml.NVMLError), _nvml():
            processes = pynvml.nvmlDeviceGetComputeRunningProcesses(self._handle())
            return {process.pid: process.usedGpuMemory or 0 for process in processes}
        return {}

    def _handle(self) -> Any:
        return pynvml.nvmlDeviceGetHandleByUUID(self.uuid)


def find_gpus() -> list[Gpu]:
    """The GPUs that `CUDA_VISIBLE_DEVICES` allows. There is at least one, or it is an error."""
    try:
        with _nvml():
            gpus = [_describe(index) for index in range(pynvml.nvmlDeviceGetCount())]
    except pynvml.NVMLError as error:
        raise PacelineError(
            f"No GPU found: NVML says {str(error)!r}. Check that `nvidia-smi` works here; "
            "a container needs `--gpus all`."
        ) from error
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        names = [name.strip() for name in visible.split(",") if name.strip()]
        gpus = [
            gpu
            for index, gpu in enumerate(gpus)
            if any(name == str(index) or gpu.uuid.startswith(name) for name in names)
        ]
    if not gpus:
        raise PacelineError("No GPU found. Check `nvidia-smi` and CUDA_VISIBLE_DEVICES.")
    return gpus


@contextlib.contextmanager
def claim_gpu(host: Host, watcher: Watcher) -> Iterator[Gpu]:
    """Waits for a GPU that no other job of Paceline's holds."""
    gpus = find_gpus()
    while True:
        for gpu in gpus:
            with host.lock(gpu.uuid) as lock:
                if lock.try_take():
                    yield gpu
                    return
        watcher.check()
        time.sleep(0.2)


@contextlib.contextmanager
def _nvml() -> Iterator[None]:
    pynvml.nvmlInit()
    try:
        yield
    finally:
        pynvml.nvmlShutdown()


def _describe(index: int) -> Gpu:
    handle = pynvml.nvmlDeviceGetHandleByIndex(index)
    return Gpu(
        uuid=pynvml.nvmlDeviceGetUUID(handle),
        model=pynvml.nvmlDeviceGetName(handle),
        driver=pynvml.nvmlSystemGetDriverVersion(),
        memory_bytes=pynvml.nvmlDeviceGetMemoryInfo(handle).total,
    )
