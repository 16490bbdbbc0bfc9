"""Searching, sorting and paging the rows of a page."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query

Row = TypeVar("Row")


@dataclass(frozen=True)
class Slice(Generic[Row]):
    rows: Sequence[Row]
    total: int
    page: int
    pages: int


@dataclass(frozen=True)
class Listing:
    q: str = ""
    sort: str = ""  # A column, with "-" in front for the other way.
    page: Annotated[int, Query(ge=1, le=10**6)] = 1

    def matches(self, *texts: str) -> bool:
        """Every word of the search is somewhere in the texts."""
        whole = " ".join(texts).casefold() if self.q else ""
        return all(word in whole for word in self.q.casefold().split())

    def ordered(
        self, rows: Sequence[Row], columns: Mapping[str, Callable[[Row], Any]]
    ) -> list[Row]:
        """Rows without a value in the column come last, whichever way it is sorted."""
        key = columns.get(self.sort.removeprefix("-"))
        if key is None:
            return list(rows)
        known = sorted(
            (r for r in rows if key(r) is not None), key=key, reverse=self.sort[0] == "-"
        )
        return known + [row for row in rows if key(row) is None]

    def slice(self, rows: Sequence[Row], size: int) -> Slice[Row]:
        pages = max(1, math.ceil(len(rows) / size))
        page = min(self.page, pages)
        return Slice(rows[(page - 1) * size : page * size], len(rows), page, pages)


ListingDep = Annotated[Listing, Depends()]
