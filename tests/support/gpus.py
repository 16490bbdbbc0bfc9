"""Stand-ins for NVIDIA's two driver libraries, which any process finds by LD_LIBRARY_PATH."""

import ctypes
import subprocess
from dataclasses import dataclass

import pynvml

from tests.support.services import require

MODEL, DRIVER, MEMORY = "Stand-in GPU", "999.1", 16 * 2**30
TENANT_BYTES = 2**30
PROHIBITED, EXCLUSIVE = 2, 3  # NVML's compute modes.


@dataclass(frozen=True)
class Card:
    uuid: str
    mode: int = 0
    capability: tuple[int, int] = (8, 0)
    # Under MIG: by index, each instance's UUID and its number of slices, of 1 GiB each.
    instances: dict[int, tuple[str, int]] | None = None
    refuses: str = ""  # Queries, such as "GetName GetMemoryInfo". Its instances refuse them too.


TWO_CARDS = (Card("GPU-aaaa"), Card("GPU-bbbb"))

# A process is on a GPU while the file TENANTS/<GPU's UUID>/<its ID> exists.
_SOURCE = r"""
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { INVALID = 2, UNSUPPORTED = 3, NO_PERMISSION = 4, NOT_FOUND = 6, TOO_SMALL = 7 };
typedef unsigned long long bytes;
struct process { unsigned pid; bytes used; unsigned gpu_instance, compute_instance; };
struct attributes { unsigned engines[6], gpu_slices, compute_slices; bytes megabytes; };
typedef struct { char *uuid, *refuses; int card, index, slices, mig, mode, major, minor; } device;
static device devices[] = {DEVICES}; /* Cards come first. Only an instance has slices. */

#define EACH(d) for (device *d = devices; d < devices + sizeof devices / sizeof *d; d++)
#define REFUSABLE(query) if (strstr(gpu->refuses, query)) return NO_PERMISSION
static int put(char *to, const char *text) { strcpy(to, text); return 0; }

int nvmlInitWithFlags(unsigned flags) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlSystemGetDriverVersion(char *to, unsigned size) { return put(to, DRIVER); }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = CARDS; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, device **to) {
    device *gpu = *to = devices + index;
    REFUSABLE("GetHandleByIndex");
    return 0;
}
int nvmlDeviceGetHandleByUUID(char *uuid, device **to) {
    EACH(gpu) if (!strcmp(gpu->uuid, uuid)) return *to = gpu, 0;
    return NOT_FOUND;
}
int nvmlDeviceGetUUID(device *gpu, char *to, unsigned size) { return put(to, gpu->uuid); }
int nvmlDeviceGetName(device *gpu, char *to, unsigned size) {
    if (!gpu->slices) return put(to, MODEL);
    REFUSABLE("GetName");
    return sprintf(to, "%s MIG %dg.%dgb", MODEL, gpu->slices, gpu->slices), 0;
}
int nvmlDeviceGetMemoryInfo(device *gpu, bytes *total) {
    REFUSABLE("GetMemoryInfo");
    *total = gpu->slices ? (bytes)gpu->slices << 30 : MEMORY;
    return gpu->mig ? NO_PERMISSION : 0;
}
int nvmlDeviceGetComputeMode(device *gpu, int *mode) {
    REFUSABLE("GetComputeMode");
    return *mode = gpu->mode, 0;
}
int nvmlDeviceGetCudaComputeCapability(device *gpu, int *major, int *minor) {
    REFUSABLE("GetCudaComputeCapability");
    return *major = gpu->major, *minor = gpu->minor, gpu->slices ? INVALID : 0;
}

int nvmlDeviceGetMigMode(device *gpu, unsigned *current, unsigned *pending) {
    return *current = *pending = gpu->mig, gpu->mig ? 0 : UNSUPPORTED;
}
int nvmlDeviceGetMaxMigDeviceCount(device *gpu, unsigned *to) { return *to = 7 * gpu->mig, 0; }
int nvmlDeviceGetMigDeviceHandleByIndex(device *card, unsigned index, device **to) {
    EACH(gpu) if (gpu->slices && gpu->card == card->card && gpu->index == index)
        return *to = gpu, 0;
    return NOT_FOUND;
}
int nvmlDeviceGetGpuInstanceId(device *gpu, unsigned *id) { return *id = gpu->index + 1, 0; }
int nvmlDeviceGetComputeInstanceId(device *gpu, unsigned *id) { return *id = 0, 0; }
int nvmlDeviceGetAttributes_v2(device *gpu, struct attributes *to) {
    REFUSABLE("GetAttributes");
    return *to = (struct attributes){{0}, gpu->slices, gpu->slices, gpu->slices << 10}, 0;
}

static unsigned tenants(device *gpu, struct process *to) {
    char path[4096];
    sprintf(path, "%s/%s", TENANTS, gpu->uuid);
    DIR *folder = opendir(path);
    unsigned count = 0;
    for (struct dirent *entry; (entry = readdir(folder));) {
        unsigned pid = atoi(entry->d_name);
        sprintf(path, "/proc/%u", pid);
        if (access(path, F_OK)) continue;
        if (to) to[count] = (struct process){pid, TENANT_BYTES};
        count++;
    }
    closedir(folder);
    return count;
}
int nvmlDeviceGetComputeRunningProcesses_v3(device *gpu, unsigned *count, struct process *to) {
    if (gpu->mig) return NO_PERMISSION;
    *count = tenants(gpu, to);
    return *count && !to ? TOO_SMALL : 0;
}

static int primary, own;
static int enter(int *context) {
    char path[4096];
    device *gpu;
    if (nvmlDeviceGetHandleByUUID(getenv("CUDA_VISIBLE_DEVICES"), &gpu)) return 100; /* None. */
    if (gpu->mode == EXCLUSIVE && !primary && !own && tenants(gpu, NULL)) return 46; /* Busy. */
    sprintf(path, "%s/%s/%d", TENANTS, gpu->uuid, getpid());
    *context = 1;
    return fclose(fopen(path, "w"));
}
int cuDevicePrimaryCtxRetain(void) { return enter(&primary); }
int cuCtxCreate_v2(void) { return enter(&own); }
int cuCtxGetCurrent(void **context) { return *context = own ? &own : NULL, 0; }
int cuDevicePrimaryCtxGetState(int gpu, unsigned *flags, int *active) {
    return *active = primary, 0;
}
"""

# A benchmark that uses whichever device it is given.
BENCH = """
import ctypes, time

def nap(device):
    if device == "gpu":
        ctypes.CDLL("libcuda.so.1").cuDevicePrimaryCtxRetain()
    return lambda: time.sleep(0.01)
"""


class StandInGpus:
    def __init__(self, folder, cards=TWO_CARDS):
        self._folder = folder
        visible = ",".join(map(str, range(len(cards))))
        self.variables = {"LD_LIBRARY_PATH": str(folder), "CUDA_VISIBLE_DEVICES": visible}
        rows = [(card.uuid, card, number, 0, 0) for number, card in enumerate(cards)]
        rows += [
            (uuid, card, number, index, slices)
            for number, card in enumerate(cards)
            for index, (uuid, slices) in (card.instances or {}).items()
        ]
        for uuid, *_ in rows:
            (folder / uuid).mkdir(parents=True)
        texts = {"MODEL": MODEL, "DRIVER": DRIVER, "TENANTS": folder}
        command = [require("cc", "build-essential"), "-shared", "-fPIC", "-xc", "-"]
        command += [f'-D{name}="{text}"' for name, text in texts.items()]
        command += [f"-DMEMORY={MEMORY}", f"-DTENANT_BYTES={TENANT_BYTES}"]
        command += [f"-DCARDS={len(cards)}", f"-DEXCLUSIVE={EXCLUSIVE}"]
        command += [f"-DDEVICES={','.join(_initialiser(*row) for row in rows)}"]
        subprocess.run(
            [*command, "-o", folder / "libcuda.so.1"], input=_SOURCE.encode(), check=True
        )
        (folder / "libnvidia-ml.so.1").symlink_to("libcuda.so.1")

    def add_tenant(self, uuid, pid):
        (self._folder / uuid / str(pid)).touch()

    def load(self, monkeypatch, visible=None):
        """Makes it this process's NVML until the test ends."""
        monkeypatch.setattr(pynvml, "nvmlLib", ctypes.CDLL(self._folder / "libcuda.so.1"))
        monkeypatch.setattr(pynvml, "_nvmlGetFunctionPointer_cache", {})
        monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        if visible is not None:
            monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
        return self


def _initialiser(uuid, card, number, index, slices):
    mig = card.instances is not None and not slices
    numbers = (number, index, slices, int(mig), card.mode, *card.capability)
    return f'{{"{uuid}", "{card.refuses}", {", ".join(map(str, numbers))}}}'
