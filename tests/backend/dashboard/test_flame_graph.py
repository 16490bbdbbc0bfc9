from paceline_backend.dashboard.flame_graph import lay_out
from paceline_core.results import Call
from tests.support.api import ScriptedWorker, compared


def call(name, depth, base_ms, head_ms):
    return Call(name=name, file="a.py", depth=depth, base_ms=base_ms, head_ms=head_ms)


def test_calls_lie_side_by_side_under_their_caller():
    calls = [call("run", 0, 6, 8), call("a", 1, 4, 4), call("b", 1, 2, 4), call("c", 2, 0, 2)]

    bars = lay_out(calls).bars

    assert [(bar.left, bar.width, bar.verdict, bar.moved) for bar in bars] == [
        (0, 1, "slower", 0.25),
        (0, 0.5, "unchanged", 0),
        (0.5, 0.5, "slower", 0.5),
        (0.5, 0.25, "slower", 1),
    ]


def test_a_speed_up_is_drawn_to_masters_times_so_that_what_went_is_seen():
    graph = lay_out([call("run", 0, 8, 4), call("gone", 1, 4, 0)])

    assert not graph.of_head
    assert (graph.bars[1].width, graph.bars[1].verdict) == (0.5, "faster")


def test_an_opened_case_shows_its_flame_graph_with_names_as_text(api, repo):
    base, head = repo.start_project(), repo.commit()
    api.add_project(repo)
    run = api.post("/api/projects/p/runs", commit=head, base=base)
    details = {"flame_graph": [call('"><i>', 0, 10, 12).model_dump()]}
    ScriptedWorker(api).work(lambda *_: compared(100, 80) | details)
    (case,) = api.get(f"/api/runs/{run['id']}")["cases"]

    page = api.http.get(f"/runs/{run['id']}?open={case['id']}").text

    assert "<span>&#34;&gt;&lt;i&gt;</span> <b>+2" in page
    assert "<i>" not in page
