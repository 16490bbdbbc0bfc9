"""What a commit's code can reach from the real sandbox: each test's own files and sockets."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from paceline_core.locks import FileLock
from paceline_worker.builds.sandboxes import open_sandbox
from paceline_worker.doctor.checks import inspect
from paceline_worker.host import sandbox as walls
from paceline_worker.host.holding import BreachError, holding
from paceline_worker.host.sandbox import SandboxError
from paceline_worker.host.user import measuring_user, work_folder
from paceline_worker.processes import CommandError, run_logged
from paceline_worker.watcher import Watcher
from tests.support.comparing import WIDE, on_both_sides
from tests.support.repos import PROJECT_FILE, Repo, model
from tests.support.sandboxes import Log, builder_of, sandboxed
from tests.support.services import wait_for
from tests.support.users import NOBODY, needs_root, open_folder

LOOK = """
    import glob, json, os, socket, sys, tempfile

    def works(action, *arguments):
        try:
            action(*arguments)
        except OSError:
            return False
        return True

    def write(folder):
        tempfile.NamedTemporaryFile(dir=folder).close()

    def own_loopback():
        with socket.create_server(("127.0.0.1", 0)) as server:
            socket.create_connection(server.getsockname())

    def environments():
        files = [file for file in glob.glob("/proc/*/environ") if works(open, file)]
        return b"".join(open(file, "rb").read() for file in files)

    places = json.load(open("places.json"))
    folders = places["folders"] | {"env": sys.prefix, "checkout": ".", "home": os.environ["HOME"]}
    folders["ccache"] = os.environ.get("CCACHE_DIR", folders["ccache"])
    can = [f"read {name}" for name, folder in folders.items() if works(os.listdir, folder)]
    can += [f"write {name}" for name, folder in folders.items() if works(write, folder)]
    can += [name for name, found in {
        "read secret": os.path.exists(places["secret"]),
        "reach socket": works(socket.socket(socket.AF_UNIX).connect, places["socket"]),
        "reach server": works(socket.create_connection, ("127.0.0.1", places["port"])),
        "use loopback": works(own_loopback),
        "see token": b"worker's token" in environments(),
        "see others": len(glob.glob("/proc/[0-9]*")) > 3,
        "use git": not os.system("git log -1 >/dev/null"),
        "set kernel": not os.statvfs("/proc/sys").f_flag & os.ST_RDONLY and places["root"],
        "read shadow": os.path.exists("/etc/shadow"),
        "nest": not os.system("unshare --user true 2>/dev/null"),
    }.items() if found]
    print("CAN", json.dumps(can))
    open("product", "a").write("x")
"""
ALWAYS = {"read data", "read env", "use loopback", "use git"}
ALWAYS |= {"read checkout", "write checkout", "read home", "write home"}
BUILDING = ALWAYS | {"write env", "read ccache", "reach server"}
LINGERING = "setsid sleep 600 & exec sleep 601"


def run(sandbox, script, user=None, watcher=None, folder=Path("/"), variables=None):
    command, deadline = ["/bin/sh", "-c", script], time.monotonic() + 60
    variables = variables or {"PATH": os.defpath}
    run_logged(command, "It", folder, variables, deadline, watcher or Watcher(), user, sandbox)


@pytest.fixture
def bwrap_that(tmp_path, monkeypatch, settings):
    """Puts a script of that name on the path. It has the real one as $REAL."""
    sandboxed(settings)

    def install(script):
        file = tmp_path / "bwrap"
        file.write_text(f"#!/bin/bash\nREAL={shutil.which('bwrap')}\n{script}\n")
        file.chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    return install


@pytest.mark.slow
def test_each_stage_reaches_only_what_it_is_promised(either_user, repo, monkeypatch):
    monkeypatch.setenv("PACELINE_TOKEN", "worker's token")
    monkeypatch.setenv("UV_COMPILE_BYTECODE", "0")
    monkeypatch.delenv("CCACHE_DIR", raising=False)
    with (
        open_folder() as outside,
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_server(f"{outside}/socket", family=socket.AF_UNIX),
    ):
        settings = sandboxed(either_user, sandbox_folders=f"{outside}/data")
        folders = {"data": outside / "data", "locks": settings.lock_dir}
        folders |= {"other project": work_folder(settings, "sources") / "other.git"}
        folders |= {"ccache": work_folder(settings, "ccache")}
        for folder in folders.values():
            folder.mkdir(exist_ok=True)
        for path in (outside / "data", outside / "socket"):
            path.chmod(0o777)
        (secret := settings.folder() / "paceline.db").touch()
        places = {"folders": folders, "secret": secret, "socket": outside / "socket"}
        places |= {"port": server.getsockname()[1], "root": not settings.measure_as}
        places["root"] &= os.geteuid() == 0
        repo.write({"look.py": LOOK, "places.json": json.dumps(places, default=str)})
        commit = repo.start_project('[environment]\nbuild = ["python look.py"]')

        with builder_of(settings, repo, log := Log()) as builder:
            base, fork = builder.build(commit), builder.build(commit, private=True)
            finished = base.python.parents[2] / "src/product"
            # As another user, it can only replace what it shares with the finished build.
            renew = "cp product new && mv -f new product; " if base.user else ""
            hidden = f"! ls {base.root} {base.python} {base.scratch} 2>/dev/null | grep ."
            for build, script in ((base, f"{renew}python look.py"), (fork, hidden)):
                run(build.sandbox, script, build.user, log, build.root, build.variables)

            assert (finished.read_text(), (base.root / "product").read_text()) == ("x", "xx")
            assert base.sandbox.home != fork.sandbox.home
    seen = [set(json.loads(line[4:])) for line in log.text.splitlines() if line[:4] == "CAN "]
    assert seen == [BUILDING | {"write ccache"}, BUILDING, ALWAYS]


@needs_root
def test_an_unprivileged_worker_finds_a_slowdown_and_its_cause(settings):
    sandboxed(settings)
    with open_folder() as folder:
        repo = Repo(folder / "repo")
        repo.start_project()
        repo.write({"model.py": model(30)})
        subprocess.run(["chown", "-R", f"{NOBODY}", folder], check=True)
        variables = {name: value for name, value in os.environ.items() if name == "PYTHONPATH"}
        variables |= {"PATH": os.defpath, "HOME": str(folder), "PACELINE_SANDBOX": "true"}
        done = subprocess.run(
            [
                *(sys.executable, "-m", "paceline_cli", "compare", "HEAD", "--format", "json"),
                *(*WIDE, *on_both_sides()),
            ],
            env=variables | {"PACELINE_LOCK_DIR": str(folder / "locks")},
            cwd=repo.path,
            capture_output=True,
            user=NOBODY,
            group=NOBODY,
            extra_groups=[],
        )
    assert done.stdout, done.stderr
    (case,) = json.loads(done.stdout)["cases"]
    assert (case["verdict"], case["operators"][0]["name"]) == ("slower", "step")


def test_a_build_is_told_which_limit_it_passed(either_user):
    user = measuring_user(either_user)
    sandbox = open_sandbox(sandboxed(either_user, sandbox_processes=10), user)
    with pytest.raises(CommandError) as error:
        run(sandbox, "for n in $(seq 15); do sleep 600 & done; wait", user)
    assert str(error.value) == (
        "It was killed at the sandbox's limit of 10 processes and threads "
        "(PACELINE_SANDBOX_PROCESSES)."
    )


@needs_root
def test_the_kernel_stops_a_burst_of_processes_between_two_looks(as_nobody):
    user = measuring_user(as_nobody)
    sandbox = open_sandbox(sandboxed(as_nobody, sandbox_processes=10), user)
    run(sandbox, "grep processes /proc/self/limits", user, log := Log())
    assert log.text.split()[2:4] == ["20", "20"]
    with pytest.raises(CommandError, match="PACELINE_SANDBOX_PROCESSES"):
        run(sandbox, "for n in $(seq 30); do sleep 600 & done; wait", user)


def test_address_space_that_is_only_reserved_passes_no_limit(settings):
    sandbox = open_sandbox(sandboxed(settings, sandbox_memory_gb=0.1), None)
    script = "import mmap, time; m = mmap.mmap(-1, 2**36, mmap.MAP_PRIVATE, 0); time.sleep(0.3)"
    run(sandbox, f"{sandbox.python} -c '{script}; print(len(m))'", watcher=(log := Log()))
    assert log.text == f"{2**36}\n"


def test_a_stand_in_for_a_gpus_device_can_be_opened(settings, tmp_path, monkeypatch):
    (tmp_path / "nvidia0").touch()
    monkeypatch.setattr(walls, "_GPUS", (f"{tmp_path}/nvidia*",))
    run(open_sandbox(sandboxed(settings), None), f"echo used > {tmp_path}/nvidia0")
    assert (tmp_path / "nvidia0").read_text() == "used\n"


def sleepers(ancestor):
    found = [each for each in ancestor.children(recursive=True) if each.name() == "sleep"]
    return found if len(found) == 2 else []


def test_nothing_outlives_a_killed_worker(paceline, settings, repo):
    sandboxed(settings)
    bench = f"import os\ndef nap(): os.system({LINGERING!r})"
    repo.commit({"paceline.toml": PROJECT_FILE, "bench.py": bench})
    arguments = ("compare", "HEAD", "--repo", repo.path, *on_both_sides())
    worker = psutil.Process(paceline.start(*arguments, PACELINE_SANDBOX="true").pid)
    wait_for(lambda: any(each.name() == "sleep" for each in worker.children(recursive=True)))
    started = worker.children(recursive=True)
    assert "bwrap" in {each.name() for each in started}

    worker.send_signal(signal.SIGKILL)

    wait_for(lambda: not any(map(is_alive, started)))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_frozen_workers_sandbox_ends_though_it_cannot_see_the_locks(settings, tmp_path):
    sandbox, started = open_sandbox(sandboxed(settings), None), []

    class Frozen(Watcher):
        def log(self, text):
            started.extend(wait_for(lambda: sleepers(psutil.Process())))
            lock.mark.touch()
            wait_for(lambda: not any(map(is_alive, started)))

    with FileLock(tmp_path / "core-0") as lock:
        lock.take()
        with pytest.raises(BreachError), holding(lock):
            run(sandbox, f"echo started; {LINGERING}", watcher=Frozen())


@pytest.mark.parametrize(
    ("said", "cure"),
    [
        ("Unknown option --disable-userns", "Install bubblewrap 0.8 or later"),
        ("setting up uid map: Permission denied", "AppArmor"),
    ],
)
def test_a_sandbox_that_cannot_start_runs_nothing(bwrap_that, settings, repo, said, cure):
    repo.start_project()
    bwrap_that(f"echo 'bwrap: {said}' >&2; exit 1")
    with (
        pytest.raises(SandboxError, match=f"{said}.*{cure}"),
        builder_of(sandboxed(settings), repo),
    ):
        pass


def test_no_commit_is_blamed_if_it_stops_working_during_a_job(bwrap_that, settings, repo, tmp_path):
    commit = repo.start_project()
    bwrap_that(f'[ -e {tmp_path}/broken ] && exit 1; exec $REAL "$@"')
    with builder_of(sandboxed(settings), repo) as builder:
        (tmp_path / "broken").touch()
        with pytest.raises(SandboxError, match=r"^The sandbox can.t start"):
            builder.build(commit)


@pytest.mark.slow
def test_a_worker_without_bubblewrap_does_not_start(paceline, tmp_path):
    variables = {"PACELINE_SANDBOX": "true", "PACELINE_TOKEN": "any", "PATH": str(tmp_path)}
    with socket.create_server(("127.0.0.1", 0)) as unused:
        done = paceline(
            "worker", f"--server=http://127.0.0.1:{unused.getsockname()[1]}", **variables
        )
    assert (done.returncode, "apt-get install bubblewrap" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("folder", "message"),
    [("{}", "and so Paceline's own"), ("{}/missing", "can't read"), ("data", "full paths")],
)
def test_an_unfit_folder_is_refused(settings, tmp_path, folder, message):
    with pytest.raises(SandboxError, match=message):
        open_sandbox(sandboxed(settings, sandbox_folders=folder.format(tmp_path)), None)


@needs_root
def test_doctor_is_content_with_a_sandbox_and_a_separate_user(as_nobody):
    states = {each.check: each.state for each in inspect(sandboxed(as_nobody))}
    assert states["Sandbox"] == "ok"


def test_doctor_tries_the_walls(bwrap_that, settings):
    def finding():
        return next(each for each in inspect(sandboxed(settings)) if each.check == "Sandbox")

    assert finding().detail.startswith("holds")
    assert finding().state == ("ok" if os.geteuid() else "warning")
    bwrap_that('exec $REAL "${@/--unshare-net/--unshare-uts}"')
    assert finding().state == "problem"
    assert "the host's network can be reached" in finding().detail
