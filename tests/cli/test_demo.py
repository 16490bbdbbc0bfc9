import re
import signal

import httpx
import pytest

from paceline_cli.demo import setup
from paceline_core.errors import PacelineError
from tests.support.services import wait_for


@pytest.mark.slow
def test_the_demo_asks_for_each_release_once_however_often_it_is_started(paceline):
    for _ in range(2):
        demo = paceline.start("demo", "--port", 0)
        url = wait_for(lambda demo=demo: re.search(r"is at (http://[^/]+)", demo.output()))[1]
        runs = httpx.get(f"{url}/api/projects/mxnet-demo/runs").json()["items"][::-1]
        assert [(run["subject"].split()[-1], run["pull"]) for run in runs] == [
            ("1.6.0", None),
            ("1.7.0.post2", None),
            ("1.8.0.post0", None),
            ("1.9.0", None),
            ("1.9.1", None),
            ("2.0.0b1", 1),
        ]
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
        assert paceline.strays() == []


def test_where_mxnet_cannot_run_it_says_what_to_do_instead(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    with pytest.raises(PacelineError, match=r"x86-64.*paceline init --example numpy"):
        setup.require_mxnet()
