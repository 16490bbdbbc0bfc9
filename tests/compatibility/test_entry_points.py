"""What programs import from 0.1.0 stays where it was, with all that it takes to call it."""

import inspect
import pkgutil

import pytest

PARAMETERS = {
    "paceline_cli.main.main": [],
    "paceline_backend.app.create_app": ["backend"],
    "paceline_backend.context.open_backend": ["settings", "address"],
    "paceline_backend.context.Backend": ["settings", "db", "queue", "public_url"],
    "paceline_core.settings.load_settings": [],
    "paceline_worker.local.Workspace": ["settings", "folder", "selection"],
    "paceline_worker.local.Workspace.compare": ["self", "base", "head", "watcher"],
    "paceline_worker.local.Workspace.bisect": ["self", "good", "bad", "watcher"],
    "paceline_worker.local.Selection": ["filters", "pool", "size", "measure"],
    "paceline_worker.watcher.Watcher": [],
    "paceline_worker.client.Client": ["url", "token"],
    "paceline_worker.client.Client.call": ["self", "method", "path", "body", "timeout"],
    "paceline_core.results.Comparison": ["base", "head", "uncommitted", "cases", "notes", "loaded"],
    "paceline_core.statistics.steps.find_steps": ["values"],
}


@pytest.mark.parametrize(("name", "released"), PARAMETERS.items())
def test_an_entry_point_takes_what_it_took_and_needs_no_more(name, released):
    parameters = list(inspect.signature(pkgutil.resolve_name(name)).parameters.values())

    assert [each.name for each in parameters[: len(released)]] == released
    assert all(each.default is not each.empty for each in parameters[len(released) :])
