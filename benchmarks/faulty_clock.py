"""A wall clock that can be set for one server or worker, through libfaketime.

Run as a script, it is the `paceline` command for a process with such a clock.
"""

import os
import select
import time
from pathlib import Path


class Clock:
    """The monotonic clock and the times of files are left alone, and so is the machine."""

    def __init__(self, file, library):
        self._file, self.offset = file, 0
        self.variables = {
            "LD_PRELOAD": library,
            "FAKETIME_TIMESTAMP_FILE": str(file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0",
            "NO_FAKE_STAT": "1",
        }
        self.move(0)

    def move(self, seconds):
        self.offset += seconds
        draft = self._file.with_suffix(".draft")
        draft.write_text(f"{self.offset:+d}\n")
        draft.replace(self._file)

    def shows(self, moment):
        """Whether a time that its process has just given was read from it as it is now."""
        return abs(moment.timestamp() - time.time() - self.offset) < 600


def _run_paceline():
    # Else each git and benchmark would load the library too.
    for name in ("LD_PRELOAD", "FAKETIME_SHARED"):
        os.environ.pop(name, None)
    # A killed process would leave these behind.
    for name in ("faketime_shm", "sem.faketime_sem"):
        Path(f"/dev/shm/{name}_{os.getpid()}").unlink(missing_ok=True)
    # libfaketime 0.9.10 makes Python's own sleep fail with EINVAL.
    time.sleep = lambda seconds: select.select([], [], [], seconds)

    from paceline_cli.main import main

    main()


if __name__ == "__main__":
    _run_paceline()
