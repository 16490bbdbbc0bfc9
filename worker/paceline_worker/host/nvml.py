"""NVIDIA GPUs, as NVML reports them. A query that it refuses loses only that fact."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pynvml

from paceline_core.errors import PacelineError

Capability = tuple[int, int]  # CUDA's compute capability: major, minor.


@dataclass(frozen=True)
class Gpu:
    """What one job gets: a whole NVIDIA GPU, or a MIG instance of one."""

    uuid: str
    model: str
    driver: str | None
    memory_bytes: int | None
    capability: Capability | None = None
    exclusive: bool = False  # Its compute mode admits one process at a time.

    def tenants(self) -> dict[int, int]:
        """Bytes that each process holds on this GPU, by process ID."""
        with contextlib.suppress(pynvml.NVMLError), _session():
            handle = pynvml.nvmlDeviceGetHandleByUUID(self.uuid)
            processes = pynvml.nvmlDeviceGetComputeRunningProcesses(handle)
            return {process.pid: process.usedGpuMemory or 0 for process in processes}
        return {}


@dataclass(frozen=True)
class Device:
    """A card or a MIG instance, whether or not it can be measured on."""

    names: list[str]  # What `CUDA_VISIBLE_DEVICES` may call it, besides a card's index.
    gpu: Gpu | None = None
    obstacle: str | None = None  # Why it can't be used, and the cure.
    instances: list["Device"] = field(default_factory=list)  # They stand in for a card under MIG.


def cards() -> list[Device]:
    """In the order of `nvidia-smi`."""
    try:
        with _session():
            return list(filter(None, map(_card, range(pynvml.nvmlDeviceGetCount()))))
    except pynvml.NVMLError as error:
        raise PacelineError(
            f"No GPU found: NVML says {str(error)!r}. Check that `nvidia-smi` works here; "
            "a container needs `--gpus all`."
        ) from error


@contextlib.contextmanager
def _session() -> Iterator[None]:
    pynvml.nvmlInit()
    try:
        yield
    finally:
        pynvml.nvmlShutdown()


def _ask(query: Callable[..., Any], *arguments: object) -> Any:
    """None if the driver refuses the query, or is too old to have it."""
    with contextlib.suppress(pynvml.NVMLError):
        return query(*arguments)
    return None


def _card(index: int) -> Device | None:
    try:
        card = pynvml.nvmlDeviceGetHandleByIndex(index)
        uuid = pynvml.nvmlDeviceGetUUID(card)
    except pynvml.NVMLError as error:
        if error.value == pynvml.NVML_ERROR_NO_PERMISSION:
            return None  # NVML counts even the cards that this process is denied.
        return Device([], obstacle=f"GPU {index} doesn't answer: NVML says {str(error)!r}.")
    # Without a name, the UUID keeps its results apart from those of other models.
    model = _ask(pynvml.nvmlDeviceGetName, card) or uuid
    current, _pending = _ask(pynvml.nvmlDeviceGetMigMode, card) or (None, None)
    if current != pynvml.NVML_DEVICE_MIG_ENABLE:
        return _device(card, card, [uuid], model)
    if instances := list(_instances(card, uuid, model)):
        return Device([uuid], instances=instances)
    obstacle = (
        f"{model} ({uuid}) is in MIG mode, with no instance that this process may use. "
        "Make one with `nvidia-smi mig -cgi PROFILE -C`, or turn MIG off."
    )
    return Device([uuid], obstacle=obstacle)


def _instances(card: Any, card_uuid: str, card_model: str) -> Iterator[Device]:
    # The count is of possible instances, and those that exist may have any of the indexes.
    for index in range(_ask(pynvml.nvmlDeviceGetMaxMigDeviceCount, card) or 0):
        handle = _ask(pynvml.nvmlDeviceGetMigDeviceHandleByIndex, card, index)
        if handle is not None and (uuid := _ask(pynvml.nvmlDeviceGetUUID, handle)):
            gpu_instance = _ask(pynvml.nvmlDeviceGetGpuInstanceId, handle)
            compute_instance = _ask(pynvml.nvmlDeviceGetComputeInstanceId, handle)
            names = [uuid, f"MIG-{card_uuid}/{gpu_instance}/{compute_instance}"]
            yield _device(card, handle, names, _instance_model(handle, uuid, card_model))


def _instance_model(handle: Any, uuid: str, card_model: str) -> str:
    """It must tell sizes apart, since results are kept by model."""
    name: str = _ask(pynvml.nvmlDeviceGetName, handle) or ""
    if "MIG" in name:
        return name
    if size := _ask(pynvml.nvmlDeviceGetAttributes, handle):
        slices = f"{size.computeInstanceSliceCount}c.{size.gpuInstanceSliceCount}g"
        return f"{card_model} MIG {slices}.{size.memorySizeMB}mb"
    return f"{card_model} {uuid}"


def _device(card: Any, handle: Any, names: list[str], model: str) -> Device:
    """Under MIG the card's memory is for privileged callers only, so `handle` is asked."""
    mode = _ask(pynvml.nvmlDeviceGetComputeMode, handle)
    if mode is None:  # Older drivers keep the mode by card.
        mode = _ask(pynvml.nvmlDeviceGetComputeMode, card)
    if mode == pynvml.NVML_COMPUTEMODE_PROHIBITED:
        obstacle = (
            f"{model} ({names[0]}) is in the compute mode 'prohibited', so no process can use it. "
            "`nvidia-smi -c DEFAULT`, as root, changes that."
        )
        return Device(names, obstacle=obstacle)
    memory = _ask(pynvml.nvmlDeviceGetMemoryInfo, handle)
    gpu = Gpu(
        uuid=names[0],
        model=model,
        driver=_ask(pynvml.nvmlSystemGetDriverVersion),
        memory_bytes=memory.total if memory else None,
        capability=_ask(pynvml.nvmlDeviceGetCudaComputeCapability, card),
        exclusive=mode == pynvml.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS,
    )
    return Device(names, gpu)
