import pytest

from paceline_core.errors import PacelineError
from paceline_core.text import decode, hide_credentials

UNICODE = [
    "utf-8",
    "utf-8-sig",
    *(f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")),
]


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize(
    "text", ["", "1\n", " ||", 'name="ß→ü"\n', "n|🚀🙂🙂🙂🚀|||", "# ±½\n1\n", "a,模型\n", '{"fo']
)
def test_short_and_odd_text_is_read_exactly(text, encoding):
    assert decode(text.encode(encoding), "file") == text


@pytest.mark.parametrize("data", [b"a\ncaf\xe9", b"a\ncaf\xe9\n"])
def test_what_is_not_unicode_is_refused_by_line(data):
    with pytest.raises(PacelineError, match="file, line 2: not valid text"):
        decode(data, "file")


@pytest.mark.parametrize("secret", ["me:secret", ":PASSWORD", "token", "me:p@ss"])
def test_credentials_in_a_url_are_hidden(secret):
    assert hide_credentials(f"at redis://{secret}@db/0") == "at redis://***@db/0"


def test_the_example_in_a_message_stays_readable():
    text = "Write it like redis://:PASSWORD@HOST:6379/0 or postgresql://USER:PASSWORD@HOST/NAME."

    assert hide_credentials(text) == text
