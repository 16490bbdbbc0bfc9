"""What a server says of repositories as people have them."""

from tests.support.repos import BENCH, PROJECT_FILE


def test_adding_a_project_says_that_it_has_no_project_file(api, repo):
    repo.commit()
    (note,) = api.add_project(repo)["notes"]
    assert "has no paceline.toml" in note

    repo.commit({"models/paceline.toml": PROJECT_FILE, "models/bench.py": BENCH})
    (note,) = api.call("PATCH", "/api/projects/p", {})["notes"]
    assert "It has one in models" in note

    assert api.call("PATCH", "/api/projects/p", {"folder": "models/"})["notes"] == []


def test_a_partial_clone_is_refused_by_name(api, repo, tmp_path):
    repo.start_project()
    repo.commit({"model.py": ""})
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none")

    reply = api.http.post("/api/projects", json={"name": "p", "url": str(clone.path)})

    assert "is a partial clone" in reply.json()["detail"]


def test_tags_on_release_branches_are_measured_and_named(api, repo):
    tagged = {}
    for version in "123":
        tagged[f"v{version}"] = repo.commit() if tagged else repo.start_project()
        tagged[f"v{version}.1"] = repo.git(
            "commit-tree", "-p", "HEAD", "-m", version, "HEAD^{tree}"
        )
    for name, commit in tagged.items():
        repo.git("tag", name, commit)
    api.add_project(repo)

    def backfill(**fields):
        reply = api.post("/api/projects/p/backfill", tags="v*", **fields)
        return [api.run(run["id"])["commit"] for run in reply["items"]], reply["notes"]

    commits, (note,) = backfill()
    assert (set(commits), commits[0]) == (set(tagged.values()), tagged["v1"])
    assert "master: v1.1, v2.1, v3.1." in note
    assert set(backfill(range="v3..master")[0]) == {tagged["v3"], tagged["v3.1"]}
