"""Runs `paceline` in forks of a process that has done its imports, which take a second.

A fork has the arguments, variables, folder and streams of the small client that asks for it, and
the client exits with its status. Signals aren't passed on. The client is this file too, so it
imports little at the top.
"""

import marshal
import os
import socket
import sys

# Not the backend nor the fleet: their libraries take long, and few commands want them.
_PACKAGES = ("paceline_core", "paceline_worker", "paceline_cli")
_IMPORTED_LATE = ("scipy.special", "charset_normalizer")
_NOT_IMPORTED = ("__main__", "harness", "suites", "supervisor", "fleet")


def _ask(address, arguments):
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(address)
        socket.send_fds(line, [b"."], [0, 1, 2])
        line.sendall(marshal.dumps((arguments, dict(os.environ), os.getcwd())))
        return line.recv(1)[0]


def _import_all(name):
    import pkgutil

    for module in pkgutil.iter_modules(getattr(pkgutil.resolve_name(name), "__path__", [])):
        if module.name not in _NOT_IMPORTED:
            _import_all(f"{name}.{module.name}")


def _serve(listener):
    """Returns a client's connection in each fork. It ends when its own input is closed."""
    import gc
    import select

    for package in _PACKAGES:
        _import_all(package)
    for library in _IMPORTED_LATE:
        __import__(library)
    gc.freeze()  # Or each fork would copy all of its memory to collect garbage.
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        line, _ = listener.accept()
        if not (pid := os.fork()):
            listener.close()
            return line
        with line:
            code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            try:
                line.send(bytes([code % 256]))
            except BrokenPipeError:  # The client was timed out.
                continue
    os._exit(0)


def _become_the_command(line):
    import runpy

    with line, line.makefile("rb") as order:
        for number, stream in enumerate(socket.recv_fds(line, 1, 3)[1]):
            os.dup2(stream, number)
            os.close(stream)
        sys.argv[1:], variables, folder = marshal.load(order)
    os.environ.clear()
    os.environ.update(variables)
    os.chdir(folder)
    try:
        runpy.run_module("paceline_cli", run_name="__main__", alter_sys=True)
    except SystemExit as end:
        if isinstance(end.code, int):
            _exit_without_freeing(end.code)
        raise


def _exit_without_freeing(code):
    """As Python exits, up to where it would take apart every module."""
    import atexit
    import threading

    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)


if __name__ == "__main__":
    if sys.argv[1] == "ask":
        sys.exit(_ask(sys.argv[2], sys.argv[3:]))
    _become_the_command(_serve(socket.socket(fileno=int(sys.argv[2]))))
