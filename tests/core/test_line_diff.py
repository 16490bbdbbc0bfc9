import pytest

from paceline_core.line_diff import LineDiff

BASE = """\
def find(key):
    if key in CACHE:
        return CACHE[key]
    known = set(KEYS)
    check(key)
    for each in PARTS:
        look(each)
    return key in known
"""


def affected(old, new):
    """The text of head's lines."""
    head = BASE.replace(old, new)
    diff = LineDiff(BASE.encode(), head.encode())
    lines = enumerate(head.splitlines(), 1)
    return [text.strip() for number, text in lines if diff.is_affected("head", number)]


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("check(key)", "check(key, 2)", ["check(key, 2)"]),
        ("set(KEYS)", "list(KEYS)", ["known = list(KEYS)", "return key in known"]),
        ("in PARTS", "in PARTS * 2", ["for each in PARTS * 2:", "look(each)"]),
        ("    check", "    # A comment.\n    check", []),
    ],
)
def test_an_edit_affects_the_lines_that_it_governs_or_feeds(old, new, lines):
    assert affected(old, new) == lines


def test_dropping_an_early_return_affects_all_that_follows():
    assert len(affected("    if key in CACHE:\n        return CACHE[key]\n", "")) == 5


def test_shifted_lines_get_heads_numbers():
    head = "def new():\n    pass\n" + BASE
    diff = LineDiff(BASE.encode(), head.encode())

    assert (diff.on_head("base", 5), diff.on_head("head", 5)) == (7, 5)
    assert diff.added_or_removed == {"new"}
