"""Shares a host among workers and comparisons: timing owns its cores, and a build owns them all."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from paceline_core.errors import PacelineError
from paceline_core.locks import POLL_SECONDS, FileLock, locked
from paceline_worker.host.hardware import Core, cores
from paceline_worker.host.holding import check_undisturbed, holding
from paceline_worker.watcher import Watcher


@dataclass(frozen=True)
class ReservedCpus:
    """The CPUs that a round holds."""

    timing: tuple[int, ...]  # CPUs that every turn runs on.
    spare: tuple[int, ...]  # As many again, where one side sets up; else the same ones.
    wide: tuple[int, ...] = ()  # All of the host's, for turns of a case that has helpers.


class Host:
    """The locks on this machine's cores and GPUs, which all of Paceline's processes share."""

    def __init__(self, lock_dir: Path, topology: Sequence[Core] | None = None) -> None:
        self._folder = lock_dir
        # Whoever waits holds the gate, so a run of short claims can't starve a large one.
        self._gate = lock_dir / "gate"
        # Core 0 takes most interrupts, so it is handed out last.
        self._cores = list(reversed(topology or cores()))
        # Each look costs by the core, and may run beside another's timing.
        self._poll_seconds = POLL_SECONDS * max(1, len(self._cores) / 8)
        with contextlib.suppress(FileExistsError):
            lock_dir.mkdir(parents=True)
            lock_dir.chmod(0o1777)

    def lock(self, name: str) -> FileLock:
        return FileLock(self._folder / name)

    def check_threads(self, threads: int) -> None:
        cpus = sum(len(core.cpus) for core in self._cores)
        if threads > cpus:
            raise PacelineError(
                f"Can't measure with {threads} threads on a machine with {cpus} CPUs. "
                "Lower `threads`, or use a pool of larger machines."
            )

    @contextlib.contextmanager
    def whole(self, watcher: Watcher) -> Iterator[None]:
        """Also keeps out workers that are confined to other cores than this one."""
        waiting = _waiting(watcher)
        with self.lock("host") as host:
            with locked(self._gate, waiting):
                host.take(waiting=waiting)
            with holding(host):
                yield

    @contextlib.contextmanager
    def reserve(
        self, threads: int, watcher: Watcher, *, wide: bool = False
    ) -> Iterator[ReservedCpus]:
        needed = min(threads, len(self._cores))
        with self._claim(len(self._cores) if wide else needed, watcher) as claimed:
            timing, spare = claimed[:needed], claimed[needed : 2 * needed]
            # Memory stays on the socket that first touched it.
            if len(spare) < needed or len({core.socket for core in timing + spare}) > 1:
                spare = timing
            everything = tuple(cpu for core in claimed for cpu in core.cpus) if wide else ()
            yield ReservedCpus(_cpus(timing, threads), _cpus(spare, threads), everything)

    @contextlib.contextmanager
    def _claim(self, needed: int, watcher: Watcher) -> Iterator[list[Core]]:
        """That many cores, or twice as many if they are free."""
        waiting = _waiting(watcher)
        with contextlib.ExitStack() as stack:
            host = stack.enter_context(self.lock("host"))
            locks = {
                core: stack.enter_context(self.lock(f"core-{core.name}")) for core in self._cores
            }
            with locked(self._gate, waiting):
                host.take(shared=True, waiting=waiting)
                while not (claimed := self._try_claim(locks, needed)):
                    waiting()
                    time.sleep(self._poll_seconds)
            with holding(host, *(locks[core] for core in claimed)):
                yield claimed
                check_undisturbed()

    def _try_claim(self, locks: dict[Core, FileLock], needed: int) -> list[Core]:
        sockets = dict.fromkeys(core.socket for core in self._cores)
        groups = [[core for core in self._cores if core.socket == socket] for socket in sockets]
        for group in [group for group in groups if len(group) >= needed] or [self._cores]:
            free = [core for core in group if locks[core].try_take()]
            count = next((n for n in (2 * needed, needed) if len(free) >= n), 0)
            for core in free[count:]:
                locks[core].release()
            if count:
                return free[:count]
        return []


def _waiting(watcher: Watcher) -> Callable[[], None]:
    """What to call while waiting. It tells the watcher once, if the wait gets long."""
    since, told = time.monotonic(), False

    def waiting() -> None:
        nonlocal told
        watcher.check()
        if not told and time.monotonic() - since > 1:
            told = True
            watcher.activity("Waiting for other work on this host")

    return waiting


def _cpus(claimed: Sequence[Core], threads: int) -> tuple[int, ...]:
    """One hardware thread of each core, and their siblings only when those aren't enough."""
    ranked = sorted((rank, cpu) for core in claimed for rank, cpu in enumerate(core.cpus))
    return tuple(cpu for _, cpu in ranked[:threads])
