"""Runs one command, and leaves nothing of it behind: `python supervisor.py SOCKET [OUTPUT]`.

The command comes on the socket. Back go the process ID, or minus an error number, and then the exit
status, a line each. When the command ends or the socket closes, as it does however the worker
dies, all that the command started is killed, even what has left its session. So it is when a
frozen worker's locks are passed over, as others are about to measure on its cores.

A sandbox has two: one runs bwrap, and bwrap runs the other as its first process, which the rest
can't signal, and whose end is theirs. That one holds them to the limits, and the name of one that
was passed follows the exit status.

It starts for every round, so it imports little.
"""

import _thread
import contextlib
import ctypes
import marshal
import os
import resource
import select
import signal
import sys
import time

_PR_SET_PDEATHSIG = 1
_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_WATCH_SECONDS = 0.1
_IN_MEMORY = ("/tmp", "/dev/shm")


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def _become(
    command: list[str],
    folder: str,
    variables: dict[str, str],
    user: tuple[int, int, tuple[int, ...]] | None,
) -> None:
    os.setsid()
    if user:
        uid, gid, groups = user
        os.fchown(1, uid, gid)  # Or it couldn't open /dev/stdout.
        os.setgroups(groups)
        os.setgid(gid)
        os.setuid(uid)
        _prctl(_PR_SET_NO_NEW_PRIVS, 1)
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)  # A change of user clears this.
    os.chdir(folder)  # With the user's own rights, wherever a link may lead.
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execve(command[0], command, variables)


def _kill_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


def _kill_when_closed(channel: int, pid: int) -> None:
    with contextlib.suppress(OSError):
        os.read(channel, 1)
    _kill_group(pid)


def _kill_when_marked(marks: list[str], pid: int) -> None:
    while not any(map(os.path.exists, marks)):
        time.sleep(1)
    _kill_group(pid)


def _kill_orphans() -> None:
    """Each one's children become ours as it dies."""
    with contextlib.suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for pid in filter(str.isdigit, os.listdir("/proc")):
                    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:
                        if int(file.read().rpartition(b")")[2].split()[1]) == os.getpid():
                            os.kill(int(pid), signal.SIGKILL)
                os.wait()


def _take_charge_of_sandbox(output: int) -> None:
    assert os.getpid() == 1  # Anywhere else, `_kill_sandbox` would kill all of the user's.
    for stream in (1, 2):  # Until now they were bwrap's.
        os.dup2(output, stream)
    os.close(output)
    with open("/proc/self/oom_score_adj", "w") as file:
        file.write("1000")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # It gets only the signals that it handles.
    _prctl(_PR_SET_DUMPABLE, 0)  # Or the others could trace it, and take its socket.


def _cap_processes(processes: int) -> None:
    """For a burst between two looks. The kernel counts each sandbox apart, and root not at all."""
    most = resource.getrlimit(resource.RLIMIT_NPROC)[1]
    most = 2 * processes if most == resource.RLIM_INFINITY else min(most, 2 * processes)
    resource.setrlimit(resource.RLIMIT_NPROC, (most, most))


def _passed_limit(memory: int, processes: int) -> bytes:
    for disk in map(os.statvfs, _IN_MEMORY):
        memory -= (disk.f_blocks - disk.f_bfree) * disk.f_frsize
    for pid in os.listdir("/proc"):
        if pid.isdigit() and pid != "1":
            with (
                contextlib.suppress(FileNotFoundError, ProcessLookupError),
                open(f"/proc/{pid}/stat", "rb", buffering=0) as file,
            ):
                fields = file.read().rpartition(b")")[2].split()
                processes -= int(fields[17])
                memory -= int(fields[21]) * resource.getpagesize()
    return b"processes" if processes < 0 else b"memory" if memory < 0 else b""


def _watch_sandbox(channel: int, limits: tuple[int, int], passed: bytearray) -> None:
    """However the watch ends, nothing runs on without it."""
    try:
        while not passed and not select.select([channel], [], [], _WATCH_SECONDS)[0]:
            passed += _passed_limit(*limits)
    finally:
        _kill_sandbox()


def _kill_sandbox() -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)


def _tell(channel: int, number: int, limit: bytes = b"") -> None:
    with contextlib.suppress(OSError):
        os.write(channel, b"%d %b\n" % (number, limit))


def main() -> None:
    channel = int(sys.argv[1])
    os.set_inheritable(channel, False)
    with open(channel, "rb", closefd=False) as stream:
        passed, marks, limits, *request = marshal.load(stream)
    if limits:
        _take_charge_of_sandbox(int(sys.argv[2]))
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    failure, report = os.pipe()
    if not (pid := os.fork()):
        try:
            if limits:
                os.write(channel, b"\n")  # The kernel adds the ID that the sender has outside.
                _cap_processes(limits[1])
            _become(*request)
        except (OSError, ValueError) as error:
            os.write(report, bytes([getattr(error, "errno", 22)]))
        finally:
            os._exit(127)
    for descriptor in (report, *passed):
        os.close(descriptor)
    error_number = os.read(failure, 1)
    _tell(channel, -error_number[0] if error_number else pid)
    passed_limit = bytearray()
    if limits:
        _thread.start_new_thread(_watch_sandbox, (channel, limits, passed_limit))
    else:
        _thread.start_new_thread(_kill_when_closed, (channel, pid))
        _thread.start_new_thread(_kill_when_marked, (marks, pid))
    while (ended := os.wait())[0] != pid:
        pass
    if limits:
        if ended[1] and not passed_limit:  # Perhaps the kernel has just stopped a burst.
            passed_limit = bytearray(_passed_limit(*limits))
        _kill_sandbox()
    _kill_group(pid)
    _kill_orphans()
    _tell(channel, os.waitstatus_to_exitcode(ended[1]), bytes(passed_limit))
    os._exit(0)


if __name__ == "__main__":
    main()
