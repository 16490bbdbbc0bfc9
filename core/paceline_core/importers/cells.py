"""Numbers, parameters and headings as people write them."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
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
    r"(?: ?(?:±|\+/?-) ?[\d.,]+ ?%?)? ?(?P<unit>[^\W\d].*)?",
    re.IGNORECASE,
)
_PLAIN = re.compile(r"\d+(\.(\d{1,2}|\d{4,}))?")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_WRITTEN_WITH: dict[Decimal, re.Pattern[str]] = {
    "point": re.compile(r"(\d*|[1-9]\d{0,2}(,\d\d)*([,' ]\d{3})+)(\.\d*)?"),
    "comma": re.compile(r"(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?"),
}
_TO_PYTHON = {"point": str.maketrans("", "", ",' "), "comma": str.maketrans(",", ".", ".' ")}
_LOOKALIKES = str.maketrans("\u2212\u2019", "-'")
_UNIT_IN_HEADING = (
    re.compile(r"(.*?) ?[(\[]([^()\[\]]+)[)\]]"),
    re.compile(r"(.*?),?(?: in)?(?:^| )(\S+ ?/ ?\S+|\S+ per \S+)"),
    re.compile(r"(.*?),?(?: in)?(?:^|[ _])([^ _]{2,})"),
)
_LONGEST = 400
_ENOUGH_EVIDENCE = 1000


def normalize(text: str) -> str:
    """Full-width forms, odd spaces and typographic signs made plain."""
    plain = unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
    return " ".join(plain.replace("\ufeff", "").replace("\u200b", "").split())


def quoted(text: str) -> str:
    return repr(text if len(text) <= 60 else f"{text[:60]}…")


def is_missing(text: str) -> bool:
    return bool(_MISSING.fullmatch(text.strip()))


def is_number(text: str) -> bool:
    return _quantity(text) is not None


def _quantity(text: str) -> re.Match[str] | None:
    found = _QUANTITY.fullmatch(normalize(text)) if len(text) < _LONGEST else None
    return found if found and (not found["unit"] or is_unit(found["unit"])) else None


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
        if is_missing(text):
            return math.nan, None
        found = _quantity(text)
        marks = _marks(found["digits"]) if found else []
        if not found or not marks:
            raise CellError(f"{quoted(text)} isn't a number. Correct it, or leave the cell empty.")
        mark = marks[0]
        if _EITHER_WAY.fullmatch(found["digits"]):
            mark = self._ambiguous_mark(found["digits"])
        digits = found["digits"].translate(_TO_PYTHON[mark])
        return float(f"{found['sign']}{digits}{found['exponent'] or ''}"), found["unit"]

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


@dataclass(frozen=True)
class Heading:
    """A column's heading, split into its title and its unit."""

    text: str
    title: str  # Without the unit.
    unit: str | None = None

    @property
    def key(self) -> str:
        return self.title.lower()


def heading(cell: str) -> Heading:
    text = normalize(cell)
    for pattern in _UNIT_IN_HEADING if len(text) < _LONGEST else ():
        found = pattern.fullmatch(text)
        # As a bare word, these are more often a statistic or a rank than a unit.
        if found and is_unit(found[2]) and found[2].lower() not in ("min", "second"):
            return Heading(text, found[1] or text, found[2])
    return Heading(text, text)
