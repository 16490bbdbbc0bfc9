"""What server and workers say to each other."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from paceline_core import limits
from paceline_core.model.cases import Case, Device, Size
from paceline_core.model.fields import InsidePath, Name, Slug, Text
from paceline_core.results import CaseResult, Origin, Record, SideName, Surroundings
from paceline_core.text import short_commit

# Raised whenever an older worker or server would misunderstand a newer one.
PROTOCOL = 2
PROTOCOL_HEADER = "Paceline-Protocol"
KEY_HEADER = "Paceline-Job-Key"
TASK = "paceline.work"
HELLO_SECONDS = 5

Count = Annotated[int, Field(ge=0, lt=2**31)]


def queue_name(pool: str) -> str:
    return f"paceline.{pool}"


def building(commit: str) -> str:
    """A job's activity meanwhile."""
    return f"Building {short_commit(commit)}"


class Hello(Record):
    """A worker's sign of life, sent every few seconds."""

    id: Slug  # Its secret. Others know it by a digest of this.
    name: Name
    pool: Slug
    device: Device
    hardware: Name
    slots: Count
    busy: Count = 0
    leaving: bool = False


class Welcome(Record):
    """The answer to a hello."""

    broker_url: str
    work_waits: bool  # Whether it has a free slot, and its pool a waiting job.


class Claim(Record):
    """A worker's request for a job."""

    worker: Slug
    # A secret that every call about the job must bring. Asking again with it gives the same job.
    key: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]


class JobSpec(Record):
    """A job, with all that it takes to do it."""

    model_config = ConfigDict(validate_by_name=True)

    job: int
    attempt: int
    run: int
    project: str
    source: Slug  # Names the project's mirror on the worker's disk.
    commit: Slug
    base: Slug | None
    trusted: bool
    base_trusted: bool = True
    benchmarks_commit: Slug = Field(validation_alias="yardstick", serialization_alias="yardstick")
    project_file: str
    pool: str
    size: Size
    threads: int | None  # Instead of what the project file says.
    cases: list[Case]
    report_cases: int
    # By machine and case key: the commits that could be the reference, best first.
    references: dict[str, dict[str, list[Slug]]] = {}
    first_reference: Slug | None = None  # For a case that has no series yet.
    keep: list[str] = []  # Commits whose builds must stay cached.
    finished: list[tuple[str, str]] = []  # Machine and case key of what earlier attempts stored.
    always_time: bool = False  # Even across a change under `not_built`, as a bisection must.
    affected: bool = False  # Whether to time only the cases that can run changed code.
    folder: InsidePath = "."  # The project's, in its repository.
    background: bool = False  # Whether it gives way to work that someone is waiting for.
    waited: bool = False  # Whether an earlier attempt found no wheel.
    age: float = 0  # Seconds since the run was asked for.


class Parts(Record):
    """What a job needs of a commit besides the commit itself."""

    submodules: bool | list[Name] = True  # Paths are from the top of the repository.
    large_files: bool = False


class Heartbeat(Record):
    """Renews a job's lease, and brings its new log."""

    sequence: Count  # A repeat of the last one adds nothing to the log.
    log: Text = ""
    activity: Text = ""
    expected: Count | None = None


class Instruction(Record):
    """The answer to a heartbeat, if it has one."""

    give_way: bool  # Hand the job back, as a more urgent one waits.


class Listing(Record):
    """All the cases that a job's builds found in the project's suites."""

    cases: list[Case] = Field(max_length=limits.CASES)


class Upload(Record):
    """A finished case."""

    result: CaseResult
    surroundings: Surroundings
    reference_lost: bool = False


class JobOutcome(Record):
    """How a job ended."""

    # "returned": to be tried again. With no error, the worker is merely shutting down.
    state: Literal["done", "failed", "returned"]
    error: Text | None = None
    waits_for: Text | None = None  # What a returned job needs first. It is no fault of anyone's.
    unbuilt: Slug | None = None  # The commit whose build failed, if that is the error.
    notes: list[Text] = []
    loaded: dict[SideName, dict[Name, Origin]] = {}
