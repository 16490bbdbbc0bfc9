import contextlib
import threading
import time

from paceline_core import limits
from paceline_core.errors import PacelineError, UnreachableError
from paceline_core.report.tables import result_line
from paceline_core.results import CaseResult, Record, Surroundings
from paceline_core.text import printable
from paceline_core.wire import Heartbeat, Instruction, JobOutcome, Upload
from paceline_worker.client import Client
from paceline_worker.fleet.outbox import Outbox
from paceline_worker.watcher import StoppedError, Watcher

_BEAT_SECONDS = 1


class Reporter(Watcher):
    """Sends a job's log, results and heartbeat from a thread, so that measuring never waits."""

    def __init__(
        self, client: Client, outbox: Outbox, job_path: str, key: str, abandon: threading.Event
    ) -> None:
        self.surroundings: Surroundings | None = None
        self.deadline = float("inf")  # On the monotonic clock.
        self._client, self._outbox, self._path, self._abandon = client, outbox, job_path, abandon
        self._key = key
        self._lock = threading.Lock()
        self._next = Heartbeat(sequence=1)
        self._unsent: Heartbeat | None = None
        self._ended = threading.Event()
        self._refusal: str | None = None
        self._giving_way = False
        self._thread = threading.Thread(target=self._keep_sending, daemon=True)
        self._thread.start()

    def check(self) -> None:
        if self._abandon.is_set() or self._giving_way:
            raise StoppedError
        if self._refusal:
            raise UnreachableError(self._refusal)
        if time.monotonic() > self.deadline:
            raise StoppedError("The job ran past its deadline. Raise `deadline` in [measure].")

    def expect(self, results: int) -> None:
        with self._lock:
            self._next.expected = results

    def activity(self, text: str) -> None:
        with self._lock:
            self._next.activity = printable(text)
        self.log(f"{text}\n")

    def log(self, text: str) -> None:
        with self._lock:
            waiting, end = self._next.log + printable(text), limits.LOG_END_BYTES
            if len(waiting) > 2 * end:
                waiting = (
                    f"{waiting[: end - 100]}\n[Part of the log is left out.]\n{waiting[-end:]}"
                )
            self._next.log = waiting

    def result(self, result: CaseResult) -> None:
        assert self.surroundings
        self.log(f"{result_line(result)}\n")
        upload = Upload(
            result=result, surroundings=self.surroundings, reference_lost=result.reference_lost
        )
        self._outbox.put(f"{self._path}/results", self._key, upload)

    def finish(self, outcome: JobOutcome) -> None:
        self._ended.set()
        self._thread.join()
        messages = [("heartbeat", self._unsent), ("heartbeat", self._next), ("end", outcome)]
        for what, body in messages:
            if body:
                self._post(f"{self._path}/{what}", body)
        self._outbox.flush()

    def _post(self, path: str, body: Record) -> None:
        try:
            self._outbox.put(path, self._key, body)
        except OSError:  # A full disk is the very thing that the outcome may have to tell of.
            self._outbox.flush()
            with contextlib.suppress(PacelineError):
                self._client.call("POST", path, body)

    def _keep_sending(self) -> None:
        while not self._ended.wait(_BEAT_SECONDS):
            self._send()

    def _send(self) -> None:
        with self._lock:
            if self._unsent is None:
                self._unsent = self._next
                following = {"sequence": self._next.sequence + 1, "log": ""}
                self._next = self._next.model_copy(update=following)
        try:
            reply = self._client.call("POST", f"{self._path}/heartbeat", self._unsent, timeout=10)
            self._unsent = None
            if reply and Instruction(**reply).give_way and not self._giving_way:
                self.log("Giving way to a more urgent job. Finished cases are kept.\n")
                self._giving_way = True
            self._outbox.flush(_BEAT_SECONDS)
        except UnreachableError:
            pass
        except PacelineError as error:  # Cancelled, or given to another worker.
            self._refusal = str(error)
