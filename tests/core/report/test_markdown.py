from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from paceline_core.report import markdown
from paceline_core.report.table import Table

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
names = st.text("a1 \n|`\\*_[]()<>&@#~!:/é", min_size=1, max_size=12).filter(str.strip)


def inline_parts(text):
    return [token.children for token in PARSER.parse(text) if token.type == "inline"]


@given(names)
@example("a|b")
@example("`|`")
@example("a\\|b")
@example("<img src=x>")
def test_a_name_stays_the_text_of_one_cell(name):
    *_, (cell,), (last,) = inline_parts(markdown.table(Table("", ["A", "B"], [[name, "end"]])))
    assert cell.type in ("text", "code_inline")
    assert cell.content == " ".join(name.split()).replace("\\|", "\\ |")
    assert last.content == "end"


@given(names)
@example("a|@b")
def test_a_name_stays_text_within_a_line(name):
    (parts,) = inline_parts(f"By {markdown.escape(name)}")
    assert {part.type for part in parts} <= {"text", "code_inline"}
    assert "".join(part.content for part in parts) == f"By {' '.join(name.split())}"


def test_what_a_forge_would_link_becomes_code_and_figures_do_not():
    for text in ("@name", "#1", "gh-1", ":+1:", "http://a.invalid", "www.a.invalid", "a1b2c3d"):
        assert markdown.escape(text) == f"`{text}`"
    for text in ("rnn/lstm", "12345678", "-1.89%", "Xeon, 2 threads"):
        assert markdown.escape(text) == text


def test_a_log_cannot_leave_its_block():
    (block,) = PARSER.parse(markdown.code_block("a\n```\n@name\x1b[0m"))
    assert block.content == "a\n```\n@name\n"
