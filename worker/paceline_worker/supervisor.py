"""Runs one command, and leaves nothing of it behind: `python supervisor.py SOCKET`.

The command comes on the socket. Back go the process ID, or minus an error number, and then the exit
status, a line each. When the command ends or the socket closes, as it does however the worker
dies, all that the command started is killed, even what has left its session. So it is when a
frozen worker's locks are passed over, as others are about to measure on its cores.

It starts for every round, so it imports little.
"""

import _thread
import contextlib
import ctypes
import marshal
import os
import signal
import sys
import time

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38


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


def _tell(channel: int, number: int) -> None:
    with contextlib.suppress(OSError):
        os.write(channel, b"%d\n" % number)


def main() -> None:
    channel = int(sys.argv[1])
    os.set_inheritable(channel, False)
    with open(channel, "rb", closefd=False) as stream:
        passed, marks, *request = marshal.load(stream)
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    failure, report = os.pipe()
    if not (pid := os.fork()):
        try:
            _become(*request)
        except (OSError, ValueError) as error:
            os.write(report, bytes([getattr(error, "errno", 22)]))
        finally:
            os._exit(127)
    for descriptor in (report, *passed):
        os.close(descriptor)
    error_number = os.read(failure, 1)
    _tell(channel, -error_number[0] if error_number else pid)
    _thread.start_new_thread(_kill_when_closed, (channel, pid))
    _thread.start_new_thread(_kill_when_marked, (marks, pid))
    while (ended := os.wait())[0] != pid:
        pass
    _kill_group(pid)
    _kill_orphans()
    _tell(channel, os.waitstatus_to_exitcode(ended[1]))
    os._exit(0)


if __name__ == "__main__":
    main()
