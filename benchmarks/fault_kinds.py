"""The faults. Each breaks something, mends it, and returns what shows that it struck."""

import contextlib
import re
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import parsedate_to_datetime
from functools import partial

import httpx
import redis
from faulty_fleet import POLL_SECONDS

from paceline_core.wire import queue_name

HOUR = 3600
PILE = 60  # Requests for a hung project, which is more than the server has threads.


def kill_worker(trial, random):
    with _killed_worker(trial, random) as held:
        time.sleep(random.uniform(0, 2))
    return f"{held.worker.name} died with job {held.job} in hand"


def kill_server(trial, random):
    with trial.probe.outage():
        trial.fleet.server.kill()
        status = trial.fleet.server.wait()
        time.sleep(random.uniform(0, 3))
        trial.fleet.start_server()
    trial.strike(lambda: status == -signal.SIGKILL, "the server to die of it")
    return "it died, and another was started"


def flush_redis(trial, random):
    """Workers are kept from it meanwhile, or they would take each message before it was lost."""
    with redis.from_url(trial.fleet.redis_url) as client, contextlib.ExitStack() as stack:
        for worker in trial.fleet.workers:
            worker.to_redis.fall_silent()
            stack.callback(worker.to_redis.mend)
        time.sleep(1.5)  # For their waits in Redis to run out.
        trial.ask_one()
        lost = trial.strike(partial(client.llen, queue_name("cpu")), "Redis to have messages")
        client.flushall()
    return f"messages lost: {lost}"


def restart_redis(trial, random):
    with redis.from_url(trial.fleet.redis_url) as client:
        others = trial.strike(lambda: len(client.client_list()) - 1, "Redis to have clients")
    trial.fleet.kill_redis()
    time.sleep(random.uniform(0, 3))
    trial.fleet.start_redis()
    return f"connections broken: {others}"


def restart_postgres(trial, random):
    fleet, how = trial.fleet, random.choice([signal.SIGINT, signal.SIGQUIT])
    started = partial(fleet.query, "SELECT pg_postmaster_start_time()")
    before = started()
    with trial.probe.outage():
        fleet.postgres.stop(how)
        time.sleep(random.uniform(0, 3))
        fleet.postgres.start()
    trial.strike(lambda: started() != before, "Postgres to have started anew")
    return f"it ended on {how.name}"


def hang_remote(trial, random):
    # There is no such branch, so these requests make no jobs when the remote is back.
    return _hang(trial, trial.to_remote, "/api/projects/far/runs", {"commit": "unpushed"})


def hang_forge(trial, random):
    return _hang(trial, trial.to_forge, "/api/projects/far/forge/check", None)


def _hang(trial, link, path, body):
    limits, headers = httpx.Limits(max_connections=PILE), trial.fleet.server.api.http.headers
    with (
        httpx.Client(base_url=trial.fleet.url, headers=headers, limits=limits, timeout=300) as http,
        ThreadPoolExecutor(PILE) as pool,
    ):
        link.fall_silent()
        try:
            pile = [pool.submit(http.post, path, json=body) for _ in range(PILE)]
            trial.strike(lambda: link.hits, "the server to call", feed=0)
            time.sleep(POLL_SECONDS + 1)  # So that the project's poll hangs too.
            trial.carry_on()
            trial.check_attempts()
            waiting = sum(not request.done() for request in pile)
        finally:
            link.mend()
    for request in pile:
        if problem := request.exception() or (request.result().status_code == 500 and "500"):
            trial.report("requests that failed", f"{path}: {problem!r}")
    return f"calls unanswered: {link.hits}; {waiting} of {PILE} requests were waiting at the end"


def freeze_worker(trial, random, *, with_lock=False):
    """Until its job has gone to another, which takes longer than a lease."""
    held = _frozen(
        trial, random, lambda w: not with_lock or (w.host == "shared" and w.holds_host())
    )
    lock = ", and its host's lock" if held.worker.holds_host() else ""
    neighbours = [w for w in trial.fleet.workers if w.host == held.worker.host and w != held.worker]
    try:
        with trial.seeing_work_of(neighbours):
            trial.carry_on()
    finally:
        held.worker.thaw()
    trial.see_taken_over(held)
    return f"{held.worker.name} held job {held.job}{lock}; another did the job"


def move_server_clock(trial, random, *, seconds):
    """It stays so. A worker has just been killed, whose lease must still run out."""
    fleet = trial.fleet

    def shown():
        return fleet.clock.shows(
            parsedate_to_datetime(httpx.get(f"{fleet.url}/healthz").headers["date"])
        )

    with _killed_worker(trial, random) as held:
        fleet.clock.move(seconds)
    trial.strike(shown, "the server's Date header to move", feed=0)
    trial.carry_on()
    trial.see_taken_over(held)
    trial.check_attempts()
    return f"its Date header moved by {seconds:+d} s, just after job {held.job} was orphaned"


def move_worker_clock(trial, random, *, seconds):
    worker = _busy(trial, random).worker
    worker.clock.move(seconds)
    time.sleep(1)  # The library looks once a second.
    with trial.seeing_work_of([worker]):
        trial.carry_on()
    trial.check_attempts()
    trial.strike(lambda: worker.clock.shows(worker.last_logged()), "its log's times to move")
    return f"the times in the log of {worker.name} moved by {seconds:+d} s"


def cut_worker_from_server(trial, random, *, silent):
    """For a moment, or until the others have done its job."""
    held, brief = _busy(trial, random), random.random() < 0.5
    trial.struck.add(held)
    with _cut(trial, random, link := held.worker.to_server, silent):
        if brief:
            time.sleep(random.uniform(1, 4))
        else:
            trial.carry_on()
    return f"{held.worker.name} held job {held.job}; {_hits(link, silent)}"


def cut_worker_from_redis(trial, random, *, silent):
    worker = _busy(trial, random).worker
    with _cut(trial, random, worker.to_redis, silent):
        trial.carry_on()
    return f"{worker.name}; {_hits(worker.to_redis, silent)}"


def cut_server_from_postgres(trial, random, *, silent):
    with trial.probe.outage(), _cut(trial, random, trial.fleet.to_postgres, silent):
        time.sleep(random.uniform(1, 1.5 * trial.fleet.lease_seconds))
    return _hits(trial.fleet.to_postgres, silent)


def cut_server_from_redis(trial, random, *, silent):
    """Idle workers aren't woken meanwhile, but requests must be answered."""
    with _cut(trial, random, trial.fleet.to_redis, silent):
        trial.ask_one()
        trial.ask(trial.share)
        time.sleep(random.uniform(1, 4))
    return _hits(trial.fleet.to_redis, silent)


def lose_claim_answer(trial, random):
    """One that gives a job. It must not cost that job an attempt."""
    claimed = []
    latest = "SELECT id, losses FROM jobs WHERE token_id = %s AND state = 'running'"

    def gives_job(worker, request, answer):
        if b"/claim " not in request or re.search(rb"(?i)content-length: [0-4]\r", answer):
            return False
        claimed[:] = trial.fleet.query(f"{latest} ORDER BY run_id DESC", worker.token_id)[:1]
        return True

    worker = _meddle(trial, "loses", gives_job, "a claim")
    ((job, losses),) = claimed
    ended = "SELECT losses FROM jobs WHERE id = %s AND finished_at IS NOT NULL"
    if trial.wait(partial(trial.fleet.query, ended, job), f"job {job} to end") != [(losses,)]:
        trial.report("attempts wasted", f"job {job}")
    return f"{worker.name} never heard that it had job {job}"


def lose_result_answer(trial, random):
    worker = _meddle(trial, "loses", lambda _, request, __: b"/results " in request, "a result")
    return f"{worker.name} never heard that a result was stored"


def answer_408(trial, random):
    """As a proxy does that a request was slow to reach. To one of each kind in turn."""
    calls = random.sample(["claim", "heartbeat", "results", "end"], 4)
    for call in calls:
        _meddle(
            trial, "refuses", lambda _, request, call=call: f"/{call} ".encode() in request, call
        )
    return f"to {', '.join(calls)}"


def _busy(trial, random):
    return random.choice(trial.strike(trial.in_hand, "a job to be in hand"))


def _frozen(trial, random, suits=lambda worker: True):
    """Stops a worker in the middle of a job. Only a stopped one can be seen to be there."""

    def caught():
        held = [each for each in trial.in_hand() if suits(each.worker)]
        for each in random.sample(held, len(held)):
            has_children = each.worker.freeze() > 1
            time.sleep(0.2)  # For what it has sent to arrive.
            if has_children and suits(each.worker) and each in trial.in_hand():
                trial.struck.add(each)
                return each
            each.worker.thaw()
        return None

    return trial.strike(caught, "a worker in the middle of a job")


@contextlib.contextmanager
def _killed_worker(trial, random):
    held = _frozen(trial, random)
    held.worker.process.kill()
    held.worker.process.wait()
    held.worker.thaw()  # Its children, which have to end by themselves.
    yield held
    held.worker.start()
    held.worker.await_ready()


@contextlib.contextmanager
def _cut(trial, random, link, silent):
    """After a silence, what was sent arrives late, or else the connections are found broken."""
    broken = silent and random.random() < 0.5
    link.fall_silent() if silent else link.keep_resetting()
    try:
        yield
        trial.strike(lambda: link.hits, "something to be sent", feed=0)
    finally:
        if broken:
            link.reset()
        link.mend()


def _hits(link, silent):
    return f"{'writes held or ' if silent else ''}connections reset: {link.hits}"


def _meddle(trial, hook, matches, what):
    """Sets a hook of each worker's link, for the first call that matches. Returns its worker."""
    hit, lock = [], threading.Lock()

    def once(worker, *seen):
        with lock:
            if hit or not matches(worker, *seen):
                return False
            hit.append(worker)
            return True

    for worker in trial.fleet.workers:
        setattr(worker.to_server, hook, partial(once, worker))
    try:
        return trial.strike(lambda: hit, f"a worker to send {what}")[0]
    finally:
        for worker in trial.fleet.workers:
            setattr(worker.to_server, hook, None)


_CUTS = {
    "worker-server": cut_worker_from_server,
    "worker-redis": cut_worker_from_redis,
    "server-postgres": cut_server_from_postgres,
    "server-redis": cut_server_from_redis,
}
FAULTS = {
    "kill-worker": kill_worker,
    "kill-server": kill_server,
    "flush-redis": flush_redis,
    "restart-redis": restart_redis,
    "restart-postgres": restart_postgres,
    "hang-remote": hang_remote,
    "hang-forge": hang_forge,
    "freeze-worker": freeze_worker,
    "freeze-lock-holder": partial(freeze_worker, with_lock=True),
    "server-clock-back": partial(move_server_clock, seconds=-HOUR),
    "server-clock-forward": partial(move_server_clock, seconds=HOUR),
    "worker-clock-back": partial(move_worker_clock, seconds=-HOUR),
    "worker-clock-forward": partial(move_worker_clock, seconds=HOUR),
    **{f"silence-{name}": partial(cut, silent=True) for name, cut in _CUTS.items()},
    **{f"reset-{name}": partial(cut, silent=False) for name, cut in _CUTS.items()},
    "lose-claim-answer": lose_claim_answer,
    "lose-result-answer": lose_result_answer,
    "answer-408": answer_408,
}
