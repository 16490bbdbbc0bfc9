import itertools
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from sqlalchemy import update

from paceline_backend.db.base import now
from paceline_backend.db.models import StagedBatch
from paceline_backend.history.imports import clear_abandoned
from paceline_core import limits

IMPORTS = "/api/projects/p/imports"
TABLE = "| Net | PR (ms) | Master (ms) |\n|-|-|-|\n| lstm | 11 | 10 |\n| gru | 4 | 5 |\n"
BATCH = {
    "subjects": [{"name": "a", "unit": "ms", "machine": "m"}],
    "commits": [["c1", None]],
    "rows": [[0, 0, 2.5]],
}
_numbers = itertools.count()


def upload(api, content, project="p", **params):
    return api.http.post(f"/api/projects/{project}/imports", content=content, params=params)


def test_two_columns_at_their_commits_give_the_table_back(api):
    api.add_project()
    assert upload(api, TABLE).json()["columns"] == ["PR (ms)", "Master (ms)"]
    for side in ("master", "pr"):
        assert upload(api, TABLE, column=side, commit=side, machine="m").is_success
    rows = api.get("/projects/p/compare", base="master", head="pr", format="json")["items"]
    # Worst first, and a longer time is worse.
    assert [(row["name"], row["change"]) for row in rows] == [
        ("lstm", pytest.approx(0.1)),
        ("gru", pytest.approx(-0.2)),
    ]


def test_a_preview_stores_nothing_and_a_second_import_changes_nothing(api):
    api.add_project()
    given = {"column": "PR", "commit": "c1", "machine": "m"}
    assert upload(api, TABLE, dry_run=True, **given).json()["count"] == 2
    receipts = [upload(api, TABLE, **given).json()["receipt"] for _ in range(2)]
    assert receipts == [{"stored": 2, "series": 2, "changed": changed} for changed in (2, 0)]


def test_an_unknown_commit_refuses_the_whole_file(api, repo):
    sha = repo.commit({"a.txt": "1"})
    api.add_project(repo)
    text = f"name,value,unit,commit,machine\na,1,s,{sha[:8]},m\n"
    assert "nowhere" in upload(api, f"{text}a,2,s,nowhere,m\n").json()["detail"]
    assert api.items("/api/projects/p/series") == []
    assert upload(api, text).is_success
    assert api.series()["points"][0]["commit"] == sha


def test_staged_batches_show_only_when_all_have_arrived(api):
    api.add_project()
    api.call("PUT", f"{IMPORTS}/k/batches/1", BATCH)
    assert api.http.post(f"{IMPORTS}/k/publish", json={"batches": 2}).status_code == 409
    assert api.items("/api/projects/p/series") == []
    api.call("PUT", f"{IMPORTS}/k/batches/0", BATCH | {"commits": [["c0", None]]})
    assert api.post(f"{IMPORTS}/k/publish", batches=2)["stored"] == 2


def test_an_abandoned_import_is_cleared(api, backend):
    api.add_project()
    api.call("PUT", f"{IMPORTS}/old/batches/0", BATCH)
    with backend.db.write() as session:
        session.execute(update(StagedBatch).values(created_at=now() - timedelta(days=1)))
    api.call("PUT", f"{IMPORTS}/new/batches/0", BATCH)
    clear_abandoned(backend)
    assert api.http.post(f"{IMPORTS}/old/publish", json={"batches": 1}).status_code == 409
    assert api.post(f"{IMPORTS}/new/publish", batches=1)["stored"] == 1


def test_an_upload_needs_a_token_and_has_a_limit_of_its_own(api):
    api.add_project()
    too_long = {"Content-Length": str(limits.IMPORT_BYTES + 1)}
    assert "200 MB" in api.http.post(IMPORTS, content=b"x", headers=too_long).json()["detail"]
    assert "not a text file" in upload(api, bytes(limits.REQUEST_BYTES + 1)).json()["detail"]
    del api.http.headers["Authorization"]
    assert upload(api, TABLE).status_code == 401


awkward = st.sampled_from(["=1+1", "'a", " b ", "#c", "-", "Total", "a,b;c\td", 'x\n"y"\r\n', "1"])
texts = awkward | st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1, max_size=12)
cases = st.fixed_dictionaries(
    {
        "name": texts,
        "params": st.dictionaries(
            texts, texts | st.integers() | st.lists(st.booleans()), max_size=2
        ),
        "unit": st.sampled_from(["samples/sec", "µs", "MiB", "points"]),
    }
)
values = st.floats(1e-30, 1e30) | st.sampled_from([1.234, 12.345])


@pytest.mark.parametrize(
    "address", ["/series/{}?format=csv", "/series/{}?format=json", "/api/series/{}"]
)
@settings(
    max_examples=15,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(case=cases, machine=texts, history=st.dictionaries(texts, values, min_size=1, max_size=4))
def test_export_then_import_loses_nothing(api, address, case, machine, history):
    first, second = (api.add_project(name=f"p{next(_numbers)}")["name"] for _ in range(2))
    results = [case | {"commit": commit, "value": value} for commit, value in history.items()]
    api.post(f"/api/projects/{first}/results", machine=machine, results=results)
    original = api.series(project=first)
    reply = upload(api, api.http.get(address.format(original["id"])).content, second)
    assert reply.is_success, reply.text
    assert api.series(project=second) | {"id": original["id"]} == original


@pytest.mark.parametrize("format_name", ["csv", "json"])
def test_an_exported_comparison_imports_side_by_side(api, format_name):
    for name in ("p", "copy"):
        api.add_project(name=name)
    api.post_values([1.234, 5], commits=["base", "head"], batch=16)
    export = api.http.get(f"/projects/p/compare?base=base&head=head&format={format_name}").content
    assert sorted(upload(api, export, "copy").json()["columns"]) == ["base", "head"]
    for side in ("base", "head"):
        assert upload(api, export, "copy", column=side, commit=side).is_success
    copy = api.http.get(f"/projects/copy/compare?base=base&head=head&format={format_name}")
    assert copy.content == export
