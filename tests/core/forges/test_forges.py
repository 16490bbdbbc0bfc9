"""Forges as a program with no Paceline server uses them."""

import inspect
from contextlib import closing
from typing import get_args

import pytest

from paceline_core.forges import forge_class, open_forge
from paceline_core.forges.protocol import Forge, IrrelevantError
from paceline_core.forges.settings import ForgeKind, ForgeSettings
from tests.support.github import running_github, signed


@pytest.fixture
def github(repo):
    with running_github(repo) as stand_in:
        stand_in.opened = stand_in.open(repo.start_project())
        yield stand_in


@pytest.fixture
def forge(github):
    with closing(open_forge(ForgeSettings(**github.settings))) as opened:
        yield opened


@pytest.mark.parametrize("kind", get_args(ForgeKind))
def test_every_forge_has_all_of_the_protocol(kind):
    asked = [n for n, _ in inspect.getmembers(Forge, inspect.isfunction) if not n.startswith("_")]

    assert "set_status" in asked
    assert [n for n in asked if getattr(forge_class(kind), n) is getattr(Forge, n)] == []


def test_a_comment_and_a_status_need_no_server(forge, github):
    (pull,) = forge.open_pulls()

    forge.edit_comment(pull.number, forge.add_comment(pull.number, "Measuring"), "Slower")
    forge.set_status(pull.head.sha, "paceline/cpu", "failure", "Slower", "https://example.invalid")

    assert [comment.body for comment in forge.comments(pull.number)] == ["Slower"]
    assert github.status(pull.head.sha) == ("failure", "Slower")


def test_a_delivery_is_identified_only_if_rightly_signed(forge, github):
    name, body = github.opened
    headers = {key.lower(): value for key, value in signed(name, body, guid="7").items()}

    assert forge.identify_delivery(body, headers) == ("7", "pull_request")
    assert forge.identify_delivery(body + b" ", headers) is None
    assert forge.identify_delivery(body, {}) is None


def test_an_event_is_read_into_the_same_record_for_every_forge(forge, github):
    event = forge.read_event(*github.opened)

    assert (event.pull, event.pushed.head.sha) == (1, forge.pull(1).head.sha)
    assert forge.read_event(*github.say(1, "Hello", "maintainer")).comment.body == "Hello"
    with pytest.raises(IrrelevantError, match="aren't used"):
        forge.read_event("star", b"{}")


def test_reading_a_delivery_needs_no_connection_so_a_bad_proxy_setting_does_no_harm(
    github, monkeypatch
):
    monkeypatch.setenv("ALL_PROXY", "unknown://127.0.0.1")

    with closing(open_forge(ForgeSettings(**github.settings))) as forge:
        assert forge.read_event(*github.opened).pull == 1
