"""Tells a git that is slow from one whose remote hangs, over any transport and for LFS too."""

import contextlib

import psutil

# Either will do. A remote that trickles sends less, and one that reports on its packing more.
_LEAST_BYTES, _LEAST_BYTES_A_SECOND = 1024, 35
_LEAST_BUSY = 0.02  # Of a core. Indexing and repacking read little, but they compute.

CAN_WATCH = hasattr(psutil.Process, "io_counters")  # Not on macOS, nor under every kernel.


class Progress:
    """Watches what a process and its children read, write and compute."""

    def __init__(self, pid: int, patience: float) -> None:
        self._pid, self._patience = pid, patience
        self._least = min(_LEAST_BYTES, _LEAST_BYTES_A_SECOND * patience)
        self._bytes, self._cpu, self._idle = 0, 0.0, 0.0

    def has_stalled(self, waited: float) -> bool:
        """It adds up the waits, as a clock would count the time that the host was frozen."""
        moved, cpu = self._work()
        busy = abs(cpu - self._cpu) >= _LEAST_BUSY * self._patience
        if busy or abs(moved - self._bytes) >= self._least:
            self._bytes, self._cpu, self._idle = moved, cpu, 0
        else:
            self._idle += waited
        return self._idle >= self._patience

    def _work(self) -> tuple[int, float]:
        moved, cpu, family = 0, 0.0, []
        with contextlib.suppress(psutil.Error):
            git = psutil.Process(self._pid)
            family = [git, *git.children(recursive=True)]
        for process in family:
            with contextlib.suppress(psutil.Error):
                cpu += sum(process.cpu_times()[:4])
                counters = process.io_counters()
                moved += counters.read_chars + counters.write_chars
        return moved, cpu
