from typing import Any, Callable, Dict, NamedTuple

Case = Dict[str, Any]  # The fields of the core's `Case`.
Step = Callable[[], Any]


class Options(NamedTuple):
    """What the worker tells a harness as it starts."""

    root: str  # The checkout.
    scratch: str  # A folder that measured code may write to.
    device: str
    threads: int
    profiling: bool
