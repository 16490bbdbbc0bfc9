from tests.support.comparing import benchmarks, compare, verdicts
from tests.support.repos import model

OVERRIDES = """
[[override]]
filter = "loose"
margin = "45%"
horizon = 40

[[override]]
filter = ["muted", "mistyped"]
mute = "It shares a disk."
"""


def test_overridden_cases_have_their_own_terms_and_a_muted_one_never_fails(paceline, repo):
    bench = "import model\nloose = muted = lambda: model.step"
    project = benchmarks("loose", "muted") + OVERRIDES
    base = repo.commit({"paceline.toml": project, "bench.py": bench, "model.py": model(10)})
    repo.commit({"model.py": model(13)})

    report = compare(paceline, repo, base, "--margin", "5%", "--resolution", "30%")

    assert (verdicts(report), report["exit"]) == ({"loose": "unchanged", "muted": "slower"}, 0)
    assert report["by_name"]["loose"]["horizon"] >= 40 > report["by_name"]["muted"]["horizon"]
    assert report["by_name"]["muted"]["mute"] == "It shares a disk."
    assert "The override for 'mistyped' matches no case." in report["notes"]
