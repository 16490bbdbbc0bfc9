import contextlib
import logging
import secrets
import socket
import threading
import time
from functools import partial
from typing import Any

from paceline_core.errors import PacelineError, UnreachableError, is_disk_full
from paceline_core.model.cases import Device
from paceline_core.settings import Settings
from paceline_core.wire import HELLO_SECONDS, Claim, Hello, JobSpec, Welcome
from paceline_worker.builds.mxnet_wheels import usual_wheel_obstacle
from paceline_worker.client import Client
from paceline_worker.fleet.consumer import start_consuming
from paceline_worker.fleet.job import DISK_FULL, WorkerContext, do_job
from paceline_worker.fleet.outbox import Outbox
from paceline_worker.host import hardware
from paceline_worker.host.gpus import Gpu, survey_gpus

logger = logging.getLogger(__name__)

_FULL_DISK_PAUSE_SECONDS = 60
_CLAIM_SECONDS = 10  # Well within a lease, which runs while a lost answer is waited for.
_DEAF_HELLOS = 3


def _usable_gpus() -> list[Gpu]:
    """MXNet's wheels are only warned of, since the pool's projects may not install them."""
    survey = survey_gpus()
    gpus = survey.required()
    for obstacle in dict.fromkeys([*survey.obstacles, *map(usual_wheel_obstacle, gpus)]):
        if obstacle:
            logger.warning("%s", obstacle)
    return gpus


def _spec(answer: Any) -> JobSpec | None:
    return JobSpec(**answer) if answer else None


class Worker:
    """One worker of a pool: says hello to the server, and claims jobs while there are any."""

    def __init__(self, settings: Settings, client: Client, pool: str, device: Device) -> None:
        gpus = _usable_gpus() if device == "gpu" else []
        self._hello = Hello(
            id=secrets.token_hex(16),
            name=socket.gethostname(),
            pool=pool,
            device=device,
            hardware=", ".join([*dict.fromkeys(gpu.model for gpu in gpus), hardware.cpu_model()]),
            slots=len(gpus) or 1,
        )
        outbox = Outbox(settings.folder("outbox"), client)
        self._context = WorkerContext(settings, client, outbox, device, threading.Event())
        self._leaving = threading.Event()
        self._working: set[threading.Thread] = set()
        self._slots = threading.Semaphore(self._hello.slots)
        self._unanswered: list[Claim] = []  # The server may have a job down for each.
        self._unwoken = 0  # Hellos in a row at which work waited, with no message between.

    def drain(self) -> None:
        """Finishes the jobs in hand, takes no more, and ends."""
        self._leaving.set()

    def abandon(self) -> None:
        """Hands the jobs in hand back to the server, and ends."""
        self._leaving.set()
        self._context.abandon.set()

    def run(self) -> None:
        welcome = self._say_hello()
        self._context.outbox.flush(HELLO_SECONDS)
        broker_url = self._context.settings.broker_url or welcome.broker_url
        start_consuming(broker_url, self._hello, self._on_message)
        logger.info("Worker of pool %s ready: %s", self._hello.pool, self._hello.hardware)
        try:
            while not self._leaving.wait(HELLO_SECONDS):
                with contextlib.suppress(UnreachableError):
                    self._heed(self._say_hello())
                    self._context.outbox.flush(HELLO_SECONDS)
        except PacelineError:  # Its token was revoked, or the server's protocol has changed.
            self.abandon()
            raise
        finally:
            self._leave()

    def _heed(self, welcome: Welcome) -> None:
        """Celery waits for good on a connection to Redis that has silently gone dead."""
        self._unwoken = self._unwoken + 1 if welcome.work_waits else 0
        if self._unwoken == _DEAF_HELLOS:
            logger.warning("Work waits, but the broker is silent. Claiming without its word.")
        if self._unwoken >= _DEAF_HELLOS or self._unanswered:
            threading.Thread(target=self._work, daemon=True).start()

    def _leave(self) -> None:
        self._leaving.set()
        if self._working and not self._context.abandon.is_set():
            logger.info("Finishing the job in hand. Interrupt to hand it back instead.")
        said = time.monotonic()
        while self._working:
            time.sleep(0.1)
            if time.monotonic() - said > HELLO_SECONDS:
                said = time.monotonic()
                with contextlib.suppress(PacelineError):
                    self._say_hello()
        self._hello.leaving = True
        with contextlib.suppress(PacelineError):
            self._say_hello()

    def _say_hello(self) -> Welcome:
        self._hello.busy = len(self._working)
        welcome = Welcome(**self._context.client.call("POST", "/api/worker/hello", self._hello, 10))
        with contextlib.suppress(OSError):
            (self._context.settings.home / "last-contact").touch()  # For health checks.
        return welcome

    def _on_message(self) -> None:
        """The Celery task. It says nothing of which job: the server knows what is most urgent."""
        self._unwoken = 0
        self._work()

    def _work(self) -> None:
        if not self._slots.acquire(blocking=False):
            return
        self._working.add(threading.current_thread())
        try:
            while not self._leaving.is_set():
                claim = self._next_claim()
                if not (spec := self._claim(claim)):
                    break
                failure = do_job(self._context, spec, claim.key)
                if failure and is_disk_full(failure):
                    # Else this one worker would fail its pool's whole queue in moments.
                    logger.error("%s Taking no job for a minute.", DISK_FULL)
                    self._leaving.wait(_FULL_DISK_PAUSE_SECONDS)
        except PacelineError as error:
            logger.warning("Couldn't claim a job: %s", error)
        finally:
            self._working.discard(threading.current_thread())
            self._slots.release()

    def _next_claim(self) -> Claim:
        try:
            return self._unanswered.pop()
        except IndexError:
            return Claim(worker=self._hello.id, key=secrets.token_hex(16))

    def _claim(self, claim: Claim) -> JobSpec | None:
        """One that gets no answer is repeated at once, and then after each hello that gets one."""
        ask = partial(self._context.client.call, "POST", "/api/worker/claim", claim, _CLAIM_SECONDS)
        try:
            with contextlib.suppress(UnreachableError):
                return _spec(ask())
            return _spec(ask())
        except UnreachableError:
            self._unanswered.append(claim)
            raise
