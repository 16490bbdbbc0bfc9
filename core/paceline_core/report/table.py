"""The one table model. `terminal`, `markdown`, `html` and `csv` each draw it, and escape it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from paceline_core.results import Verdict


@dataclass(frozen=True)
class VerdictCell:
    """Text that takes a verdict's colour, where there are colours."""

    text: str
    verdict: Verdict

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Table:
    """Rows under a title. A cell is shown as its `str`, except that CSV keeps numbers exact."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]
    numeric: range = range(0)  # Columns to align right.

    @classmethod
    def of_records(cls, title: str, records: Iterable[Mapping[str, object]]) -> Self:
        """With a column for each key that any record has."""
        records = list(records)
        columns = list(dict.fromkeys(key for record in records for key in record))
        return cls(title, columns, [[record.get(key) for key in columns] for record in records])
