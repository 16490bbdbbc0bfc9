"""Dates as people and spreadsheets write them."""

import contextlib
import functools
import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

from dateutil import parser

from paceline_core.importers.cells import is_missing, normalize, quoted
from paceline_core.importers.source import CellError, DateOrder
from paceline_core.model.batches import in_utc

_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)


class DateReader:
    """Reads one table's times. Whether 01/02/2024 is in January, its neighbours tell."""

    def __init__(self, cells: Callable[[], Iterable[str]], given: DateOrder | None) -> None:
        self._cells, self._given = cells, given

    def read(self, cell: str) -> datetime | None:
        text = normalize(cell)
        if is_missing(text):
            return None
        found = _YEAR_LAST.search(text) if not re.match(r"\d{4}", text) else None
        order = found and (_order_shown(found) or self._order)
        if found and not order and int(found[1]) != int(found[3]):
            raise CellError(
                f"{quoted(text)} may have the day or the month first, and the other dates don't "
                "tell. Give --dates day-first or --dates month-first."
            )
        return read_time(text, day_first=order == "day-first")

    @functools.cached_property
    def _order(self) -> DateOrder | None:
        if self._given:
            return self._given
        dates = (_YEAR_LAST.match(cell.strip()) for cell in self._cells())
        shown = {_order_shown(found) for found in dates if found} - {None}
        return shown.pop() if len(shown) == 1 else None


def _order_shown(date: re.Match[str]) -> DateOrder | None:
    if int(date[3]) > 12:
        return "month-first"
    return "day-first" if int(date[1]) > 12 or date[2] == "." else None


def read_time(text: str, day_first: bool = False) -> datetime:
    """In UTC, which a time without a zone is taken to be in."""
    try:
        return in_utc(_parse(text, day_first))
    except (ValueError, ArithmeticError, OSError) as error:
        raise CellError(
            f"{quoted(text)} isn't a date from 1970 on. Write it like 2024-01-31 14:05+01:00."
        ) from error


def _parse(text: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{9,10}(\.\d+)?", text):
        return datetime.fromtimestamp(float(text), UTC)
    if re.fullmatch(r"\d{12,13}", text):
        return datetime.fromtimestamp(int(text) / 1000, UTC)
    if re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        days = float(text.replace(",", "."))
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(days * 86400))
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text)
    # The parser fills in what is missing, so a date is whole if two fillings agree.
    text = re.sub(r"(?:GMT|UTC)(?=[-+]\d)", "", text[:100])
    first: datetime
    first, second = (
        parser.parse(text, default=filling, dayfirst=day_first, tzinfos=_offset)
        for filling in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if first != second:
        raise ValueError("incomplete")
    return first


def _offset(zone: str | None, seconds: int | None) -> int:
    if zone and seconds is None:
        raise ValueError("an abbreviation may stand for several zones")
    return seconds or 0
