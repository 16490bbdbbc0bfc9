import pytest
from rich.console import Console

from paceline_core.report import terminal
from paceline_core.report.tables import throughput_tables
from paceline_core.results import CaseResult

RESULT = CaseResult(
    name="cnn/resnet18",
    params={"mode": "inference", "precision": "fp32"},
    base=20,
    head=10,
    change=-0.5,
    interval=(-0.55, -0.45),
    verdict="slower",
)


@pytest.mark.parametrize("width", [80, 200])
def test_no_word_is_broken_to_fit_the_terminal(monkeypatch, capsys, width):
    monkeypatch.setattr(terminal, "console", lambda: Console(width=width))

    terminal.print_tables(throughput_tables([RESULT]))

    printed = capsys.readouterr().out
    assert all(word in printed for word in ("samples/sec", "mode=inference", "precision=fp32"))
    assert (RESULT.label in printed) == (width == 200)
