"""Text as people save it, and text that is safe to show."""

import math
import re

from paceline_core.errors import PacelineError

UTF_8 = "utf_8_sig"  # With or without a mark.

# The examples in messages stay readable.
_CREDENTIALS = re.compile(r"(?<=://)(?!(?:USER)?:PASSWORD@HOST)[^/\s]*@")
_CONTROL = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


def encoding_of(data: bytes | bytearray, *legacy: str) -> str:
    """The Unicode or `legacy` encoding that fits. If none does, UTF-8, whose errors say where."""
    from charset_normalizer import from_bytes  # Here, as most commands read no file.

    # Its scoring of language misreads short files, so that only ever chooses between 16 and 32.
    wide, order = b"\0" in data[:2], "be" if data.startswith(b"\0") else "le"
    unmarked = (f"utf_16_{order}", f"utf_32_{order}") if wide else ("utf_8", *legacy)
    best = from_bytes(
        data,
        steps=1,
        chunk_size=512 if wide else 0,
        threshold=math.inf,
        cp_isolation=["utf_16", "utf_32", *unmarked],
        preemptive_behaviour=False,
    ).best()
    return best.encoding if best and best.encoding != "utf_8" else UTF_8


def decode(data: bytes, name: str) -> str:
    """A file's text with Unix line ends, from UTF-8, 16 or 32, with or without a mark."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise PacelineError(f"{name}, line {line}: not valid text. Save it as UTF-8.") from error
    return text.replace("\r\n", "\n").replace("\r", "\n")


def hide_credentials(text: str) -> str:
    """Masks the user and password of every URL in the text."""
    return _CREDENTIALS.sub("***@", text)


def printable(text: str) -> str:
    """Drops colour codes and control characters, which terminals obey and Postgres refuses."""
    return _CONTROL.sub("", text).encode(errors="replace").decode()


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def short_commit(commit: str) -> str:
    """A hash cut to ten digits. A project without a repository may name its commits otherwise."""
    return commit[:10] if re.fullmatch(r"[0-9a-f]{20,}", commit) else commit
