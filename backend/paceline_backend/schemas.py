"""The shapes that all of the API shares."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

Item = TypeVar("Item")
Row = TypeVar("Row")


class Body(BaseModel):
    """The base class of requests' bodies."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class View(BaseModel):
    """The base class of replies."""

    model_config = ConfigDict(from_attributes=True)

    @classmethod
    def of(cls, row: object, /, **given: object) -> Self:
        """A field that isn't given is the row's attribute of that name."""
        own = {name: getattr(row, name) for name in cls.model_fields.keys() - given.keys()}
        return cls.model_validate(own | given)


class Page(BaseModel, Generic[Item]):
    """Part of a list. `next` is the `cursor` of the next part."""

    items: list[Item]
    next: str | None


@dataclass(frozen=True)
class Paging:
    """Which page of a list is wanted."""

    cursor: str | None
    limit: int

    def page(
        self,
        session: Session,
        query: Select[Row],
        key: InstrumentedAttribute[int],
        view: Callable[[Row], Item],
        *,
        newest_first: bool = False,
    ) -> Page[Item]:
        if self.cursor:
            query = query.where(key < int(self.cursor) if newest_first else key > int(self.cursor))
        query = query.order_by(key.desc() if newest_first else key).limit(self.limit + 1)
        rows = session.scalars(query).all()
        cursor = str(getattr(rows[-2], key.key)) if len(rows) > self.limit else None
        return Page(items=[view(row) for row in rows[: self.limit]], next=cursor)
