"""The GPUs that this process may use, and one job's claim on one."""

import contextlib
import os
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

from paceline_core.errors import PacelineError
from paceline_worker.host.cores import Host
from paceline_worker.host.holding import holding
from paceline_worker.host.nvml import Device, Gpu, cards
from paceline_worker.watcher import Watcher

__all__ = ["Gpu", "GpuSurvey", "claim_gpu", "find_gpus", "survey_gpus"]

_VISIBLE = "CUDA_VISIBLE_DEVICES"


@dataclass(frozen=True)
class GpuSurvey:
    """The GPUs that can be used, and why others can't."""

    gpus: list[Gpu]
    obstacles: list[str]

    def required(self) -> list[Gpu]:
        """There is at least one, or it is an error."""
        if self.gpus:
            return self.gpus
        if self.obstacles:
            raise PacelineError(f"No GPU can be used. {' '.join(self.obstacles)}")
        raise PacelineError(f"No GPU found. Check `nvidia-smi` and {_VISIBLE}.")


def survey_gpus() -> GpuSurvey:
    """Within `CUDA_VISIBLE_DEVICES`, and in its order. It is an error if NVML doesn't start."""
    visible = os.environ.get(_VISIBLE)
    chosen = cards() if visible is None else _listed(visible, cards())
    devices = [device for each in chosen for device in each.instances or [each]]
    return GpuSurvey(
        gpus=list(dict.fromkeys(device.gpu for device in devices if device.gpu)),
        obstacles=[device.obstacle for device in devices if device.obstacle],
    )


def find_gpus() -> list[Gpu]:
    return survey_gpus().required()


@contextlib.contextmanager
def claim_gpu(host: Host, watcher: Watcher) -> Iterator[Gpu]:
    """Waits for a GPU that no other job of Paceline's holds."""
    gpus = find_gpus()
    while True:
        for gpu in gpus:
            # The older form of a MIG instance's name has slashes.
            with host.lock(gpu.uuid.replace("/", "-")) as lock:
                if lock.try_take():
                    with holding(lock):
                        yield gpu
                    return
        watcher.check()
        time.sleep(0.2)


def _listed(visible: str, present: list[Device]) -> list[Device]:
    """As in CUDA, an invalid entry ends the list, and a repeated one voids it."""
    chosen: list[Device] = []
    for entry in map(str.strip, visible.split(",")):
        if entry in ("", "-1"):  # The usual ways to hide GPUs on purpose.
            break
        device = _named(entry, present)
        if device is None:
            obstacle = (
                f"{entry!r} in {_VISIBLE} doesn't name exactly one GPU, which also hides those "
                "after it. `nvidia-smi -L` lists them."
            )
            return [*chosen, Device([], obstacle=obstacle)]
        if device in chosen:
            obstacle = f"{_VISIBLE} names {entry!r} twice, which hides all GPUs. Name it once."
            return [Device([], obstacle=obstacle)]
        chosen.append(device)
    return chosen


def _named(entry: str, present: list[Device]) -> Device | None:
    if number := re.match(r"\+?[0-9]+", entry):  # CUDA ignores what follows the digits.
        index = int(number[0])
        return present[index] if index < len(present) else None
    if not entry.startswith(("GPU-", "MIG-")):
        return None
    devices = [device for card in present for device in (card, *card.instances)]
    found = [each for each in devices if any(name.startswith(entry) for name in each.names)]
    return found[0] if len(found) == 1 else None
