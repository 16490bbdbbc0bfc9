from email.utils import formatdate
from urllib.parse import urlsplit

import pytest
from sqlalchemy import select, update

from paceline_backend.db.base import now
from paceline_backend.db.models import Project
from paceline_backend.db.models.pulls import Report
from paceline_core.forges import http, open_forge
from paceline_core.forges.protocol import RateLimitedError
from paceline_core.forges.settings import ForgeSettings
from tests.support.api import ScriptedWorker, compared
from tests.support.loopback import running_http_server
from tests.support.stalling import running_proxy


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_tries_end_at_a_forge_that_trickles_and_it_is_told_when_it_is_back(site, monkeypatch):
    site.open()
    ScriptedWorker(site.api).work(lambda order, case: compared(100, 50))
    db, host = site.backend.db, urlsplit(site.github.api_url).netloc
    with running_proxy(host) as proxy, monkeypatch.context() as patch:
        patch.setattr(http, "_SECONDS", 0.3)
        proxy.mode, through = "trickle", site.github.api_url.replace(host, proxy.host)
        db.change(update(Project).values(forge=site.github.settings | {"api_url": through}))
        db.change(update(Report).values(failures=99))
        site.poll()
        assert "didn't answer within 0.3 s" in site.project().problem
        assert db.fetch(select(Report.failures)) == [0]
    db.change(update(Project).values(forge=site.github.settings))
    site.later()
    assert site.github.statuses[-1]["state"] == "pending"
    site.poll()
    assert (site.project().problem, site.github.statuses[-1]["state"]) == (None, "failure")


def test_a_rate_limit_ends_by_the_forges_clock(github):
    theirs = 1_000_000_000
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": theirs + 600}
    headers["date"] = formatdate(theirs, usegmt=True)
    with running_http_server(lambda *_: (403, b"", headers)) as host:
        forge = open_forge(ForgeSettings(**github.settings | {"api_url": f"http://{host}"}))
        with pytest.raises(RateLimitedError) as caught:
            forge.open_pulls()
    assert 500 < (caught.value.until - now()).total_seconds() <= 600
