"""Which cases `--affected` leaves out, and which changed functions a report says that none runs."""

import re

import pytest

from paceline_worker.engine.runner import Runner
from paceline_worker.local import Selection, Workspace
from paceline_worker.watcher import Watcher
from tests.support.comparing import benchmarks, compare, on_both_sides, verdicts

pytestmark = pytest.mark.slow

LIBRARY = """
import functools, time

LIMIT = 3

def plain(): return time.sleep(0.005)
def prepare(): return 1
def flush(): return 2
def worker(): return 3
def callback(_): return 4
def compiled(): return 5
def idle(): return 6

@functools.lru_cache
def cached(): return 7

class Base:
    def run(self): return 8

class Child(Base):
    size = 1
"""
BENCH = """
import contextlib, cProfile, ctypes, glob, itertools, os, subprocess, sys, threading
import library

def direct(): return library.plain
def set_up(): return library.prepare() and int
def first_user(): return library.cached
def second_user(): return library.cached
def inherits(): return library.Child().run
def reads(): return open("NOTES.md").read
def compiles(): return library.compiled.__code__ and int
def asks(): return lambda: library.idle() if hasattr(library, "extra") else None

def searches(): return [open(each).read() for each in glob.glob("docs/*.md")].copy
def parses(): return open(library.__file__).read
def chooses(): return library.flush if os.environ.get("BACKEND") else library.plain
def generated(): return open("made.txt").read

def profiled():
    with cProfile.Profile():
        library.prepare()
    return library.flush

def seldom():
    count = itertools.count(1)
    return lambda: next(count) % 20 or library.flush()

def threaded():
    def step():
        thread = threading.Thread(target=library.worker)
        thread.start()
        thread.join()
    return step

def native():
    libc, thread = ctypes.CDLL(None), ctypes.c_ulong()
    start = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(library.callback)
    libc.pthread_create(ctypes.byref(thread), None, start, None)
    libc.pthread_join(thread, None)
    return int

def version():
    subprocess.run(["git", "describe", "--always"])
    with contextlib.suppress(OSError):
        subprocess.run(["hg", "path", "default"])
    return int

def child():
    subprocess.run([sys.executable, "-c", "import library; library.idle()"])
    return int
"""
SEEN = ["direct", "set_up", "first_user", "second_user", "inherits", "reads", "compiles", "asks"]
SEEN += ["seldom", "threaded", "version"]
FILES = {"bench.py": BENCH, "library.py": LIBRARY, "NOTES.md": "Read", "data.csv": "1"}


def edited(old, new):
    assert old in LIBRARY
    return {"library.py": LIBRARY.replace(old, new)}


@pytest.fixture
def choose(repo, settings, monkeypatch):
    """For a change, the cases that would be timed and the notes. None is timed."""
    timed = set()
    monkeypatch.setattr(Runner, "run", lambda *given: timed.update(c.name for c in given[3]) or [])

    def chosen(files, *, affected=True):
        repo.write(files)
        timed.clear()
        workspace = Workspace(settings, repo.path, Selection(measure={"horizon": 5}))
        notes = workspace.compare("HEAD", None, Watcher(), affected=affected).notes
        repo.git("clean", "--force", "-d")
        repo.git("reset", "--hard")
        return set(timed), " ".join(notes)

    return chosen


def test_a_case_is_timed_however_it_reaches_a_changed_function(repo, choose):
    repo.commit(FILES | {"paceline.toml": benchmarks(*SEEN)})
    changes = [
        (edited("0.005", "0.01"), {"direct"}),
        (edited("return 1", "return 9"), {"set_up"}),
        (edited("return 2", "return 9"), {"seldom"}),
        (edited("return 3", "return 9"), {"threaded"}),
        (edited("return 5", "return 9"), {"compiles"}),
        (edited("return 7", "return 9"), {"first_user", "second_user"}),
        (edited("size = 1", "size = 1\n    def run(self): return 9"), {"inherits"}),
        (edited("class Base", "def extra(): ...\nclass Base"), {"asks"}),
        ({"NOTES.md": "Changed"}, {"reads"}),
        (edited("return 6", "return 9") | {"tests/test_it.py": "import library"}, set()),
        (edited("LIMIT = 3", "# A comment.\nLIMIT = 3"), set()),
    ]

    assert [choose(files)[0] for files, _ in changes] == [cases for _, cases in changes]


def test_what_is_not_within_a_function_affects_every_case(repo, choose):
    repo.commit(FILES | {"paceline.toml": benchmarks("direct", "set_up")})
    changes = {
        "on import changed in library.py": edited("LIMIT = 3", "LIMIT = 4"),
        "which cases use data.csv": {"data.csv": "2"},
        "which cases use kernel.c": {"kernel.c": "int x;"},
        "which cases use library.py": edited("def idle()", "def idle("),
        "the benchmarks changed (bench.py)": {"bench.py": BENCH + "# More"},
    }

    for why, files in changes.items():
        timed, notes = choose(files)
        assert timed == {"direct", "set_up"}
        assert why in notes


def test_a_case_that_can_t_be_followed_is_always_timed(repo, choose):
    command = '[[benchmark]]\nname = "command"\ncommand = "true"\n'
    project_file = benchmarks("direct", "native", "child", "missing") + command
    repo.commit(FILES | {"paceline.toml": project_file})

    timed, notes = choose(edited("return 6", "return 9"))

    # From Python 3.12 on, a native thread is seen.
    assert timed - {"native"} == {"child", "missing", "command"}
    assert "No case was seen to run 1 changed function: library.py:idle." in notes
    assert "native" in choose(edited("return 4", "return 9"))[0]


def test_a_case_is_timed_if_it_reads_a_new_file_or_its_own_source(repo, choose):
    repo.commit(FILES | {"paceline.toml": benchmarks("direct", "searches", "parses")})

    assert choose({"docs/new.md": "More"})[0] == {"searches"}
    assert choose(edited("return 6", "return 9"))[0] == {"parses"}


def test_a_case_with_a_profiler_of_its_own_is_always_timed(repo, choose):
    repo.commit(FILES | {"paceline.toml": benchmarks("direct", "profiled")})

    assert choose(edited("return 2", "return 9"))[0] == {"profiled"}


def test_a_note_says_why_no_case_could_be_left_out(repo, choose):
    repo.commit(FILES | {"paceline.toml": benchmarks("child")})

    _, notes = choose(edited("return 2", "return 9"))

    assert "timed, as none could be recorded (it runs code in another process)" in notes


def test_a_record_holds_only_for_the_variables_that_it_was_taken_with(repo, choose, monkeypatch):
    repo.commit(FILES | {"paceline.toml": benchmarks("chooses")})
    assert choose(edited("return 2", "return 9"))[0] == set()

    monkeypatch.setenv("BACKEND", "other")

    assert choose(edited("return 2", "return 9"))[0] == {"chooses"}


def test_a_case_is_timed_if_the_build_made_a_file_that_it_uses_otherwise(repo, choose):
    command = "python -c 'import library; print(library.idle())' > made.txt"
    build = f'[environment]\nbuild = ["{command}"]\n'
    repo.commit(FILES | {"paceline.toml": build + benchmarks("direct", "generated")})

    assert choose(edited("return 6", "return 9"))[0] == {"generated"}


def test_every_report_names_the_changed_functions_that_no_case_runs(repo, choose):
    repo.commit(FILES | {"paceline.toml": benchmarks("direct", "set_up")})
    library = LIBRARY.replace("return 6", "return 9").replace("return 1", "return 9")

    _, notes = choose({"library.py": library, "new.py": "def fresh(): ..."}, affected=False)

    assert re.findall(r"\w+\.py:\w+", notes) == ["library.py:idle", "new.py:fresh"]


def test_cases_that_are_left_out_are_counted_and_never_unchanged(paceline, repo):
    repo.commit(FILES | {"paceline.toml": benchmarks("direct", "set_up")})

    repo.write(edited("0.005", "0.02"))
    slower = compare(paceline, repo, "HEAD", "--affected", *on_both_sides())
    repo.write(edited("return 6", "return 9"))
    idle = compare(paceline, repo, "HEAD", "--affected", *on_both_sides())

    assert (slower["exit"], verdicts(slower)) == (1, {"direct": "slower", "set_up": "unaffected"})
    assert slower["summary"].endswith("and 1 left out as unaffected.")
    assert (idle["exit"], idle["by_name"]["direct"]["head"]) == (0, None)
    assert idle["summary"] == "No case runs changed code, so 2 cases were left out."
    assert "Recording" not in idle["progress"]
