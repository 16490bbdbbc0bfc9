import pytest

from paceline_core.outline import outline

SOURCE = '''"""A module."""
SIZE = 3

def add(a, b=1):
    def inner():
        return a
    return inner() + b

@register
def known(a: int):
    return a

class Box:
    @property
    def size(self):
        return SIZE

if SIZE:
    def maybe():
        return 1
'''


def edit(old, new):
    assert old in SOURCE
    return outline(SOURCE.encode()).edit(outline(SOURCE.replace(old, new).encode()))


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ("+ b", "- b", "add"),
        ("b=1", "b=2, c: int = 3", "add"),
        ("        return a", "        return -a", "add"),
        ("return SIZE", "return 2", "Box.size"),
        ("return 1", "return 2", "maybe"),
    ],
)
def test_a_change_within_a_function_is_that_function_s_alone(old, new, name):
    found = edit(old, new)
    assert (found.functions, found.at_import, found.adds_or_removes) == ({name}, False, False)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SIZE = 3", "SIZE = 4"),
        ("b=1", "b=load()"),
        ("def add", "@cache\ndef add"),
        ("a: int", "a: str"),
        ("class Box:", "class Box(dict):"),
        ("class Box:", "class Box:\n    def __getattr__(self, name): ..."),
        ("if SIZE:\n", "if SIZE:\n    pass\nelse:\n"),
    ],
)
def test_what_an_import_runs_is_told_apart(old, new):
    assert edit(old, new).at_import


@pytest.mark.parametrize(
    ("old", "new"), [("A module.", "Its text."), ("+ b", "+ (b)  # Why."), ("\n", "\r\n")]
)
def test_comments_and_layout_are_no_change(old, new):
    found = edit(old, new)
    assert not found.functions
    assert not found.at_import


def test_a_new_method_is_an_addition():
    found = edit("class Box:", "class Box:\n    def get(self): ...")
    assert (found.functions, found.at_import, found.adds_or_removes) == ({"Box.get"}, False, True)


def test_a_line_belongs_to_its_outermost_function_with_the_decorators():
    names = map(outline(SOURCE.encode()).function_at, (2, 6, 9, 16))
    assert list(names) == [None, "add", "known", "Box.size"]


@pytest.mark.parametrize("source", [b"def f(:", b"\0", b"\xff\xfe"])
def test_a_file_that_python_can_t_parse_has_no_outline(source):
    assert outline(source) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"def f(): ...\nfrom fast import f", b"from fast import f\ndef f(): ..."),
        (b"def f(): ...\nfrom fast import *", b"from fast import *\ndef f(): ..."),
        (b"'Usage'\ndef f(): return __doc__", b"'Long usage'\ndef f(): return __doc__"),
    ],
)
def test_the_order_of_bindings_and_a_docstring_in_use_belong_to_the_import(old, new):
    assert outline(old).edit(outline(new)).at_import
