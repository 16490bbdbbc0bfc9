"""Numbers and parameters as people write them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice

from pydantic import JsonValue

from paceline_core.importers.source import CellError, Decimal
from paceline_core.model.units import is_unit

_MISSING = re.compile(
    r"[-\u2013\u2014?]*|#?n/?a|n\.a\.|null|none|nil|oom|fail(ed)?|error|skip(ped)?|timeout|tbd|#.+!"
    r"|[-+]?(nan|inf(inity)?)",
    re.IGNORECASE,
)
_QUANTITY = re.compile(
    r"(?P<sign>[-+]?)(?P<digits>\d[\d.,' ]*(?<! )|[.,]\d+)(?P<exponent>e[-+]?\d+)?"
    r"(?: ?(?P<suffix>(?-i:[kKMG]))(?![\w/]))?"
    r"(?: ?(?:±|\+/?-) ?[\d.,]+(?:k\b)? ?%?)? ?(?P<unit>%|[^\W\d].*?)?"
    r"(?: ?(?:±|\+/?-) ?[\d.,]+ ?[\w/%]*)?[*†‡]*",
    re.IGNORECASE,
)
_RATIO = re.compile(r"[\d.,]+ ?[x×](?: faster| slower)?")
# How a value compares with another, as in "1.3 ms (22.5x)". Any other remark may say what it is.
COMPARISON = re.compile(rf" ?\((?:{_RATIO.pattern}|[-+][\d.,]+ ?%)\)$")
_RAISED = re.compile(r"\d[²³¹⁰⁴-⁹]")  # A power or a footnote; made plain, it would be a digit.
_POWERS = {None: 0, "k": 3, "K": 3, "M": 6, "G": 9}
_DURATION = re.compile(
    r"(?=\d+ ?[hm].*\d)(?:(\d+) ?h ?)?(?:(\d+) ?m(?:in)? ?)?(?:(\d+(?:\.\d+)?) ?s)?"
)
_PLAIN = re.compile(r"\d+(\.(\d{1,2}|\d{4,}))?")
_THREE_DECIMALS = re.compile(r"\d+\.\d{3}")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH: dict[Decimal, re.Pattern[str]] = {
    "point": re.compile(r"(\d*|[1-9]\d{0,2}(,\d\d)*([,' ]\d{3})+)(\.\d*)?"),
    "comma": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
_TO_PYTHON = {"point": str.maketrans("", "", ",' "), "comma": str.maketrans(",", ".", ".' ")}
_LOOKALIKES = str.maketrans("\u2212\u2019", "-'")
LONGEST = 400
_ENOUGH_EVIDENCE = 1000


def normalize(text: str) -> str:
    """Full-width forms, odd spaces and typographic signs made plain."""
    plain = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return " ".join(plain.replace("\ufeff", "").replace("\u200b", "").split())


def trimmed(cell: str) -> str:
    return cell.strip() if cell.isascii() else cell.replace("\xa0", " ").strip(" \t\u200b")


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(text.strip()))


def is_number(text: str) -> bool:
    found = _quantity(text)
    return bool(_marks(found["digits"]) if found else _duration(text))


def unit_beside(text: str) -> str | None:
    found = _quantity(text)
    return found["unit"] if found else "s" if _duration(text) else None


def has_suffix(text: str) -> bool:
    """Whether it is written like 71K."""
    return bool((found := _quantity(text)) and found["suffix"] and not found["unit"])


def _duration(text: str) -> float | None:
    """The seconds of a time in several units, such as 4m30s."""
    if len(text) >= LONGEST or not (found := _DURATION.fullmatch(normalize(text))):
        return None
    hours, minutes, seconds = (float(part or 0) for part in found.groups())
    return round(hours * 3600 + minutes * 60 + seconds, 9)


def _quantity(text: str) -> re.Match[str] | None:
    if len(text) >= LONGEST or _RAISED.search(text):
        return None
    found = _QUANTITY.fullmatch(COMPARISON.sub("", normalize(text)))
    return found if found and (found["unit"] in (None, "%") or is_unit(found["unit"])) else None


def _marks(digits: str) -> list[Decimal]:
    """The decimal marks with which these digits make sense."""
    return [mark for mark, pattern in _WRITTEN_WITH.items() if pattern.fullmatch(digits)]


class NumberReader:
    """Reads one table's values. Whether 1,234 is about one or a thousand, its neighbours tell."""

    def __init__(
        self, cells: Callable[[], Iterable[str]], given: Decimal | None, english_marks: str = "."
    ) -> None:
        """`english_marks` has the signs that this kind of file uses as English does, by default."""
        self._cells, self._given, self._english_marks = cells, given, english_marks
        self.presumed_thousands: str | None = None  # An example, for the user to be told of.

    def read(self, text: str) -> tuple[float, str | None]:
        """The value, NaN for a missing one, and the unit written beside it."""
        if _PLAIN.fullmatch(text):
            return float(text), None
        if _THREE_DECIMALS.fullmatch(text) and self._mark == "point":
            return float(text), None
        if is_missing(text):
            return math.nan, None
        found = _quantity(text)
        if not found and (seconds := _duration(text)):
            return seconds, "s"
        marks = _marks(found["digits"]) if found else []
        if not found and _RATIO.fullmatch(text):
            raise CellError(
                f"{quoted(text)} is a ratio, which moves with whatever it compares to. "
                "Import the times or rates that it came from."
            )
        if not found or not marks:
            raise CellError(f"{quoted(text)} isn't a number. Correct it, or leave the cell empty.")
        mark = marks[0]
        if _EITHER_WAY.fullmatch(found["digits"]):
            mark = self._ambiguous_mark(found["digits"])
        digits = found["digits"].translate(_TO_PYTHON[mark])
        power = int((found["exponent"] or "e0")[1:]) + _POWERS[found["suffix"]]
        return float(f"{found['sign']}{digits}e{power}"), found["unit"]

    def param(self, text: str) -> JsonValue:
        plain = normalize(text)
        if re.fullmatch(r"-?\d+,\d+", plain) and self._mark == "comma":
            plain = plain.replace(",", ".")
        value = param(plain)
        return text if isinstance(value, str) else value

    def _ambiguous_mark(self, digits: str) -> Decimal:
        if self._mark:
            return self._mark
        if digits[-4] in self._english_marks and not self._used_marks:
            if "," in digits:
                self.presumed_thousands = digits
            return "point"
        whole, fraction = re.split("[.,]", digits)
        raise CellError(
            f"{digits} may be {whole}{fraction} or about {whole}, and the other values don't "
            "tell. Give --decimal point or --decimal comma."
        )

    @cached_property
    def _mark(self) -> Decimal | None:
        return self._given or (min(self._used_marks) if len(self._used_marks) == 1 else None)

    @cached_property
    def _used_marks(self) -> set[Decimal]:
        readings = (_marks(found["digits"]) for found in map(_quantity, self._cells()) if found)
        return set(islice((marks[0] for marks in readings if len(marks) == 1), _ENOUGH_EVIDENCE))


def param(text: str) -> JsonValue:
    """Typed as in a project file, unless that would lose something, as of 007 or version 3.10."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    if re.fullmatch(r"-?(0|[1-9][0-9]{0,14})\.(0|[0-9]{0,14}[1-9])", text):
        return float(text)
    if re.fullmatch(r"-?[1-9](\.[0-9]+)?[eE][-+][0-9]{1,2}", text):
        return float(text)
    return text
