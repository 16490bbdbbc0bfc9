import subprocess
import sys

from paceline_backend.queue import Queue
from tests.support.services import free_port, running_redis, wait_for

# Each message is answered with a line, and lasts until a line comes in.
CONSUMER = """
import logging, sys, threading
from paceline_core.wire import Hello
from paceline_worker.fleet.consumer import start_consuming

logging.basicConfig(level="INFO", stream=sys.stdout)
hello = Hello(id="a" * 32, name="host", pool="cpu", device="cpu", hardware="any", slots=1)
start_consuming(sys.argv[1], hello, lambda: print("at work") or input())
threading.Event().wait()
"""


def test_a_message_that_is_taken_up_while_redis_is_down_does_not_leave_a_worker_deaf(tmp_path):
    port, log = free_port(), tmp_path / "log"

    def wake_until(words, count):
        def has_come():
            queue.wake(["cpu"])
            return log.read_text().count(words) >= count

        wait_for(has_come, 30)

    with running_redis(port) as url, log.open("w") as output:
        command, queue = [sys.executable, "-uc", CONSUMER, url], Queue(url)
        consumer = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=output, bufsize=0)
        wake_until("received", 2)
    try:
        consumer.stdin.write(b"\n\n")
        wait_for(lambda: log.read_text().count("succeeded") == 2)
        with running_redis(port):
            wake_until("at work", 3)
    finally:
        queue.close()
        consumer.kill()
        consumer.communicate()
